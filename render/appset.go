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

// expand makes one App for each folder that an AppSet matches.
func (r *reader) expand(dir, set string, spec AppSetSpec) ([]App, error) {
	if len(spec.Paths) == 0 {
		return nil, fmt.Errorf("AppSet %s: spec.paths is missing; give a pattern such as apps/*", set)
	}
	taken := map[string]bool{}
	for _, pattern := range spec.Exclude {
		matches, err := r.glob(dir, pattern)
		if err != nil {
			return nil, fmt.Errorf("AppSet %s: %w", set, err)
		}
		for _, m := range matches {
			taken[m.dir] = true
		}
	}
	var apps []App
	for _, pattern := range spec.Paths {
		matches, err := r.glob(dir, pattern)
		if err != nil {
			return nil, fmt.Errorf("AppSet %s: %w", set, err)
		}
		for _, m := range matches {
			if taken[m.dir] {
				continue
			}
			taken[m.dir] = true
			app, err := m.app(set, spec)
			if err != nil {
				return nil, fmt.Errorf("AppSet %s: %w", set, err)
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

func (m match) app(set string, spec AppSetSpec) (App, error) {
	name, err := m.fill(spec.Name)
	filled, specErr := m.fillSpec(spec.Template)
	if err := errors.Join(err, specErr); err != nil {
		return App{}, err
	}
	app := App{Name: naming.Derive(cmp.Or(name, strings.Join(m.stars, "-"), path.Base(m.dir))), Set: set, Spec: filled}
	app.Spec.Path = path.Join(m.dir, filled.Path)
	app.Spec.rootChanges(m.dir)
	errs := validateFolder(m.dir, filled.Path, field.NewPath("template", "path"))
	app.Err = invalid.Join(append(errs, app.Spec.validate()...))
	return app, nil
}

// fillSpec fills in the fields that may use {N}, and leaves the template as it was.
func (m match) fillSpec(spec AppSpec) (_ AppSpec, err error) {
	fill := func(text string) string {
		filled, failure := m.fill(text)
		err = cmp.Or(err, failure)
		return filled
	}
	fillReference := func(r *Reference) { r.Name, r.Namespace = fill(r.Name), fill(r.Namespace) }
	spec.Path, spec.Namespace = fill(spec.Path), fill(spec.Namespace)
	spec.Previews.Path, spec.Previews.Namespace = fill(spec.Previews.Path), fill(spec.Previews.Namespace)
	spec.Clusters = slices.Clone(spec.Clusters)
	spec.Overrides = slices.Clone(spec.Overrides)
	spec.DependsOn = slices.Clone(spec.DependsOn)
	for _, names := range [][]string{spec.Clusters, spec.DependsOn} {
		for i, name := range names {
			names[i] = fill(name)
		}
	}
	for i, o := range spec.Overrides {
		spec.Overrides[i].Path, spec.Overrides[i].Namespace = fill(o.Path), fill(o.Namespace)
	}
	spec.Vars = maps.Clone(spec.Vars)
	spec.VarsFrom = slices.Clone(spec.VarsFrom)
	for name, value := range spec.Vars {
		spec.Vars[name] = fill(value)
	}
	for i := range spec.VarsFrom {
		fillReference(&spec.VarsFrom[i])
	}
	if spec.Helm != nil {
		h := *spec.Helm
		h.ReleaseName, h.Chart, h.ValuesFiles, h.ValuesFrom = fill(h.ReleaseName), fill(h.Chart), slices.Clone(h.ValuesFiles), slices.Clone(h.ValuesFrom)
		for i, file := range h.ValuesFiles {
			h.ValuesFiles[i] = fill(file)
		}
		for i := range h.ValuesFrom {
			fillReference(&h.ValuesFrom[i].Reference)
		}
		spec.Helm = &h
	}
	return spec, err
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

// glob returns the folders that match pattern. Unlike fs.Glob it fails on what
// it cannot read, which would otherwise look like Apps that were removed.
func (r *reader) glob(dir, pattern string) ([]match, error) {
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
			children, err := r.children(parent, step)
			if err != nil {
				return nil, err
			}
			next = append(next, children...)
		}
		matches = next
	}
	return matches, nil
}

func (r *reader) children(parent match, step string) ([]match, error) {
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
		if _, isDir, err := r.resolve(name); isDir || err != nil {
			matches = append(matches, match{name, slices.Concat(parent.stars, found[1:])})
		}
	}
	return matches, nil
}
