package render

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/drawn"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

var (
	plainName    = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
	alphanumeric = regexp.MustCompile(`[a-z0-9]+`)
)

const (
	// A name gives a secret value away if it has all or one end of it, in at least
	// shortestInName characters, or any piece of telltale length.
	shortestInName = 6
	telltale       = 10
	// shortestCredential is for a whole one that stands as a word by itself.
	shortestCredential = 4
)

// nameChecker finds secret values in the names of objects.
type nameChecker struct {
	secrets *redact.Values
	// given are the values that the App's charts got.
	given []helm.Leaf
	// public are the names of the App, its namespace and its charts.
	public []string
}

// check refuses an object whose name or namespace, which are shown everywhere, would
// give a secret value away. standIn is its partner, if it has any, among the objects of the second build.
func (c *nameChecker) check(o Object, standIn *Object, second []Object) error {
	const remedy = "names are shown everywhere, so keep secrets out of them"
	name := o.Namespace + "/" + o.Name
	public := ""
	if standIn != nil {
		public = standIn.Namespace + "/" + standIn.Name
	}
	if name == public {
		return nil
	}
	if standIn != nil && o.Name != standIn.Name && !mayBeName(o) {
		return fmt.Errorf("%s: the name of a %s follows from a secret value, and is not a valid one; %s", o.Position, o.Kind, remedy)
	}
	if standIn == nil {
		public = c.publicNames(second)
	}
	for _, value := range c.secrets.All() {
		isWhole := len(second) > 0 && c.isCredential(value) && standsIn(name, value) && !standsIn(public, value)
		// With nothing to compare, plain words are in a name by accident.
		isAccident := standIn == nil && (helm.IsPlainName(value) || helm.IsPlainName(o.Name) && !givesAway(o.Namespace, value))
		isPart := givesAway(name, value) && !givesAway(public, value) && !isAccident
		namesSecret := o.Kind == "Secret" && o.Name == value && c.keyOf(value) == "secret"
		if !isWhole && !isPart || namesSecret || c.isNaming(name, value) {
			continue
		}
		return fmt.Errorf("%s: the name or namespace of a %s holds %s, which was decrypted or read from a Secret; %s, or give that value in clear", o.Position, o.Kind, c.describeValue(value), remedy)
	}
	return nil
}

// publicNames are those that no secret value has gone into.
func (c *nameChecker) publicNames(second []Object) string {
	names := slices.Clone(c.public)
	for _, o := range second {
		names = append(names, o.Namespace, o.Name)
	}
	return strings.Join(names, "/")
}

func (c *nameChecker) isCredential(value string) bool {
	return len(value) >= shortestCredential && slices.ContainsFunc(c.given, func(leaf helm.Leaf) bool { return leaf.Credential && leaf.Text == value })
}

func wordsOf(text string) []string { return alphanumeric.FindAllString(strings.ToLower(text), -1) }

// standsIn reports whether a name has all the words of a value in a row.
func standsIn(name, value string) bool {
	spaced := func(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }
	return strings.Contains(spaced(name), spaced(value))
}

// givesAway goes by letters and digits, as a template drops or replaces the rest to make a name.
func givesAway(name, value string) bool {
	if len(value) < shortestInName {
		return false
	}
	bare := drawn.LettersAndDigits(name)
	raw := []byte(value)
	for _, form := range []string{value, hex.EncodeToString(raw), base32.StdEncoding.EncodeToString(raw), base64.StdEncoding.EncodeToString(raw)} {
		form = drawn.LettersAndDigits(form)
		isPiece := func(word string) bool {
			isEnd := strings.HasPrefix(form, word) || strings.HasSuffix(form, word) && !helm.IsPlainName(word)
			return len(word) >= shortestInName && isEnd || len(word) >= telltale && strings.Contains(form, word)
		}
		if len(form) >= shortestInName && (strings.Contains(bare, form) || slices.ContainsFunc(wordsOf(name), isPiece)) {
			return true
		}
	}
	return false
}

// isNaming reports whether what a name has of a value is explained by values that are meant for names.
func (c *nameChecker) isNaming(name, value string) bool {
	name = strings.ToLower(name)
	for _, leaf := range c.given {
		if leaf.Naming && leaf.Text == value {
			return true
		}
		if leaf.Naming && len(leaf.Text) >= shortestInName {
			name = strings.ReplaceAll(name, strings.ToLower(leaf.Text), "/")
		}
	}
	return !givesAway(name, value) && !standsIn(name, value)
}

// keyOf returns that of a chart's value, or "".
func (c *nameChecker) keyOf(value string) string {
	i := slices.IndexFunc(c.given, func(leaf helm.Leaf) bool { return leaf.Text == value })
	if i < 0 {
		return ""
	}
	return c.given[i].Key
}

func (c *nameChecker) describeValue(value string) string {
	if key := c.keyOf(value); key != "" {
		return "the value of " + key
	}
	return "a value"
}

// mayBeName is false where the server is sure to refuse an object's name. Few
// kinds take more than DNS names, and all of those are built in.
func mayBeName(o Object) bool {
	return plainName.MatchString(o.Name) || strings.HasSuffix(o.Group, ".k8s.io") || o.Group == "policy"
}
