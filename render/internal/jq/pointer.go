package jq

import (
	"encoding/json"
	"strconv"
	"strings"
)

var escape = strings.NewReplacer("~", "~0", "/", "~1")

// resolve returns the pointers for a jq path into value, which stands at pointer.
func resolve(pointer string, value any, path []any) []string {
	if len(path) == 0 {
		return []string{pointer}
	}
	if key, isKey := path[0].(string); isKey {
		fields, _ := value.(map[string]any)
		return resolve(pointer+"/"+escape.Replace(key), fields[key], path[1:])
	}
	items, _ := value.([]any)
	from, to, rest := span(len(items), path)
	var pointers []string
	for i := from; i < to; i++ {
		pointers = append(pointers, resolve(pointer+"/"+strconv.Itoa(i), items[i], rest)...)
	}
	return pointers
}

// span returns the items of a list that a path starts with: any slices, and
// then at most one index, which counts within them.
func span(length int, path []any) (from, to int, rest []any) {
	from, to = 0, length
	for ; len(path) > 0; path = path[1:] {
		size := to - from
		slice, isSlice := path[0].(map[string]any)
		if !isSlice {
			i := position(path[0], size, -1)
			if i < 0 || i >= size {
				return 0, 0, nil
			}
			return from + i, from + i + 1, path[1:]
		}
		start := min(max(position(slice["start"], size, 0), 0), size)
		end := min(max(position(slice["end"], size, size), start), size)
		from, to = from+start, from+end
	}
	return from, to, nil
}

// position reads an index, which counts from the end if it is negative.
func position(index any, length, otherwise int) int {
	var i int
	switch index := index.(type) {
	case int:
		i = index
	case float64:
		i = int(index)
	case json.Number:
		number, _ := index.Float64() // a decoder has checked it
		i = int(number)
	default:
		return otherwise
	}
	if i < 0 {
		return i + length
	}
	return i
}
