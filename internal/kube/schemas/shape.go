package schemas

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// shape says what a value may be. Both Go types and the schemas of CRDs are turned into shapes.
// A nil shape allows anything.
type shape struct {
	form form

	fields map[string]*shape
	// closed is true if a mapping may have no key but those of fields.
	closed bool
	// former has the fields that are gone, each with the first release that lacks it.
	former   map[string]int
	required []string
	// builtIn is true for a Go type, to which a later release may add fields.
	builtIn bool
	// element is the shape of a list's items, or of a mapping's values that are not in fields.
	element *shape

	// unique is true if no two items of a list may be equal, or, if there are keys, agree in all of those.
	unique bool
	keys   []listKey

	// fallback is the default that a CRD gives.
	fallback any
	nullable bool
	rules    *rules
}

// listKey is a field that tells the items of a list apart.
type listKey struct {
	name     string
	fallback any
}

// child returns the shape of the value under a key.
func (s *shape) child(key string) *shape {
	if field, declared := s.fields[key]; declared {
		return field
	}
	return s.element
}

// form is the type of a value.
type form int

const (
	anyForm form = iota
	mappingForm
	listForm
	stringForm
	booleanForm
	integerForm
	numberForm
	integerOrStringForm
	quantityForm
	base64Form
)

func (f form) String() string {
	return [...]string{
		anyForm:             "any value",
		mappingForm:         "a mapping",
		listForm:            "a list",
		stringForm:          "a string",
		booleanForm:         "a boolean",
		integerForm:         "an integer",
		numberForm:          "a number",
		integerOrStringForm: "an integer or a string",
		quantityForm:        "a quantity such as 250m or 1Gi",
		base64Form:          "a string in base64",
	}[f]
}

// formOf returns the narrowest plain form of a value, or anyForm for a Go type that JSON does not give.
func formOf(value any) form {
	switch value.(type) {
	case map[string]any:
		return mappingForm
	case []any:
		return listForm
	case string:
		return stringForm
	case bool:
		return booleanForm
	}
	n, isNumber := number(value)
	switch {
	case !isNumber:
		return anyForm
	case n == math.Trunc(n):
		return integerForm
	}
	return numberForm
}

func number(value any) (float64, bool) {
	switch value := value.(type) {
	case int:
		return float64(value), true
	case int64:
		return float64(value), true
	case float64:
		return value, true
	}
	return 0, false
}

// mismatch returns the end of a clause that says why a value lacks the form, or "" if it has it.
func (f form) mismatch(value any) string {
	actual := formOf(value)
	text, isText := value.(string)
	isNumber := actual == integerForm || actual == numberForm
	switch {
	case f == anyForm, actual == anyForm, f == actual:
		return ""
	case f == integerOrStringForm && (isText || actual == integerForm):
		return ""
	case (f == numberForm || f == quantityForm) && isNumber:
		return ""
	case f == quantityForm && isText && isQuantity(text), f == base64Form && isText && isBase64(text):
		return ""
	case (f == quantityForm || f == base64Form) && isText:
		return "must be " + f.String()
	case f == stringForm && (isNumber || actual == booleanForm):
		return "must be a string, not " + actual.String() + "; put it in quotes"
	case actual == numberForm:
		return "must be " + f.String() + ", not a fraction"
	}
	return "must be " + f.String() + ", not " + actual.String()
}

func isQuantity(text string) bool {
	text = strings.TrimSpace(text)
	// The parser would work out every digit of a vast power of ten.
	if strings.ContainsAny(text, "eE") && regexp.MustCompile(`^[+-]?[\d.]*[eE][+-]?\d{4,}$`).MatchString(text) {
		return true
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}

func isBase64(text string) bool {
	_, err := base64.StdEncoding.DecodeString(text)
	return err == nil
}

// canonical returns the same text for equal values, whichever Go type their numbers have.
func canonical(value any) string {
	text, _ := json.Marshal(value) // it came from JSON or YAML
	return string(text)
}
