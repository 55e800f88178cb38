// Package config loads the operator's Configuration, from a file or a folder of them.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render"
)

// fileBytes bounds one file.
const fileBytes = 4 << 20

// Files are the contents of a Configuration's files, by name. With none, it is all defaults.
type Files map[string]string

// Read reads a file, or the YAML and JSON files of a folder.
func Read(path string) (Files, error) {
	names := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
				names = append(names, filepath.Join(path, name))
			}
		}
	}
	if names == nil {
		return nil, fmt.Errorf("the folder %s has no .yaml, .yml or .json file; put the Configuration in it, or name its file", path)
	}
	files := Files{}
	for _, name := range names {
		content, err := readFile(name)
		if err != nil {
			return nil, err
		}
		files[name] = string(content)
	}
	return files, nil
}

func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, fileBytes+1))
	if len(content) > fileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB; split it into a folder of files", name, fileBytes>>20)
	}
	return content, err
}

// Load decodes strictly, lets flags change the result, fills in the defaults
// and validates. Its error lists every problem, by file and field.
func (f Files) Load(flags func(*v1alpha1.Configuration) error) (*v1alpha1.Configuration, error) {
	m := merger{fields: map[string]any{}, origins: map[string]string{}}
	dir := "."
	for _, name := range slices.Sorted(maps.Keys(f)) {
		m.addFile(name, []byte(f[name]))
		dir = filepath.Dir(name)
	}
	var c v1alpha1.Configuration
	encoded, _ := json.Marshal(m.fields) // it was decoded as JSON is
	dir, err := filepath.Abs(dir)
	if err := errors.Join(err, json.Unmarshal(encoded, &c)); err != nil {
		return nil, err
	}
	c.Anchor(dir)
	// The file is judged as it is written, so that each problem has its place in it.
	if m.validate(clone(c)); m.problems == nil {
		if err := flags(&c); err != nil {
			return nil, err
		}
		m.origins = nil
		m.validate(&c)
	}
	switch len(m.problems) {
	case 0:
		return &c, nil
	case 1:
		return nil, errors.New(m.problems[0])
	}
	return nil, fmt.Errorf("the Configuration has %d problems:\n  %s", len(m.problems), strings.Join(m.problems, "\n  "))
}

func clone(c v1alpha1.Configuration) *v1alpha1.Configuration {
	var copied v1alpha1.Configuration
	encoded, _ := json.Marshal(c) // it was decoded from JSON
	_ = json.Unmarshal(encoded, &copied)
	return &copied
}

// merger joins the sources and clusters of several documents.
type merger struct {
	fields map[string]any
	// origins gives, for a top-level field or an item of a list, its file and its name there.
	origins  map[string]string
	problems []string
	// dropped holds the fields that had the wrong shape, and so look absent.
	dropped []string
}

func (m *merger) addFile(name string, content []byte) {
	documents, err := manifest.Decode(name, content)
	if err == nil && len(documents) == 0 {
		err = fmt.Errorf("%s: it is empty; remove it, or start it with apiVersion: %s and kind: %s", name, v1alpha1.APIVersion, v1alpha1.Kind)
	}
	if err != nil {
		m.problems = append(m.problems, err.Error())
	}
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		if fields["apiVersion"] != v1alpha1.APIVersion || fields["kind"] != v1alpha1.Kind {
			m.problems = append(m.problems, fmt.Sprintf("%s:%d: it must have apiVersion: %s and kind: %s", name, document.Line, v1alpha1.APIVersion, v1alpha1.Kind))
			continue
		}
		conform(fields, reflect.TypeFor[v1alpha1.Configuration](), "", func(field, text string) {
			m.problems, m.dropped = append(m.problems, name+": "+field+": "+text), append(m.dropped, name+": "+field)
		})
		m.add(name, fields)
	}
}

func (m *merger) add(file string, fields map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		before, set := m.fields[key]
		switch items, isList := fields[key].([]any); {
		case fields[key] == nil:
		case isList:
			all, _ := before.([]any)
			for i := range items {
				m.origins[fmt.Sprintf("%s[%d]", key, len(all)+i)] = fmt.Sprintf("%s: %s[%d]", file, key, i)
			}
			m.fields[key] = append(all, items...)
		case !set:
			m.fields[key], m.origins[key] = fields[key], file+": "+key
		case !reflect.DeepEqual(before, fields[key]):
			m.problems = append(m.problems, fmt.Sprintf("%s: %s: differs from %s; keep it in one file", file, key, m.origins[key]))
		}
	}
}

func (m *merger) validate(c *v1alpha1.Configuration) {
	c.Default()
	for _, problem := range append(c.Validate(), appProblems(c)...) {
		top, _, _ := strings.Cut(problem.Field, ".")
		field := cmp.Or(m.origins[top], top) + problem.Field[len(top):]
		if !slices.ContainsFunc(m.dropped, func(dropped string) bool { return strings.HasPrefix(field, dropped) }) {
			m.problems = append(m.problems, field+": "+problem.Text)
		}
	}
}

func appProblems(c *v1alpha1.Configuration) (problems []v1alpha1.Problem) {
	for i, source := range c.Sources {
		for j, app := range source.Apps {
			text := v1alpha1.Source{Apps: []json.RawMessage{app}}.AppsText()
			apps, err := render.Declare(nothing{}, source.Path, "", text)
			if pools, _ := render.DeclarePools(source.Path, "", text); len(pools) > 0 { // with the same error
				apps = append(apps, pools[0].App)
			}
			if err == nil && len(apps) > 0 {
				err = apps[0].Err
			}
			if err != nil {
				problems = append(problems, v1alpha1.Problem{Field: fmt.Sprintf("sources[%d].apps[%d]", i, j), Text: strings.TrimPrefix(err.Error(), ":1: ")})
			}
		}
	}
	return problems
}

// nothing is a source of empty folders, in which Apps can be declared.
type nothing struct{}

func (nothing) Open(string) (fs.File, error)          { return nil, fs.ErrNotExist }
func (nothing) ReadDir(string) ([]fs.DirEntry, error) { return nil, nil }
func (nothing) Digest(string) string                  { return "" }
func (nothing) Resolve(name string) (string, error)   { return name, nil }
