package config

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/render"
)

// appProblems judges the Apps that sources declare inline, as a trimtab.yaml would be.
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
