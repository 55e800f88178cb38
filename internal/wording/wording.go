// Package wording phrases what the messages of several packages have in common.
package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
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

// Printable keeps text from a manifest or a cluster from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Count gives "1 App" or "2 Apps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// maxText keeps a status within one screen, and its record within one object.
const maxText = 2000

// Truncate cuts the middle out of a text that is too long for a status.
func Truncate(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText/2]+" … "+text[len(text)-maxText/2:], "")
}

// TextOf is an error's text, truncated, or "" for nil.
func TextOf(err error) string {
	if err == nil {
		return ""
	}
	return Truncate(err.Error())
}
