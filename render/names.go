package render

import (
	"encoding/base32"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/drawn"
)

var (
	plainName    = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
	alphanumeric = regexp.MustCompile(`[a-z0-9]+`)
)

// A name gives a secret value away if it has all of one of at least shortestInName
// characters, or begins one with a word that long, or has a piece of telltale length.
const shortestInName, telltale = 6, 10

// checkName refuses an object whose name or namespace, which are shown everywhere, would
// give a secret value away. standIn is the object in the second build, if it is there.
func (b *build) checkName(o Object, standIn *Object) error {
	const remedy = "names are shown everywhere, so keep secrets out of them"
	name, public := o.Namespace+"/"+o.Name, ""
	if standIn != nil {
		public = standIn.Namespace + "/" + standIn.Name
	}
	if name == public {
		return nil
	}
	if standIn != nil && o.Name != standIn.Name && !mayBeName(o) {
		return fmt.Errorf("%s: the name of a %s follows from a secret value, and is not a valid one; %s", o.Position, o.Kind, remedy)
	}
	for _, value := range b.secrets.All() {
		// With nothing to compare, a plain word is in a name by accident.
		if standIn == nil && helm.IsPlainName(value) || !givesAway(name, value) || givesAway(public, value) || b.isNaming(name, value) {
			continue
		}
		return fmt.Errorf("%s: the name or namespace of a %s holds %s, which was decrypted or read from a Secret; %s, or give that value in clear", o.Position, o.Kind, b.describeValue(value), remedy)
	}
	return nil
}

// givesAway goes by letters and digits, as a template drops or replaces the rest to make a name.
func givesAway(name, value string) bool {
	bare, words := drawn.LettersAndDigits(name), alphanumeric.FindAllString(strings.ToLower(name), -1)
	for _, form := range []string{value, hex.EncodeToString([]byte(value)), base32.StdEncoding.EncodeToString([]byte(value))} {
		form = drawn.LettersAndDigits(form)
		isPiece := func(word string) bool {
			return len(word) >= shortestInName && strings.HasPrefix(form, word) || len(word) >= telltale && strings.Contains(form, word)
		}
		if len(value) >= shortestInName && len(form) >= shortestInName && (strings.Contains(bare, form) || slices.ContainsFunc(words, isPiece)) {
			return true
		}
	}
	return false
}

// isNaming reports whether what a name has of a value is explained by values that are meant for names.
func (b *build) isNaming(name, value string) bool {
	name = strings.ToLower(name)
	for _, leaf := range b.trace.given {
		if leaf.Naming && leaf.Text == value {
			return true
		}
		if leaf.Naming && len(leaf.Text) >= shortestInName {
			name = strings.ReplaceAll(name, strings.ToLower(leaf.Text), "/")
		}
	}
	return !givesAway(name, value)
}

func (b *build) describeValue(value string) string {
	i := slices.IndexFunc(b.trace.given, func(leaf helm.Leaf) bool { return leaf.Text == value })
	if i < 0 {
		return "a value"
	}
	return "the value of " + b.trace.given[i].Key
}

// mayBeName is false where the server is sure to refuse an object's name. Few
// kinds take more than DNS names, and all of those are built in.
func mayBeName(o Object) bool {
	return plainName.MatchString(o.Name) || strings.HasSuffix(o.Group, ".k8s.io") || o.Group == "policy"
}
