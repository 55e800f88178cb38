package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

func (c *converter) documents(text []byte) ([]Document, error) {
	var documents []Document
	completed := c.asHelm && !bytes.HasSuffix(text, []byte("\n"))
	if completed {
		text = append(slices.Clip(text), '\n')
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			if completed && c.endsInBlock {
				documents[len(documents)-1].HelmSpecific = true
			}
			return documents, nil
		}
		if err != nil {
			return nil, syntaxError(err, text)
		}
		for _, node := range root.Content {
			value, err := c.value(node, 0)
			if err != nil {
				return nil, err
			}
			var bare []Bare
			if c.hasBare {
				value = takeBare(value, nil, &bare)
			}
			if value != nil {
				documents = append(documents, Document{Line: node.Line, Value: value, Bare: bare, HelmSpecific: c.helmSpecific})
			}
			c.hasBare = false
			c.helmSpecific = false
		}
	}
}

var parserLine = regexp.MustCompile(`^line (\d+): (.*)`)

func syntaxError(err error, text []byte) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(cause, "unknown anchor") {
		// The parser quotes the name, which may be an unquoted password.
		return errors.New("invalid YAML: an alias names no anchor; quote any value that starts with *")
	}
	if match := parserLine.FindStringSubmatch(cause); match != nil {
		line, _ := strconv.Atoi(match[1]) // the pattern admits only digits
		return lineError{line, "invalid YAML: " + match[2] + likelyCause(text, line)}
	}
	return errors.New("invalid YAML: " + cause + likelyCause(text, 1))
}

// likelyCause names what people do not see on the line of an error, or beside it.
func likelyCause(text []byte, line int) string {
	lines := strings.Split(string(text), "\n")
	for _, near := range lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))] {
		switch {
		case strings.HasPrefix(strings.TrimLeft(near, " "), "\t"):
			return "; indent with spaces, not tabs"
		case strings.Contains(near, "\u00a0"):
			return "; replace the non-breaking space with a plain one"
		case strings.HasPrefix(near, "```"):
			return "; remove the Markdown fence"
		case strings.HasPrefix(near, "<<<<<<<"), strings.HasPrefix(near, "======="):
			return "; resolve the merge conflict"
		case bareVariable.MatchString(near):
			return `; inside { } or [ ], quote a variable: "${NAME}"`
		}
	}
	return ""
}

var bareVariable = regexp.MustCompile(`[{\[].*[ \[]\$\{`)

// converter turns YAML nodes into JSON values. The library's own decoding
// cannot serve: it bounds neither depth nor the bytes that aliases add, and
// reads YAML 1.2 where kubectl reads 1.1.
type converter struct {
	budget  int // bytes that aliases may still add
	aliases int // how many aliases lead to the current node
	// hasBare is true if the document has a Bare in place of some text.
	hasBare bool

	asHelm       bool
	helmSpecific bool
	// endsInBlock is true if the last value was a block of text with its final line end.
	endsInBlock bool
}

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	if depth > limit.Nesting {
		return nil, lineError{node.Line, tooDeep}
	}
	if err := c.spend(node); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.aliases++
		defer func() { c.aliases-- }()
		return c.value(node.Alias, depth)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			list[i], err = c.value(item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		value, err := scalar(node)
		if c.asHelm && errors.Is(err, lineError{node.Line, unknownTag}) {
			return node.Value, nil
		}
		c.endsInBlock = value != nil && node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.HasSuffix(node.Value, "\n")
		if node.Style == 0 && strings.Contains(node.Value, "{") {
			c.hasBare = true
			return Bare{Text: node.Value, line: node.Line, column: node.Column}, err
		}
		return value, err
	}
}

// name returns the text of a key. Helm reads a key as a value, and then prints that.
func (c *converter) name(key *yaml.Node) string {
	if !c.asHelm {
		return key.Value
	}
	name := key.Value
	value, _ := scalar(key) // what is no value stays as it is written
	switch value := value.(type) {
	case bool, int64:
		name = fmt.Sprint(value)
	case float64:
		name = strconv.FormatFloat(value, 'g', -1, 32)
	}
	c.helmSpecific = c.helmSpecific || name != key.Value
	return name
}

func (c *converter) spend(node *yaml.Node) error {
	const perNode = 8
	if c.aliases > 0 {
		c.budget -= perNode + len(node.Value)
	}
	if c.budget < 0 {
		return lineError{node.Line, fmt.Sprintf("aliases expand past the limit of %d MiB", limit.AliasBytes>>20)}
	}
	return nil
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, error) {
	result := make(map[string]any, len(node.Content)/2)
	inherited := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		line := key.Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, lineError{line, "a key is not text; quote any value that starts with {{"}
		}
		name := c.name(key)
		value, err := c.value(node.Content[i+1], depth+1)
		if err := errors.Join(err, c.spend(key)); err != nil {
			return nil, err
		}
		_, repeated := result[name]
		switch {
		case key.Tag == "!!merge":
			if err := c.merge(result, inherited, value); err != nil {
				return nil, lineError{node.Line, err.Error()}
			}
		case repeated && !inherited[name] && !c.asHelm:
			return nil, lineError{line, fmt.Sprintf("the key %q is given twice; remove one, or add the --- that is missing between two documents", name)}
		default:
			result[name] = value
			delete(inherited, name)
		}
	}
	return result, nil
}

// merge adds the value of a << to a mapping, and notes the keys that it gave. Of a list, the first mapping wins.
func (c *converter) merge(into map[string]any, inherited map[string]bool, value any) error {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	all := map[string]any{}
	for _, item := range slices.Backward(list) {
		fields, ok := item.(map[string]any)
		if !ok {
			return errors.New("<< can merge only mappings")
		}
		maps.Copy(all, fields)
	}
	for key, value := range all {
		_, set := into[key]
		if set && !c.asHelm {
			continue
		}
		c.helmSpecific = c.helmSpecific || set
		into[key] = value
		inherited[key] = true
	}
	return nil
}

const unknownTag = "a value has a YAML tag that Kubernetes does not know; quote any value that starts with !"

var oldBoolean = regexp.MustCompile(`^(?:(y|Y|yes|Yes|YES|on|On|ON)|n|N|no|No|NO|off|Off|OFF)$`)

func scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!str", "!!timestamp":
		if node.Style == 0 && len(node.Value) <= 3 {
			if match := oldBoolean.FindStringSubmatch(node.Value); match != nil {
				return match[1] != "", nil
			}
		}
		return node.Value, nil
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return nil, lineError{node.Line, unknownTag}
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, lineError{node.Line, "a value does not fit its tag " + node.ShortTag()}
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, lineError{node.Line, "a number is not finite; quote it if it is text"}
		}
	}
	return value, nil
}
