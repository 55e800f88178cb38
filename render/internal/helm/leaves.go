package helm

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Leaf is one text or number among a release's values, with the nearest key above it.
type Leaf struct {
	Key, Text string
	// Naming is true if it is fit to be shown in the name of an object, wherever it comes from.
	Naming bool
	// Credential is true if its key says that it is one.
	Credential bool
}

const (
	plainWord = `[a-z]{1,16}[0-9]{0,2}|[a-z][0-9][a-z]{1,14}`
	// plainNumber may have a letter, as the 1a of a zone has.
	plainNumber = `[0-9]{1,4}([a-z][0-9]?)?`
)

var (
	plainName = regexp.MustCompile(`^[A-Z]?(` + plainWord + `)([._-](` + plainWord + `|` + plainNumber + `))*$`)
	// guarding matches more keys than credential does, whose values are secret even if they read as words.
	guarding = regexp.MustCompile(`(?i)salt|phrase|(secret|access|private|licen[cs]e|encryption)_?key$|(client|jwt|session)_?secret$|^(secret|pw|pin)$`)
)

// IsPlainName reports whether a text is made of words, as prod-eu-1 is.
func IsPlainName(text string) bool { return plainName.MatchString(text) }

// Leaves returns those of the values that the release is given.
func (r Release) Leaves() []Leaf {
	var values map[string]any
	_ = json.Unmarshal(r.Values, &values) // the render reports it
	return leavesOf("", "", values)
}

// leavesOf takes the two nearest keys above node.
func leavesOf(parent, key string, node any) (leaves []Leaf) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			leaves = append(leaves, leavesOf(key, name, child)...)
		}
	case []any:
		for _, item := range node {
			leaves = append(leaves, leavesOf(parent, key, item)...)
		}
	case string, float64:
		leaf := Leaf{Key: key, Text: fmt.Sprint(node)}
		// A path can be all that guards a webhook.
		isPath := strings.HasSuffix(strings.ToLower(key), "path")
		describes := descriptive.MatchString(key) && (!isPath || IsPlainName(strings.ReplaceAll(strings.Trim(leaf.Text, "/"), "/", "-")))
		leaf.Credential = !describes && (namesCredential(key) || strings.HasSuffix(parent, "s") && credential.MatchString(strings.TrimSuffix(parent, "s")))
		leaf.Naming = describes || IsPlainName(leaf.Text) && !leaf.Credential
		leaves = append(leaves, leaf)
	}
	return leaves
}

func namesCredential(key string) bool {
	return credential.MatchString(key) || credential.MatchString(strings.TrimSuffix(key, "s")) || guarding.MatchString(key)
}
