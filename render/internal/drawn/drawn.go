// Package drawn finds, in the value of a live Secret, the random values that it
// was once rendered from. It is told what the same template renders to now, and
// which draws went into that.
package drawn

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Find is a draw that has been located in a live value.
type Find struct {
	// Draw is what would have to be drawn, and Text how that stands in the value.
	Draw, Text string
}

// form is a way in which a template may have put a draw into a value.
type form struct {
	encode func(draw string) string
	decode func(text string) (draw string, ok bool)
}

func verbatim(text string) (string, bool) { return text, true }

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func fromBase64(text string) (string, bool) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), err == nil
}

var forms = []form{
	{func(draw string) string { return draw }, verbatim},
	{toBase64, fromBase64},
	{strings.ToLower, verbatim},
	{strings.ToUpper, verbatim},
}

// shortest is the least length of a draw that is not found in a longer text by accident.
const shortest = 4

// Shows reports whether a draw can be seen in a value.
func Shows(value, draw string) bool {
	_, within := formIn(value, draw)
	return within || IsAll(value, draw)
}

// IsAll reports whether a value holds a draw and nothing else.
func IsAll(value, draw string) bool {
	_, all := formOfAll(value, draw)
	return all
}

func formIn(value, draw string) (form, bool) {
	draw = strings.TrimSuffix(draw, "\n")
	for _, f := range forms {
		if len(draw) >= shortest && strings.Contains(value, f.encode(draw)) {
			return f, true
		}
	}
	return form{}, false
}

// formOfAll returns what turns a value that is all one draw back into that draw.
func formOfAll(value, draw string) (decode func(string) (string, bool), all bool) {
	decoded, isBase64 := fromBase64(draw)
	kept := LettersAndDigits(value)
	switch {
	case value == "":
		return nil, false
	case value == draw:
		return verbatim, true
	case value == toBase64(draw):
		return fromBase64, true
	case isBase64 && value == decoded:
		return func(text string) (string, bool) { return toBase64(text), true }, true
	case len(kept) > shortest && len(value) <= len(draw) && strings.HasPrefix(LettersAndDigits(draw), kept):
		// Cutting it short, changing its case or dropping its dashes does nothing a second time.
		return verbatim, true
	}
	return nil, false
}

// LettersAndDigits returns those of a text, in lower case.
func LettersAndDigits(text string) string {
	return strings.ToLower(strings.Join(word.FindAllString(text, -1), ""))
}

// Locate returns, for each draw that it can, what stands in live where that draw stands in rendered.
func Locate(rendered, live string, draws []string) map[string]Find {
	found := map[string]Find{}
	var embedded []occurrence
	for _, draw := range draws {
		if decode, all := formOfAll(rendered, draw); all {
			if recovered, ok := decode(live); ok {
				found[draw] = Find{recovered, live}
			}
			return found
		}
		if f, within := formIn(rendered, draw); within {
			embedded = append(embedded, occurrence{draw, f.encode(strings.TrimSuffix(draw, "\n")), f})
		}
	}
	texts := byLine(rendered, live, embedded)
	for _, s := range embedded {
		text := texts[s.text]
		switch {
		case pemBlock.MatchString(s.text):
			text = byBlock(rendered, live, s.text)
		case text == "":
			text = byShape(rendered, live, s.text)
		}
		if recovered, ok := s.form.decode(text); ok && text != "" {
			found[s.draw] = Find{recovered, text}
		}
	}
	return found
}

// occurrence is a draw within a longer value.
type occurrence struct {
	draw, text string
	form       form
}

// byLine matches each line that has draws with the live line that is alike but for them.
func byLine(rendered, live string, occurrences []occurrence) map[string]string {
	renderedLines := strings.Split(rendered, "\n")
	liveLines := strings.Split(live, "\n")
	ours := without(renderedLines, liveLines)
	theirs := without(liveLines, renderedLines)
	texts := map[string]string{}
	for _, line := range ours {
		// Two draws side by side are told apart only by their lengths.
		for _, sameLengths := range []bool{true, false} {
			pattern, order := linePattern(line, occurrences, sameLengths)
			if pattern == nil {
				break
			}
			alike := matching(ours, pattern)
			candidates := matching(theirs, pattern)
			at := slices.Index(alike, line)
			if at < 0 || len(alike) != len(candidates) {
				continue
			}
			for i, text := range pattern.FindStringSubmatch(candidates[at])[1:] {
				texts[order[i]] = text
			}
			break
		}
	}
	return texts
}

