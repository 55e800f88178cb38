// Package standin makes the values that take the place of secret ones in a
// second render. What that render has in common with the real one does not
// follow from a secret, however a template has changed it.
//
// A stand-in has its value's shape, so that a render takes the same course with
// it, and fails where the real one does. It follows from the value, so that
// equal values stay equal, and must therefore not be shown either.
package standin

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns a text of the same shape that differs in every letter and digit.
// The words true and false are too few to be secrets, and stay as they are.
func Text(value string) string {
	if value == "true" || value == "false" {
		return value
	}
	// A template may decode it, and would stumble over bytes that are no text.
	if inner, encoded := textInBase64(value); encoded {
		return base64.StdEncoding.EncodeToString([]byte(Text(inner)))
	}
	if replaced, isPEM := pemStandIn(value); isPEM {
		return replaced
	}
	return scramble(value)
}

func textInBase64(value string) (string, bool) {
	decoded, err := base64.StdEncoding.Strict().DecodeString(value)
	if err != nil || len(decoded) == 0 || len(value) < 8 && !strings.HasSuffix(value, "=") {
		return "", false
	}
	text := string(decoded)
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return text, utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable)
}

// classes are the sets within which a character moves. They keep hexadecimal
// numbers what they are, and give no number a leading zero.
var classes = []string{"123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"}

// structure is the punctuation that formats and templates split text at.
const structure = `"'\:/=,.-_@{}[]|;`

func scramble(value string) string {
	dice := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(value))))
	hasWords := strings.ContainsFunc(value, isAlphanumeric)
	var out strings.Builder
	previous := ' '
	for _, r := range value {
		switch {
		case unicode.IsSpace(r):
			out.WriteRune(r)
		case hasWords && strings.ContainsRune(structure, r):
			out.WriteRune(r)
		// One sign may be why a render fails. A row of them is part of the secret.
		case hasWords && isSign(r) && (!isSign(previous) || strings.ContainsRune(structure, previous)):
			out.WriteRune(r)
		default:
			out.WriteByte(another(r, dice))
		}
		previous = r
	}
	return out.String()
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isSign(r rune) bool { return r > ' ' && r <= '~' && !isAlphanumeric(r) }

func another(r rune, dice *rand.Rand) byte {
	for _, class := range classes {
		if at := strings.IndexRune(class, r); at >= 0 {
			return class[(at+1+dice.IntN(len(class)-1))%len(class)]
		}
	}
	class := classes[2]
	if r == '0' {
		class = classes[0]
	}
	return class[dice.IntN(len(class))]
}

// Value returns the stand-in of a decoded JSON or YAML value. Mappings and
// lists are changed in place, and keep their keys.
func Value(value any) any {
	switch value := value.(type) {
	case string:
		return Text(value)
	case []byte:
		return []byte(Text(string(value)))
	case int:
		return int(integer(int64(value)))
	case int64:
		return integer(value)
	case float64:
		number, _ := strconv.ParseFloat(scramble(strconv.FormatFloat(value, 'f', -1, 64)), 64) // past the range it is infinite
		return number
	case map[string]any:
		for key, child := range value {
			value[key] = Value(child)
		}
	case []any:
		for i, item := range value {
			value[i] = Value(item)
		}
	}
	return value
}

func integer(value int64) int64 {
	number, err := strconv.ParseInt(scramble(strconv.FormatInt(value, 10)), 10, 64)
	if err != nil {
		return value / 3
	}
	return number
}

// Secret gives the values of a decoded Secret their stand-ins, in place.
func Secret(secret map[string]any) {
	if values, has := secret["stringData"]; has {
		secret["stringData"] = Value(values)
	}
	data, _ := secret["data"].(map[string]any)
	for key, value := range data {
		encoded, isText := value.(string)
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if isText && err == nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(Text(string(decoded))))
		} else {
			data[key] = Value(value)
		}
	}
}
