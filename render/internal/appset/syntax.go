package appset

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	gotemplate "text/template"
)

// maxNesting bounds the calls of tpl within each other.
const maxNesting = 32

var errNesting = fmt.Errorf("tpl calls itself more than %d times; look for a parameter that uses itself", maxNesting)

// syntax fills strings with parameters, in one of Argo CD's two notations.
type syntax struct {
	isGo      bool
	options   []string
	functions gotemplate.FuncMap
	parsed    map[string]*gotemplate.Template
	nesting   int
}

func newSyntax(isGo bool, options []string) *syntax {
	s := &syntax{isGo: isGo, options: options, functions: functions(), parsed: map[string]*gotemplate.Template{}}
	s.functions["tpl"] = s.tpl
	return s
}

// fill returns the text of the field at, with its parameters replaced.
func (s *syntax) fill(at, text string, set parameters) (filled string, err error) {
	if s.isGo {
		filled, err = s.execute(text, set, s.options...)
	} else {
		filled, err = substitute(text, set)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", at, err)
	}
	return filled, nil
}

// fillIfKnown leaves a Go template as it is if it uses a parameter that set lacks.
func (s *syntax) fillIfKnown(at, text string, set parameters) (string, error) {
	filled, err := s.execute(text, set, "missingkey=error")
	switch {
	case err == nil:
		return filled, nil
	// The package text/template has no types for these errors.
	case strings.Contains(err.Error(), "map has no entry for key"), strings.Contains(err.Error(), "can't evaluate field"):
		return text, nil
	}
	return "", fmt.Errorf("%s: %w", at, err)
}

// withValues adds a generator's values, which may use its parameters but not each other.
func (s *syntax) withValues(at string, set parameters, values map[string]string) (parameters, error) {
	if len(values) == 0 {
		return set, nil
	}
	filled := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := s.fill(at+".values."+name, values[name], set)
		if err != nil {
			return nil, err
		}
		filled[name] = value
	}
	added := parameters{"values": filled}
	if !s.isGo {
		added = flatten(added)
	}
	return union(set, added), nil
}

func (s *syntax) execute(text string, data any, options ...string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	key := fmt.Sprint(options) + text
	if s.parsed[key] == nil {
		parsed, err := gotemplate.New("line").Funcs(s.functions).Option(options...).Parse(text)
		if err != nil {
			return "", err
		}
		s.parsed[key] = parsed
	}
	var output strings.Builder
	err := s.parsed[key].Execute(&output, data)
	return output.String(), err
}

func (s *syntax) tpl(text string, data any) (string, error) {
	if s.nesting == maxNesting {
		return "", errNesting
	}
	s.nesting++
	defer func() { s.nesting-- }()
	output, err := s.execute(text, data, s.options...)
	if errors.Is(err, errNesting) {
		return "", errNesting // without a prefix for every call
	}
	return output, err
}

// placeholder must match for Argo CD to take a text for a plain template.
var placeholder = regexp.MustCompile(`\{\{.*\}\}`)

// substitute replaces each {{name}} whose parameter is a string, and leaves the others.
func substitute(text string, set parameters) (string, error) {
	if !placeholder.MatchString(text) {
		return text, nil
	}
	var output strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "{{")
		output.WriteString(before)
		if !opened {
			return output.String(), nil
		}
		name, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", errors.New("a {{ is never closed; add its }}")
		}
		value, known := set[strings.TrimSpace(name)].(string)
		if !known {
			value = "{{" + name + "}}"
		}
		output.WriteString(value)
		text = after
	}
}
