package schemas

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/trimtab-dev/trimtab/internal/wording"
)

// rules are what the schema of a CRD asks of a value, beyond its form and its fields.
type rules struct {
	// enum has the allowed values in canonical form.
	enum    []string
	pattern *regexp.Regexp

	characters, items, fields span

	minimum, maximum                   *float64
	exclusiveMinimum, exclusiveMaximum bool
	// multipleOf is a whole number, or 0 for no rule.
	multipleOf float64

	allOf, anyOf, oneOf []*shape
	not                 *shape
	// lax is true if oneOf or not has a rule that goes unchecked, so that a value may only seem to fit.
	lax bool
}

// span bounds a count.
type span struct{ least, most *int64 }

func (s span) check(w *walker, count int, noun string) {
	if s.least != nil && int64(count) < *s.least {
		w.fault("must have at least %s", wording.Count(int(*s.least), noun))
	}
	if s.most != nil && int64(count) > *s.most {
		w.fault("must have at most %s", wording.Count(int(*s.most), noun))
	}
}

func (r *rules) check(w *walker, value any) {
	if len(r.enum) > 0 && !r.lists(value) {
		w.fault("must be %s", either(r.enum))
	}
	switch value := value.(type) {
	case string:
		r.characters.check(w, utf8.RuneCountInString(value), "character")
		if r.pattern != nil && !r.pattern.MatchString(value) {
			w.fault("must match the pattern %s", r.pattern)
		}
	case []any:
		r.items.check(w, len(value), "item")
	case map[string]any:
		r.fields.check(w, len(value), "field")
	}
	if n, isNumber := number(value); isNumber {
		r.checkNumber(w, n)
	}
	r.checkAlternatives(w, value)
}

// lists reports whether the enum has a value. To compare a number with an integer, the server cuts off its fraction.
func (r *rules) lists(value any) bool {
	n, isNumber := number(value)
	return slices.Contains(r.enum, canonical(value)) || (isNumber && slices.Contains(r.enum, canonical(math.Trunc(n))))
}

func (r *rules) checkNumber(w *walker, n float64) {
	decimal := func(bound float64) string { return strconv.FormatFloat(bound, 'f', -1, 64) }
	switch {
	case r.minimum != nil && r.exclusiveMinimum && n <= *r.minimum:
		w.fault("must be more than %s", decimal(*r.minimum))
	case r.minimum != nil && n < *r.minimum:
		w.fault("must be at least %s", decimal(*r.minimum))
	case r.maximum != nil && r.exclusiveMaximum && n >= *r.maximum:
		w.fault("must be less than %s", decimal(*r.maximum))
	case r.maximum != nil && n > *r.maximum:
		w.fault("must be at most %s", decimal(*r.maximum))
	case r.multipleOf != 0 && math.Mod(n, r.multipleOf) != 0:
		w.fault("must be a multiple of %s", decimal(r.multipleOf))
	}
}

func (r *rules) checkAlternatives(w *walker, value any) {
	for _, s := range r.allOf {
		w.value(value, s)
	}
	fitting := func(alternatives []*shape) (count int) {
		for _, s := range alternatives {
			if w.fits(value, s) {
				count++
			}
		}
		return count
	}
	// A null fits every shape here, but not on the server.
	sure := func() bool { return !r.lax && !hasNull(value) }
	ofOne := fitting(r.oneOf)
	switch {
	case len(r.anyOf) > 0 && fitting(r.anyOf) == 0, len(r.oneOf) > 0 && ofOne == 0:
		w.fault("fits none of the alternatives that its schema allows")
	case ofOne > 1 && sure():
		w.fault("fits %d alternatives of its schema, which allows only one at a time", ofOne)
	case r.not != nil && w.fits(value, r.not) && sure():
		w.fault("has a value that its schema rules out")
	}
}

func hasNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if hasNull(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasNull)
	}
	return value == nil
}
