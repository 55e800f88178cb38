package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// LineOf finds a path of keys and decimal list indexes in the document that starts at documentLine of a
// YAML or JSON file. It returns the line of the deepest key or item on the path that the document has,
// or else documentLine. What an alias brings in is on the line where it is written out.
func LineOf(content []byte, documentLine int, path []string) int {
	text, err := Text("", content)
	if err != nil {
		return documentLine
	}
	// Not all JSON is YAML: a file may have several values in a row, or escapes that YAML lacks.
	if start, found := jsonDocument(text, documentLine); found {
		return lineAtOffset(text, jsonOffset(text, start, path))
	}
	line := documentLine
	node := yamlDocument(text, documentLine)
	for _, key := range path {
		var place *yaml.Node
		place, node = yamlChild(node, key, map[*yaml.Node]bool{})
		if place == nil {
			break
		}
		line = place.Line
	}
	return line
}

func yamlDocument(text []byte, line int) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); err != nil {
			return nil
		}
		// An empty document may be counted to the line on which the next one starts.
		if len(root.Content) == 1 && root.Content[0].Line == line && root.Content[0].Kind != yaml.ScalarNode {
			return root.Content[0]
		}
	}
}

// yamlChild returns the key or the item that one step of a path names, and its value.
// It searches no node twice, since a mapping may merge itself.
func yamlChild(node *yaml.Node, key string, searched map[*yaml.Node]bool) (place, value *yaml.Node) {
	node = unaliased(node)
	if node == nil || searched[node] {
		return nil, nil
	}
	searched[node] = true
	if node.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(node.Content) {
			return nil, nil
		}
		return node.Content[i], node.Content[i]
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		name := unaliased(pair[0])
		switch {
		case name.Tag == "!!merge" && unaliased(pair[1]).Kind == yaml.SequenceNode:
			merged = append(merged, unaliased(pair[1]).Content...)
		case name.Tag == "!!merge":
			merged = append(merged, pair[1])
		case name.Value == key:
			place, value = pair[0], pair[1]
		}
	}
	for _, other := range merged {
		if place == nil {
			place, value = yamlChild(other, key, searched)
		}
	}
	return place, value
}

func unaliased(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// jsonDocument returns the offset of the first value that starts on a line, if the whole text is JSON.
func jsonDocument(text []byte, line int) (start int, found bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	current, counted := 1, 0
	for {
		offset, err := skipJSON(decoder)
		if err != nil {
			return start, found && errors.Is(err, io.EOF)
		}
		current += bytes.Count(text[counted:offset], []byte("\n"))
		counted = offset
		if current == line && !found {
			start, found = offset, true
		}
	}
}

// jsonOffset returns the offset of the deepest key or item on a path, in the value at start.
func jsonOffset(text []byte, start int, path []string) int {
	deepest := start
	for _, key := range path {
		place, value, found := jsonChild(text[start:], key)
		if !found {
			break
		}
		deepest = start + place
		start += value
	}
	return deepest
}

// jsonChild returns the offsets of the key or the item that one step of a path names, and of its value.
// The text starts with valid JSON.
func jsonChild(text []byte, key string) (place, value int, found bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	opening, _ := decoder.Token()
	if opening != json.Delim('{') && opening != json.Delim('[') {
		return 0, 0, false
	}
	for i := 0; decoder.More(); i++ {
		var name json.Token = strconv.Itoa(i)
		if opening == json.Delim('{') {
			name, _ = decoder.Token()
		}
		place = int(decoder.InputOffset())
		value, _ = skipJSON(decoder)
		if opening == json.Delim('[') {
			place = value
		}
		if name == key {
			return place, value, true
		}
	}
	return 0, 0, false
}

// skipJSON reads past a value, and returns the offset at which it starts.
func skipJSON(decoder *json.Decoder) (int, error) {
	var raw json.RawMessage
	err := decoder.Decode(&raw)
	return int(decoder.InputOffset()) - len(raw), err
}

func lineAtOffset(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
