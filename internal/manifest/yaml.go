package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

func (c *converter) documents(text []byte) ([]Document, error) {
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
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
			if value != nil {
				documents = append(documents, Document{Line: node.Line, Value: value, Bare: c.bare})
			}
			c.bare = nil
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
	key     string
	bare    []Field

	lastKeyWins bool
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
		if node.Style == 0 && strings.HasPrefix(node.Value, "${") {
			c.bare = append(c.bare, Field{c.key, node.Value})
		}
		return scalar(node)
	}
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
	var merged []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		line := key.Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, lineError{line, "a key is not text; quote any value that starts with {{"}
		}
		outer := c.key
		c.key = key.Value
		value, err := c.value(node.Content[i+1], depth+1)
		c.key = outer
		if err := errors.Join(err, c.spend(key)); err != nil {
			return nil, err
		}
		_, repeated := result[key.Value]
		switch list, isList := value.([]any); {
		case key.Tag == "!!merge" && isList:
			merged = append(merged, list...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated && !c.lastKeyWins:
			return nil, lineError{line, fmt.Sprintf("the key %q is given twice; remove one, or add the --- that is missing between two documents", key.Value)}
		default:
			result[key.Value] = value
		}
	}
	for _, value := range merged {
		defaults, ok := value.(map[string]any)
		if !ok {
			return nil, lineError{node.Line, "<< can merge only mappings"}
		}
		for key, value := range defaults {
			if _, set := result[key]; !set {
				result[key] = value
			}
		}
	}
	return result, nil
}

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
		return nil, lineError{node.Line, "a value has a YAML tag that Kubernetes does not know; quote any value that starts with !"}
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
