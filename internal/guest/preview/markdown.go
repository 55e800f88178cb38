package preview

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/trimtab-dev/trimtab/internal/wording"
)

// Text from a repository or a cluster stands in a comment only as code or in a
// block, where no forge looks for mentions, references, links or HTML.

var backticks = regexp.MustCompile("`+")

// delimiter is a run of backticks that nothing in text can close.
func delimiter(text string, shortest int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

// visible shows the characters that would break a line, or reorder it.
func visible(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, wording.Printable(text))
	// Forges differ in how long a fence may be.
	return backticks.ReplaceAllStringFunc(text, func(run string) string {
		if len(run) > 20 {
			return run[:20] + "…"
		}
		return run
	})
}

// code is for a name.
func code(text string) string {
	text = cut(strings.Join(strings.Fields(visible(text)), " "), 300)
	mark := delimiter(text, 1)
	if len(mark) > 1 || text == "" {
		text = " " + text + " "
	}
	return mark + text + mark
}

// block puts a character before any line that has none of a diff's. At the start
// of a line, GitLab takes / for a command, and this package's marks would count.
func block(language, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(visible(strings.TrimRight(text, "\n") + "\n")) {
		if !strings.ContainsAny(line[:1], " +-@#") {
			lines.WriteByte(' ')
		}
		lines.WriteString(line)
	}
	fence := delimiter(lines.String(), 3)
	return fence + language + "\n" + lines.String() + fence + "\n\n"
}

// cut keeps at most limit bytes, and says so.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len("…"))], "") + "…"
}

// page is text that must stay within a size.
type page struct {
	text  strings.Builder
	limit int
}

func (p *page) String() string { return p.text.String() }

// add reports whether there was room.
func (p *page) add(text string) bool {
	fits := p.text.Len()+len(text) <= p.limit
	if fits {
		p.text.WriteString(text)
	}
	return fits
}
