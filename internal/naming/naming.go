// Package naming holds the rule for the names of origins, clusters, sources
// and Apps, which must each fit a label, an object name and a file name.
package naming

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Check says why name is not a valid name.
func Check(name string) error {
	if len(name) > validation.LabelValueMaxLength || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not a valid name; use up to 63 lower-case letters, digits, - and ., with a letter or digit at each end", name)
	}
	return nil
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Derive makes a valid name from any text. Where that would lose more than
// case and punctuation, a digest of the text keeps the name distinct.
func Derive(text string) string {
	name := strings.ToLower(text)
	if Check(name) == nil {
		return name
	}
	name = strings.Trim(separators.ReplaceAllString(name, "-"), "-")
	if Check(name) == nil && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return name
	}
	sum := sha256.Sum256([]byte(text))
	return strings.TrimLeft(fmt.Sprintf("%.54s-%x", name, sum[:4]), "-")
}

// Label joins two parts into a DNS label, such as a namespace's name. Where the
// first has to be changed or cut, or where salt is not empty, a digest keeps the
// result distinct. The second must be valid and short.
func Label(first, second, salt string) string {
	if name := first + second; salt == "" && len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(first + "/" + second + "/" + salt))
	second = fmt.Sprintf("%s-%x", second, sum[:3])
	first = separators.ReplaceAllString(strings.ToLower(first), "-")
	first = strings.Trim(first[:min(len(first), validation.DNS1123LabelMaxLength-len(second))], "-")
	return strings.TrimLeft(first+second, "-")
}

// CheckUser says why text cannot name a user, or the owner of an App.
func CheckUser(text string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if text == "" || len(text) > 253 || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unprintable) {
		return fmt.Errorf("%.60q must be 1 to 253 bytes of printable text, with no space at either end", text)
	}
	return nil
}
