package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// dialect is a way of declaring Apps. It knows which files hold declarations
// and what their documents mean. The functions of this file do what is the same
// in every dialect: they parse the files, give each App its position, and
// refuse two Apps of one name.
//
// In each method, dir is the folder of the source that is being listed.
type dialect interface {
	// find reads the files that declare the Apps of dir. With none, dir is one App.
	// It must fail on what it cannot read, which would otherwise look like Apps that were removed.
	find(r *reader, dir string) ([]declarationFile, error)
	// isDeclarationFile reports whether find would return a file, if it existed.
	isDeclarationFile(dir, file string) bool
	// apps returns the Apps of one document, with their paths relative to the
	// source. An error means that their names are not known. Any other fault is an App's Err.
	apps(r *reader, dir string, document manifest.Document) ([]App, error)
	// pools returns the Pools of one file.
	pools(dir string, file declarationFile) ([]Pool, error)
}

var defaultDialect dialect = trimtabDialect{}

// declarationFile is YAML or JSON text that declares Apps. It need not be a file
// of the source: it may come from the Configuration, or be what an App renders to.
type declarationFile struct {
	// name is what errors and positions call it.
	name    string
	content []byte
}

func (f declarationFile) position(document manifest.Document) string {
	return fmt.Sprintf("%s:%d", f.name, document.Line)
}

// listApps returns the Apps that dir declares, or else dir as one App with the given name.
func listApps(d dialect, files Files, dir, name string) ([]App, error) {
	r := newReader(files)
	dir = path.Clean(dir)
	_, _, err := r.resolve(dir)
	if errors.Is(err, fs.ErrNotExist) || path.IsAbs(dir) {
		return nil, fmt.Errorf("the path %s is not in the source; correct --path (if it is gone on purpose, trimtab teardown deletes its Apps)", dir)
	}
	if err != nil {
		return nil, err
	}
	found, err := d.find(r, dir)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return []App{{Name: name, Spec: AppSpec{Path: dir}}}, nil
	}
	return declareApps(d, files, dir, found)
}

// declareApps returns the Apps of some declarations, in their order.
func declareApps(d dialect, files Files, dir string, declarations []declarationFile) ([]App, error) {
	r := newReader(files)
	var apps []App
	positions := map[string]string{}
	for _, file := range declarations {
		documents, err := manifest.Decode(file.name, file.content)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			position := file.position(document)
			declared, err := d.apps(r, dir, document)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", position, err)
			}
			for _, app := range declared {
				if first, taken := positions[app.Name]; taken {
					return nil, fmt.Errorf("%s: the App %s (%s) has the name of one at %s; rename or exclude one", position, app.Name, app.Spec.Path, first)
				}
				positions[app.Name] = position
				app.Position = position
				if app.Err != nil {
					app.Err = fmt.Errorf("%s: App %s: %w", position, app.Name, app.Err)
				}
				apps = append(apps, app)
			}
		}
	}
	return apps, nil
}

// listPools returns the Pools that dir declares. With an error, they may not be all.
func listPools(d dialect, files Files, dir string) ([]Pool, error) {
	dir = path.Clean(dir)
	found, err := d.find(newReader(files), dir)
	if err != nil {
		return nil, err
	}
	var pools []Pool
	for _, file := range found {
		declared, err := d.pools(dir, file)
		pools = append(pools, declared...)
		if err != nil {
			return pools, err
		}
	}
	return pools, nil
}
