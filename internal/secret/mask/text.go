// Package mask hides what follows from a secret, by comparing it with what came
// of stand-ins: a word, a value or a key that the two do not share is secret.
package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// word matches what lies between spaces and the signs that quote or join values.
var word = regexp.MustCompile("[^\\s\\[\\](){}\"'`=:/,@;]+")

// shortWord is a length below which a piece of a secret may be a public word by chance.
const shortWord = 4

// span is where a word lies in its text.
type span struct{ start, end int }

// alike reports whether two texts have as many words, and so may be compared word by word.
func alike(a, b string) bool {
	return len(word.FindAllStringIndex(a, -1)) == len(word.FindAllStringIndex(b, -1))
}

// differing returns the words of text that neither public nor more has. Where
// public is alike, a short word is held to the one in its place.
func differing(text, public string, more ...string) (spans []span) {
	words := word.FindAllStringIndex(text, -1)
	others := word.FindAllString(public, -1)
	known := make(map[string]bool, len(others))
	for _, other := range slices.Concat(others, word.FindAllString(strings.Join(more, " "), -1)) {
		known[other] = true
	}
	secret := make([]bool, len(words))
	for i, at := range words {
		w := text[at[0]:at[1]]
		secret[i] = !known[w] || len(words) == len(others) && len(w) < shortWord && w != others[i]
	}
	// Base64 has slashes in it.
	joined := func(i int) bool { return text[words[i][1]:words[i+1][0]] == "/" }
	for i, at := range words {
		beside := i > 0 && secret[i-1] && joined(i-1) || i+1 < len(words) && secret[i+1] && joined(i)
		if secret[i] || beside && len(words) != len(others) && at[1]-at[0] < shortWord {
			spans = append(spans, span{at[0], at[1]})
		}
	}
	return spans
}

// run matches masks with only signs and spaces between them, which may be part
// of the secret, and the padding of base64 after them.
var run = regexp.MustCompile(`\*\*\*(?:[^\pL\pN]*\*\*\*)*(?:=+(\s|$))?`)

// Text returns text with only those words that public has too.
func Text(text, public string) string { return hide(text, differing(text, public)) }

// Without returns text without the words that private has and public has not.
func Without(text, private, public string) string {
	secret := map[string]bool{}
	for _, at := range differing(private, public) {
		secret[private[at.start:at.end]] = true
	}
	var spans []span
	for _, at := range word.FindAllStringIndex(text, -1) {
		if secret[text[at[0]:at[1]]] {
			spans = append(spans, span{at[0], at[1]})
		}
	}
	return hide(text, spans)
}

func hide(text string, spans []span) string {
	if spans == nil {
		return text
	}
	var out strings.Builder
	last := 0
	for _, s := range spans {
		out.WriteString(text[last:s.start])
		out.WriteString(redact.Mask)
		last = s.end
	}
	out.WriteString(text[last:])
	return run.ReplaceAllString(out.String(), redact.Mask+"$1")
}

// Error is a failure whose words may quote secret values. Its text has those masked.
type Error struct {
	Masked string
	// Unmasked is only for someone who may read the Secrets, and has asked for it.
	Unmasked string
	// Cause is for errors.Is. Its text is not fit to show.
	Cause error
}

func (e *Error) Error() string { return e.Masked }
func (e *Error) Unwrap() error { return e.Cause }

// Remedy ends a message that has lost more than the values that it quoted.
const Remedy = "; the masked words may quote a secret value: to read them, run trimtab diff --unmask-errors"

// Message is Text for an error. public is the error that stand-ins have met with,
// if any. Where that is another one, the words of known stay too, and Remedy is added.
func Message(text, public string, known ...string) string {
	if alike(text, public) {
		return Text(text, public)
	}
	masked := hide(text, differing(text, public, known...))
	if masked == text {
		return text
	}
	return masked + Remedy
}
