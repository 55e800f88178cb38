package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

// ConfigFile is the file in which a source declares its Apps.
const ConfigFile = "trimtab.yaml"

const (
	apiGroup   = "trimtab.dev"
	apiVersion = apiGroup + "/v1alpha1"
)

// Apps returns the Apps that the trimtab.yaml in dir declares. Where there is
// no such file, dir is one App with the given name.
//
// An error means that the list is not known. A fault in one App's spec is that
// App's Err, and leaves the others alone.
func Apps(files Files, dir, name string) ([]App, error) {
	r := newReader(files)
	dir = path.Clean(dir)
	if _, _, err := r.resolve(dir); errors.Is(err, fs.ErrNotExist) || path.IsAbs(dir) {
		return nil, fmt.Errorf("the path %s is not in the source; correct --path (if it is gone on purpose, trimtab teardown deletes its Apps)", dir)
	} else if err != nil {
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
	r := newReader(files)
	documents, err := manifest.Decode(file, content)
	if err != nil {
		return nil, err
	}

	var apps []App
	positions := map[string]string{}
	for _, document := range documents {
		position := fmt.Sprintf("%s:%d", file, document.Line)
		declared, err := r.declare(dir, document.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", position, err)
		}
		for _, app := range declared {
			if first, taken := positions[app.Name]; taken {
				return nil, fmt.Errorf("%s: the App %s (%s) has the name of one at %s; rename or exclude one", position, app.Name, app.Spec.Path, first)
			}
			positions[app.Name] = position
			app.Position = position
			app.bare = document.Bare
			if app.Err != nil {
				app.Err = fmt.Errorf("%s: App %s: %w", position, app.Name, app.Err)
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

// declared is a document of trimtab.yaml.
type declared[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec Spec `json:"spec"`
}

func (r *reader) declare(dir string, document any) ([]App, error) {
	fields, _ := document.(map[string]any)
	u := unstructured.Unstructured{Object: fields}
	switch {
	case u.GetAPIVersion() != apiVersion:
		return nil, fmt.Errorf("apiVersion is %q, but must be %s", u.GetAPIVersion(), apiVersion)
	case u.GetKind() != "App" && u.GetKind() != "AppSet" && u.GetKind() != "Pool":
		return nil, fmt.Errorf("kind is %q, but must be App, AppSet or Pool", u.GetKind())
	}
	if err := naming.Check(u.GetName()); err != nil {
		return nil, fmt.Errorf("metadata.name: %w", err)
	}
	if u.GetKind() == "Pool" {
		return nil, nil
	}
	if u.GetKind() == "AppSet" {
		var set declared[AppSetSpec]
		if err := decodeStrictly(fields, &set); err != nil {
			return nil, fmt.Errorf("AppSet %s: %w", u.GetName(), err)
		}
		return r.expand(dir, u.GetName(), set.Spec)
	}

	app := App{Name: u.GetName()}
	app.Spec, app.Err = decodeApp(dir, fields)
	return []App{app}, nil
}

// decodeApp returns the spec of an App, with its paths relative to the source.
// With an error, that is as much of it as could be read.
func decodeApp(dir string, fields map[string]any) (AppSpec, error) {
	var document declared[AppSpec]
	err := decodeStrictly(fields, &document)
	spec := document.Spec
	written := spec.Path
	spec.rootPath(dir)
	spec.rootChanges(dir)
	if err != nil {
		return spec, err
	}
	pathField := field.NewPath("spec", "path")
	errs := validateFolder(dir, written, pathField)
	if written == "" && !spec.Helm.namesChart() {
		errs = field.ErrorList{invalid.Subject(pathField, "is missing; give the App's folder, or . for this one")}
	}
	return spec, invalid.Join(append(errs, spec.validate()...))
}

// rootPath makes Path, which is written relative to dir, relative to the source.
func (s *AppSpec) rootPath(dir string) {
	if s.Helm != nil {
		s.Helm.alone = s.Path == ""
	}
	s.Path = path.Join(dir, s.Path)
}
