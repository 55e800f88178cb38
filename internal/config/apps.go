package config

import (
	"encoding/json"
	"io/fs"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/render"
)

// validateApps judges the Apps that sources declare inline, as a trimtab.yaml would be.
func validateApps(c *v1alpha1.Configuration) (errs field.ErrorList) {
	for i, source := range c.Sources {
		path := field.NewPath("sources").Index(i).Child("apps")
		for j, document := range source.Apps {
			if err := checkDocument(source.Path, document); err != nil {
				// The path stands in for the position, which is line 1 of no file.
				errs = append(errs, invalid.At(path.Index(j), "%s", strings.TrimPrefix(err.Error(), ":1: ")))
			}
		}
	}
	return errs
}

// checkDocument says what is wrong with one App, AppSet or Pool.
func checkDocument(dir string, document json.RawMessage) error {
	text := v1alpha1.Source{Apps: []json.RawMessage{document}}.AppsText()
	apps, err := render.Declare(emptyFiles{}, dir, "", text)
	if err != nil {
		return err
	}
	if len(apps) > 0 {
		return apps[0].Err
	}
	pools, err := render.DeclarePools(dir, "", text)
	if len(pools) > 0 {
		return pools[0].App.Err
	}
	return err
}

// emptyFiles is a source of empty folders, in which Apps can be declared.
type emptyFiles struct{}

func (emptyFiles) Open(string) (fs.File, error)          { return nil, fs.ErrNotExist }
func (emptyFiles) ReadDir(string) ([]fs.DirEntry, error) { return nil, nil }
func (emptyFiles) Digest(string) string                  { return "" }
func (emptyFiles) Resolve(name string) (string, error)   { return name, nil }
