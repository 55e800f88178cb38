package helm

import (
	"encoding/json"
	"fmt"
	"regexp"
)

// Leaf is one text or number among a release's values, with the nearest key above it.
type Leaf struct {
	Key, Text string
	// Naming is true if it is fit to be shown in the name of an object, wherever it comes from.
	Naming bool
}

var (
	plainName = regexp.MustCompile(`^[a-z][a-z0-9]?[a-z]{0,14}[0-9]{0,2}([.-]([a-z]{1,16}[0-9]{0,2}|[0-9]{1,4}))*$`)
	// guarding matches more keys than credential does, whose values are secret even if they read as words.
	guarding = regexp.MustCompile(`(?i)salt|phrase|(secret|access|private|licen[cs]e|encryption)_?key$|(client|jwt|session)_?secret$`)
)

// IsPlainName reports whether a text is made of words, as prod-eu-1 is.
func IsPlainName(text string) bool { return plainName.MatchString(text) }

// Leaves returns those of the values that the release is given.
func (r Release) Leaves() (leaves []Leaf) {
	var values map[string]any
	_ = json.Unmarshal(r.Values, &values) // the render reports it
	eachValue("", values, func(key string, leaf any) any {
		text := fmt.Sprint(leaf)
		isCredential := credential.MatchString(key) || guarding.MatchString(key)
		leaves = append(leaves, Leaf{Key: key, Text: text, Naming: descriptive.MatchString(key) || IsPlainName(text) && !isCredential})
		return leaf
	})
	return leaves
}
