package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Bare is a value that has a brace in it and no quotes round it, as a reference to a variable may.
type Bare struct {
	// Path has the keys, and the places in lists, that lead to it.
	Path []string
	Text string

	line, column int
}

// takeBare turns the Bare values that the converter has left in a tree into text, and lists them.
// Only now is it known where aliases have put them, and which a later key has replaced.
func takeBare(node any, path []string, found *[]Bare) any {
	switch node := node.(type) {
	case Bare:
		node.Path = slices.Clone(path)
		*found = append(*found, node)
		return node.Text
	case []any:
		for i, item := range node {
			node[i] = takeBare(item, append(path, strconv.Itoa(i)), found)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			node[key] = takeBare(node[key], append(path, key), found)
		}
	}
	return node
}

// At returns what a path leads to in a decoded document, or nil. A step into a list is a number.
func At(node any, path []string) any {
	for _, step := range path {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			node = parent[i]
		}
	}
	return node
}

// Under returns the values below a path, as those of a document of their own.
func Under(values []Bare, path ...string) (under []Bare) {
	for _, value := range values {
		if len(value.Path) > len(path) && slices.Equal(value.Path[:len(path)], path) {
			under = append(under, Bare{Path: value.Path[len(path):], Text: value.Text})
		}
	}
	return under
}

// Prefix puts some text before the value in its document, if it is still there.
func (b Bare) Prefix(document any, prefix string) { b.prefixed(document, b.Path, prefix) }

func (b Bare) prefixed(node any, path []string, prefix string) any {
	if len(path) == 0 && node == b.Text {
		return prefix + b.Text
	}
	if len(path) == 0 {
		return node
	}
	switch node := node.(type) {
	case map[string]any:
		if child, found := node[path[0]]; found {
			node[path[0]] = b.prefixed(child, path[1:], prefix)
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(node) {
			node[i] = b.prefixed(node[i], path[1:], prefix)
		}
	}
	return node
}

// PrefixIn puts some text before values in the file that they were decoded from, and leaves all else as it is written.
func PrefixIn(content []byte, values []Bare, prefix string) []byte {
	text, _ := Text("", content) // it has been decoded
	lines := splitLines(string(text))
	values = slices.Clone(values)
	slices.SortFunc(values, func(a, b Bare) int { return cmp.Or(a.line-b.line, b.column-a.column) })
	values = slices.CompactFunc(values, func(a, b Bare) bool { return a.line == b.line && a.column == b.column })
	for _, value := range values {
		// An anchor comes first, and the value may be on a later line.
		start, _, _ := strings.Cut(value.Text, " ")
		column := value.column - 1
		for i := value.line - 1; i < len(lines); i++ {
			line := []rune(lines[i])
			column = min(column, len(line))
			if rest := string(line[column:]); strings.Contains(rest, start) {
				lines[i] = string(line[:column]) + strings.Replace(rest, start, prefix+start, 1)
				break
			}
			column = 0
		}
	}
	return []byte(strings.Join(lines, ""))
}

// splitLines ends a line wherever the YAML parser does.
func splitLines(text string) (lines []string) {
	start := 0
	for i, r := range text {
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) {
			lines = append(lines, text[start:i+utf8.RuneLen(r)])
			start = i + utf8.RuneLen(r)
		}
	}
	return append(lines, text[start:])
}
