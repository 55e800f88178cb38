// Package wording phrases what several of the engine's messages have in common.
package wording

import (
	"slices"
	"strconv"
	"strings"
)

// FirstFew sorts a list, names some of it, and counts the rest.
func FirstFew(names []string) string {
	const shown = 3
	slices.Sort(names)
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + strconv.Itoa(len(names)-shown) + " more"
}