// linePattern matches a line with anything in the place of its draws, and lists
// those. It is nil if there are none, or if the line is nothing else.
func linePattern(line string, occurrences []occurrence, sameLengths bool) (pattern *regexp.Regexp, order []string) {
	expression := "^"
	literal := ""
	for {
		at := len(line)
		text := ""
		for _, s := range occurrences {
			if i := strings.Index(line, s.text); i >= 0 && i < at {
				at = i
				text = s.text
			}
		}
		expression += regexp.QuoteMeta(line[:at])
		literal += line[:at]
		if text == "" {
			break
		}
		if sameLengths {
			expression += "(" + strings.Repeat(".", len(text)) + ")"
		} else {
			expression += "(.+?)"
		}
		order = append(order, text)
		line = line[at+len(text):]
	}
	if order == nil || !sameLengths && strings.TrimSpace(literal) == "" {
		return nil, nil
	}
	pattern, _ = regexp.Compile(expression + "$") // it is nil for a line that is no text
	return pattern, order
}

func matching(lines []string, pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !pattern.MatchString(line) })
}

func without(these, those []string) []string {
	unwanted := make(map[string]bool, len(those))
	for _, text := range those {
		unwanted[text] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(text string) bool { return unwanted[text] })
}

var pemBlock = regexp.MustCompile(`-----BEGIN [A-Z ]+-----\n[A-Za-z0-9+/=\n]+-----END [A-Z ]+-----`)

// byBlock matches a certificate or key with the live one in the same place.
func byBlock(rendered, live, text string) string {
	ours := pemBlock.FindAllString(rendered, -1)
	theirs := pemBlock.FindAllString(live, -1)
	at := slices.Index(ours, text)
	if at < 0 || len(ours) != len(theirs) {
		return ""
	}
	return theirs[at] + "\n"
}

// byShape serves where the text around a draw has changed. It returns the one
// random text of the same length that lies between the same two characters.
func byShape(rendered, live, text string) string {
	rendered = "\n" + rendered + "\n"
	live = "\n" + live + "\n"
	at := strings.Index(rendered, text)
	before := rendered[at-1]
	after := rendered[at+len(text)]
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(text, r)
	}
	found := ""
	for start := 1; start+len(text) < len(live); start++ {
		if live[start-1] != before || live[start+len(text)] != after {
			continue
		}
		candidate := live[start : start+len(text)]
		if candidate == found || strings.ContainsFunc(candidate, foreign) || !looksRandom.MatchString(candidate) || strings.Contains(rendered, candidate) {
			continue
		}
		if found != "" {
			return ""
		}
		found = candidate
	}
	return found
}

var (
	word = regexp.MustCompile(`[A-Za-z0-9]+`)
	// looksRandom matches what words and names seldom have.
	looksRandom = regexp.MustCompile(`[0-9][A-Za-z]|[A-Za-z][0-9]+[A-Za-z]|[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[A-Z][a-z][A-Z]|[0-9]{8}|[A-Za-z0-9]{16}`)
)

// Drops reports whether live has any word that rendered lacks.
func Drops(rendered, live string) bool {
	return len(dropped(rendered, live)) > 0 || !utf8.ValidString(live)
}

// DropsRandom reports whether live has a word that rendered lacks, and that may have been drawn.
func DropsRandom(rendered, live string) bool {
	const shortestPassword = 6
	return slices.ContainsFunc(dropped(rendered, live), func(w string) bool { return len(w) >= shortestPassword && looksRandom.MatchString(w) })
}

func dropped(rendered, live string) []string {
	return without(word.FindAllString(live, -1), word.FindAllString(rendered, -1))
}

// Harmless reports whether a text can be handed to a template without adding
// lines, actions or variables to it. Whoever may write a Secret has chosen it.
func Harmless(text string) bool {
	if strings.TrimSpace(pemBlock.ReplaceAllString(text, "")) == "" {
		return pemBlock.MatchString(text)
	}
	breaks := func(r rune) bool { return !unicode.IsPrint(r) }
	return utf8.ValidString(text) && !strings.ContainsFunc(text, breaks) && !strings.Contains(text, "{{") && !strings.Contains(text, "${")
}

var plain = regexp.MustCompile(`^[A-Za-z0-9+/=$._-]*$`)

// Plain reports whether a text has nothing that YAML could take for its own, even outside quotes.
func Plain(text string) bool {
	return plain.MatchString(strings.TrimSpace(pemBlock.ReplaceAllString(text, "")))
}
