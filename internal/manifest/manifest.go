// Package manifest reads YAML and JSON files as kubectl does, within limits,
// and keeps each document's line.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	strictjson "sigs.k8s.io/json"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Document is one document of a file that is not empty.
type Document struct {
	Line int
	// Value is made of the types of an unstructured Kubernetes object.
	Value any
	// Bare lists the values that a variable in their place may make a number or a boolean.
	Bare []Bare
	// HelmSpecific is true if Value rests on one of the ways in which DecodeGenerated differs from Decode.
	HelmSpecific bool
}

// Text returns a file as UTF-8 with no byte order mark and with LF line ends.
func Text(name string, content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s: it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8", name)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
}

// Decode returns the documents of a file. An error starts with name and the
// line, and quotes no value.
func Decode(name string, content []byte) ([]Document, error) {
	if strings.EqualFold(path.Ext(name), ".json") {
		return decodeWith(decodeJSON, name, content)
	}
	return decodeWith((&converter{budget: limit.AliasBytes}).documents, name, content)
}

// DecodeGenerated is Decode for a chart's values and the YAML that it prints. As in Helm, the
// last of a repeated key counts, and so does a << that follows a key. A key such as on or 010 is
// read as a value is, unknown tags are passed over, and the last line has an end.
func DecodeGenerated(name string, content []byte) ([]Document, error) {
	return decodeWith((&converter{budget: limit.AliasBytes, asHelm: true}).documents, name, content)
}

func decodeWith(decode func([]byte) ([]Document, error), name string, content []byte) ([]Document, error) {
	text, err := Text(name, content)
	if err != nil {
		return nil, err
	}
	documents, err := decode(text)
	if at, ok := errors.AsType[lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, at.line, at.cause)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return documents, nil
}

type lineError struct {
	line  int
	cause string
}

func (e lineError) Error() string { return e.cause }

var tooDeep = fmt.Sprintf("values nest past the limit of %d levels", limit.Nesting)

func decodeJSON(text []byte) ([]Document, error) {
	var documents []Document
	decoder := json.NewDecoder(bytes.NewReader(text))
	line := 1
	counted := int64(0)
	lineAt := func(offset int64) int {
		offset = min(max(offset, counted), int64(len(text)))
		line += bytes.Count(text[counted:offset], []byte("\n"))
		counted = offset
		return line
	}
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, lineError{lineAt(syntax.Offset), "invalid JSON: " + syntax.Error()}
		}
		if err != nil {
			return nil, lineError{lineAt(int64(len(text))), "invalid JSON: the file ends inside a value"}
		}
		document := Document{Line: lineAt(decoder.InputOffset() - int64(len(raw)))}
		duplicates, err := strictjson.UnmarshalStrict(raw, &document.Value)
		if err := errors.Join(append(duplicates, err)...); err != nil {
			return nil, lineError{document.Line, err.Error()}
		}
		if deeperThan(document.Value, limit.Nesting) {
			return nil, lineError{document.Line, tooDeep}
		}
		if document.Value != nil {
			documents = append(documents, document)
		}
	}
}

func deeperThan(value any, levels int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	case []any:
		for _, child := range value {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	}
	return false
}

// unprintable matches what JSON allows in a string and YAML does not.
var unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// Join makes one YAML file of documents in JSON, in which every string stays quoted.
func Join(documents ...[]byte) []byte {
	return unprintable.ReplaceAllFunc(bytes.Join(documents, []byte("\n---\n")), func(found []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(found)[0])
	})
}
