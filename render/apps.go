package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// Apps returns the Apps that the trimtab.yaml in dir declares. Where there is
// no such file, dir is one App with the given name.
//
// An error means that the list is not known. A fault in one App's spec is that
// App's Err, and leaves the others alone.
func Apps(files Files, dir, name string) ([]App, error) {
	r := newReader(files)
	dir = path.Clean(dir)
	_, _, err := r.resolve(dir)
	if errors.Is(err, fs.ErrNotExist) || path.IsAbs(dir) {
		return nil, fmt.Errorf("the path %s is not in the source; correct --path (if it is gone on purpose, trimtab teardown deletes its Apps)", dir)
	}
	if err != nil {
		return nil, err
	}
	file := path.Join(dir, ConfigFile)
	content, err := r.read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return []App{{Name: name, Spec: AppSpec{Path: dir}}}, nil
	}
	if err != nil {
		return nil, err
	}
	return Declare(files, dir, file, content)
}

// Declare is Apps for the text of a trimtab.yaml that is not in dir. Errors and
// positions call it file.
func Declare(files Files, dir, file string, content []byte) ([]App, error) {
	documents, err := manifest.Decode(file, content)
	if err != nil {
		return nil, err
	}
	r := newReader(files)
	var apps []App
	positions := map[string]string{}
	for _, document := range documents {
		position := positionOf(file, document)
		declared, err := appsIn(r, dir, document)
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
	return apps, nil
}

func positionOf(file string, document manifest.Document) string {
	return fmt.Sprintf("%s:%d", file, document.Line)
}

// Pools returns the Pools that the trimtab.yaml in dir declares. With an error, they may not be all.
func Pools(files Files, dir string) ([]Pool, error) {
	file := path.Join(dir, ConfigFile)
	content, err := newReader(files).read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return DeclarePools(path.Clean(dir), file, content)
}

// IsDeclarationFile reports whether Apps would read the Apps of dir from file, if
// it existed. Both are relative to the source. With the Position of an earlier
// App, it tells a folder that has lost its declarations from one that never had any.
func IsDeclarationFile(dir, file string) bool {
	return file == path.Join(dir, ConfigFile)
}
