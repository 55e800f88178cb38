package appset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

func (g *matrixGenerator) generate(e *expansion, at string, out emit) error {
	rows, err := e.nested(child(at, 0), g.Generators[0])
	if err != nil {
		return err
	}
	for _, row := range rows {
		second, err := interpolate(e.syntax, child(at, 1), g.Generators[1], row)
		if err != nil {
			return err
		}
		columns, err := e.nested(child(at, 1), second)
		if err != nil {
			return err
		}
		for _, column := range columns {
			set, err := combine(e.syntax, at, row, column)
			if err != nil {
				return err
			}
			if err := out(set); err != nil {
				return err
			}
		}
	}
	return nil
}

// combine lets the first generator win in Go templates, and otherwise allows no disagreement.
func combine(s *syntax, at string, first, second parameters) (parameters, error) {
	if s.isGo {
		return overlay(second, first), nil
	}
	set := parameters{}
	for name, value := range first {
		set[name] = fmt.Sprint(value)
	}
	for _, name := range slices.Sorted(maps.Keys(second)) {
		value := fmt.Sprint(second[name])
		if other, found := set[name]; found && other != value {
			return nil, fmt.Errorf("%s: its generators give the parameter %s different values; rename it in one, or give a git generator a pathParamPrefix", at, name)
		}
		set[name] = value
	}
	return set, nil
}

// valuesField matches the path, within a generator, of one of its values.
var valuesField = regexp.MustCompile(`^(\.(matrix|merge)\.generators\[\d+\])*\.(clusters|git)\.values\.`)

// interpolate fills a matrix's second generator with parameters of the first.
// A value that needs the second's own parameters is left for it to fill.
func interpolate(s *syntax, at string, g generator, set parameters) (generator, error) {
	if len(set) == 0 {
		return g, nil
	}
	return fillStrings(at, g, func(field, text string) (string, error) {
		if s.isGo && valuesField.MatchString(strings.TrimPrefix(field, at)) {
			return s.fillIfKnown(field, text, set)
		}
		return s.fill(field, text, set)
	})
}
