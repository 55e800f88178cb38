package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

// AppSetSpec is an AppSet's spec in trimtab.yaml: one App for each matching folder.
type AppSetSpec struct {
	// Paths and Exclude are patterns of folders, in which * matches within one name.
	Paths   []string `json:"paths"`
	Exclude []string `json:"exclude"`
	// Name may use {N}, which is what the Nth * matched.
	Name     string  `json:"name"`
	Template AppSpec `json:"template"`
}

// match is a folder, and what each * of a pattern stood for.
type match struct {
	dir   string
	stars []string
}

// expand makes one App for each folder that the AppSet called set matches.
func (s AppSetSpec) expand(r *reader, dir, set string) ([]App, error) {
	if len(s.Paths) == 0 {
		return nil, errors.New("spec.paths is missing; give a pattern such as apps/*")
	}
	taken := map[string]bool{}
	for _, pattern := range s.Exclude {
		matches, err := globFolders(r, dir, pattern)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			taken[m.dir] = true
		}
	}
	var apps []App
	for _, pattern := range s.Paths {
		matches, err := globFolders(r, dir, pattern)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			if taken[m.dir] {
				continue
			}
			taken[m.dir] = true
			app, err := s.appFor(m, set)
			if err != nil {
				return nil, err
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

func (s AppSetSpec) appFor(m match, set string) (App, error) {
	name, nameErr := m.fill(s.Name)
	spec, specErr := m.fillSpec(s.Template)
	if err := errors.Join(nameErr, specErr); err != nil {
		return App{}, err
	}
	name = cmp.Or(name, strings.Join(m.stars, "-"), path.Base(m.dir))
	errs := validateFolder(spec.base(m.dir), spec.Path, field.NewPath("template", "path"))
	spec.Path = path.Join(spec.base(m.dir), spec.Path)
	spec.rootChanges(m.dir)
	errs = append(errs, spec.validate()...)
	return App{Name: naming.Derive(name), Set: set, Spec: spec, Err: invalid.Join(errs)}, nil
}

// fillSpec fills in the fields that may use {N}, and leaves the template as it was.
func (m match) fillSpec(spec AppSpec) (AppSpec, error) {
	var firstErr error
	fill := func(texts ...*string) {
		for _, text := range texts {
			filled, err := m.fill(*text)
			*text = filled
			firstErr = cmp.Or(firstErr, err)
		}
	}
	fillList := func(texts []string) []string {
		texts = slices.Clone(texts)
		for i := range texts {
			fill(&texts[i])
		}
		return texts
	}
	fill(&spec.Path, &spec.Namespace, &spec.Previews.Path, &spec.Previews.Namespace)
	spec.Clusters = fillList(spec.Clusters)
	spec.Components = fillList(spec.Components)
	spec.DependsOn = slices.Clone(spec.DependsOn)
	for i := range spec.DependsOn {
		fill(&spec.DependsOn[i].App)
	}
	if spec.Source != nil {
		spec.Source = new(*spec.Source)
		fill(&spec.Source.URL, &spec.Source.Ref)
	}
	spec.Overrides = slices.Clone(spec.Overrides)
	for i := range spec.Overrides {
		fill(&spec.Overrides[i].Path, &spec.Overrides[i].Namespace)
	}
	spec.Vars = maps.Clone(spec.Vars)
	for name, value := range spec.Vars {
		fill(&value)
		spec.Vars[name] = value
	}
	spec.VarsFrom = slices.Clone(spec.VarsFrom)
	for i := range spec.VarsFrom {
		fill(&spec.VarsFrom[i].Name, &spec.VarsFrom[i].Namespace)
	}
	if spec.Helm != nil {
		h := *spec.Helm
		fill(&h.ReleaseName, &h.Chart)
		h.ValuesFiles = fillList(h.ValuesFiles)
		h.OptionalValuesFiles = fillList(h.OptionalValuesFiles)
		h.ValuesFrom = slices.Clone(h.ValuesFrom)
		for i := range h.ValuesFrom {
			fill(&h.ValuesFrom[i].Name, &h.ValuesFrom[i].Namespace)
		}
		spec.Helm = &h
	}
	return spec, firstErr
}

var placeholder = regexp.MustCompile(`\{\d+\}`)

// fill replaces {N} with what the Nth * matched.
func (m match) fill(template string) (filled string, err error) {
	if !strings.Contains(template, "{") {
		return template, nil
	}
	filled = placeholder.ReplaceAllStringFunc(template, func(found string) string {
		n, _ := strconv.Atoi(strings.Trim(found, "{}")) // out of range either way
		if n < 1 || n > len(m.stars) {
			err = fmt.Errorf("%s is used, but the path pattern has %d *", found, len(m.stars))
			return ""
		}
		return m.stars[n-1]
	})
	return filled, err
}

// globFolders returns the folders that match pattern. Unlike fs.Glob it fails on what
// it cannot read, which would otherwise look like Apps that were removed.
func globFolders(r *reader, dir, pattern string) ([]match, error) {
	full := path.Join(dir, pattern)
	if path.IsAbs(pattern) || !fs.ValidPath(full) {
		return nil, fmt.Errorf("the pattern %s is outside the source", pattern)
	}
	if strings.Contains(pattern, "**") || strings.ContainsAny(pattern, `?[{\`) {
		return nil, fmt.Errorf("the pattern %s may use only * and /; a * matches within one folder name", pattern)
	}
	matches := []match{{dir: "."}}
	if full == "." {
		return matches, nil
	}
	for step := range strings.SplitSeq(full, "/") {
		var next []match
		for _, parent := range matches {
			children, err := matchChildren(r, parent, step)
			if err != nil {
				return nil, err
			}
			next = append(next, children...)
		}
		matches = next
	}
	return matches, nil
}

// matchChildren returns the folders in parent that match one step of a pattern.
func matchChildren(r *reader, parent match, step string) ([]match, error) {
	expression, err := regexp.Compile("^(?s)" + strings.ReplaceAll(regexp.QuoteMeta(step), `\*`, "(.*)") + "$")
	if err != nil {
		return nil, err
	}
	entries, err := r.list(parent.dir)
	if err != nil {
		return nil, err
	}
	ignored, err := r.ignoredAbove(path.Join(parent.dir, step))
	if err != nil {
		return nil, err
	}
	var matches []match
	for _, entry := range entries {
		name := path.Join(parent.dir, entry.Name())
		found := expression.FindStringSubmatch(entry.Name())
		if found == nil || entry.Type().IsRegular() || len(found) > 1 && ignored.matches(name, true) {
			continue
		}
		// A link that cannot be followed is an App that fails to render.
		_, isDir, err := r.resolve(name)
		if isDir || err != nil {
			matches = append(matches, match{dir: name, stars: slices.Concat(parent.stars, found[1:])})
		}
	}
	return matches, nil
}
