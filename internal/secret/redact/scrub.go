package redact

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// minPiece is the length of a piece of a value that Scrub finds. longWord is
// one that the words of a sentence seldom reach.
const minPiece, longWord = 8, 12

var alphanumeric = regexp.MustCompile(`[\pL\pN]+`)

// keywordsOf leaves out the ordinary words of a value that is a whole file.
func keywordsOf(value string) (keywords []string) {
	isFile := strings.ContainsFunc(strings.TrimSpace(value), unicode.IsSpace)
	for _, word := range alphanumeric.FindAllString(value, -1) {
		hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
		isLong := len(word) >= longWord
		if hasDigit && isLong || !isFile && len(word) >= minPiece && (hasDigit || isLong) {
			keywords = append(keywords, strings.ToLower(word))
		}
	}
	return keywords
}

// Scrub is Clean for the words of another program, which may have cut a value
// short, changed its case or written it in hexadecimal.
func (v *Values) Scrub(text string) string {
	text = v.Clean(text)
	for value := range v.whole {
		if len(value) >= minPiece && len(value) <= len(text) {
			for _, form := range []string{strings.ToUpper(value), strings.ToLower(value), hex.EncodeToString([]byte(value))} {
				text = strings.ReplaceAll(text, form, Mask)
			}
		}
	}
	return alphanumeric.ReplaceAllStringFunc(text, func(word string) string {
		lower := strings.ToLower(word)
		for end := minPiece; end <= len(lower); end++ {
			piece := lower[end-minPiece : end]
			if slices.ContainsFunc(v.keywords, func(keyword string) bool { return strings.Contains(keyword, piece) }) {
				return Mask
			}
		}
		return word
	})
}
