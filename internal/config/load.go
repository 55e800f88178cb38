// Package config loads the operator's Configuration, from a file or a folder of them.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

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
