// Package vars puts variables into values that have already been parsed, so
// that a variable can never add a key or a document.
package vars

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Mark starts every reference.
const Mark = "${"

const namePattern = `[A-Za-z_][A-Za-z0-9_]*`

var (
	name      = regexp.MustCompile(`^` + namePattern + `$`)
	reference = regexp.MustCompile(`(?s)^(` + namePattern + `)(?:(:[=-])(.*))?$`)
)

// BuiltInPrefix starts the names of the variables that trimtab itself sets.
const BuiltInPrefix = "TRIMTAB_"

// CheckOwnName says why people cannot give a variable this name.
func CheckOwnName(text string) error {
	if !name.MatchString(text) {
		return fmt.Errorf("%q is not a variable's name; use letters, digits and _, and no digit first", text)
	}
	if strings.HasPrefix(text, BuiltInPrefix) {
		return fmt.Errorf("%s starts with %s, which is kept for built-in variables", text, BuiltInPrefix)
	}
	return nil
}

// UndefinedError is the error of a variable with no value and no default.
type UndefinedError struct{ Name string }

func (e UndefinedError) Error() string { return "the variable " + e.Name + " is not defined" }

var (
	errForm    = errors.New("a ${ starts none of ${NAME}, ${NAME:=default} and ${NAME:-default}")
	errTooLong = fmt.Errorf("with its variables it is past the limit of %d MiB", limit.FileBytes>>20)
)

// Lookup returns a variable's value, or an UndefinedError.
type Lookup func(name string) (string, error)

// Expand replaces each reference in text, and each $${ with ${. A value is not
// expanded again. A default stands in for an empty value too.
func Expand(text string, lookup Lookup) (string, error) { return expand(text, lookup, 0) }

func expand(text string, lookup Lookup, depth int) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, Mark)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString("{")
			text = after
			continue
		}
		end := closing(after)
		if end < 0 || depth > limit.Nesting {
			return "", errForm
		}
		value, err := valueOf(after[:end], lookup, depth)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		if out.Len() > limit.FileBytes {
			return "", errTooLong
		}
		text = after[end+1:]
	}
}

// closing finds the brace that ends a reference, whose default may hold others.
func closing(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth < 0 {
				return i
			}
		}
	}
	return -1
}

func valueOf(inside string, lookup Lookup, depth int) (string, error) {
	parts := reference.FindStringSubmatch(inside)
	if parts == nil {
		return "", errForm
	}
	value, err := lookup(parts[1])
	if _, undefined := errors.AsType[UndefinedError](err); parts[2] != "" && (undefined || err == nil && value == "") {
		return expand(parts[3], lookup, depth+1)
	}
	return value, err
}

// Escape returns the text that Expand turns into text.
func Escape(text string) string { return strings.ReplaceAll(text, Mark, "$"+Mark) }
