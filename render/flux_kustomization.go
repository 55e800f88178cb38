package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

const sourceIgnoreFile = ".sourceignore"

// notInArtifacts has the YAML files that Flux leaves out of a repository by default.
const notInArtifacts = `
.github/
.circleci/
.travis.yml
.gitlab-ci.yml
appveyor.yml
.drone.yml
cloudbuild.yaml
codeship-services.yml
codeship-steps.yml
.goreleaser.yml
.sops.yaml
.flux.yaml
`

// fluxKustomization builds the part's folder as Flux does, which writes a kustomization for one that has none.
func (p partRenderer) fluxKustomization(ctx context.Context) error {
	w := p.walker
	if !w.root.isDir {
		return fmt.Errorf("the path %s is a file, but must be a folder", w.root.name)
	}
	k := p.edited(*p.part.Kustomization)
	file := kustomizationIn(w.reader, w.root.name)
	if file != "" {
		edit := k.edit
		k.edit = func(spec *types.Kustomization) {
			// So Flux keeps one with no resources from being empty. It marks the objects of components and generators too.
			if len(spec.Resources) == 0 {
				spec.BuildMetadata = []string{types.OriginAnnotations}
			}
			edit(spec)
		}
		return w.kustomizer.run(ctx, k, file)
	}
	resources, err := p.scan()
	if err != nil {
		return err
	}
	spec := types.Kustomization{Resources: resources}
	if resources == nil {
		spec.Namespace = "_placeholder" // as Flux does, for the same reason
	}
	k.generate(spec)
	return w.kustomizer.run(ctx, k, w.root.name)
}

// scan lists the YAML files below the part's folder, and the folders that have a kustomization of their own.
func (p partRenderer) scan() (resources []string, err error) {
	r, start := p.walker.reader, p.walker.root.name
	ignored := &fluxIgnores{reader: r, root: p.root, given: p.part.From.Ignore, byFolder: map[string]ignoreList{}}
	err = r.walk(start, func(inner, file string) (bool, error) {
		name := path.Join(start, inner)
		isIgnored, err := ignored.matches(name, file == "")
		isResource := path.Ext(name) == ".yaml" || path.Ext(name) == ".yml"
		// Unlike git, Flux lets a pattern take back a file whose folder is left out.
		if err == nil && file == "" && (!isIgnored || ignored.hasExceptions) {
			own := kustomizationIn(r, name)
			if own == "" {
				return true, nil
			}
			isResource = true
			isIgnored, err = ignored.matches(own, false)
			if isIgnored {
				return true, err
			}
		}
		if isResource && !isIgnored {
			resources = append(resources, "./"+inner)
		}
		return false, err
	})
	return resources, err
}

// fluxIgnores tells the files that Flux would not see, and those that trimtab is told to pass over.
type fluxIgnores struct {
	reader *reader
	// root is the folder of the source, and given the patterns of its declaration, if it has any.
	root     string
	given    *string
	byFolder map[string]ignoreList
	// hasExceptions is true once a pattern of Flux's has been read that starts with !.
	hasExceptions bool
}

func (f *fluxIgnores) noteExceptions(patterns string) {
	f.hasExceptions = f.hasExceptions || strings.Contains("\n"+patterns, "\n!")
}

func (f *fluxIgnores) matches(name string, isDir bool) (bool, error) {
	list, err := f.in(path.Dir(name))
	if f.given != nil {
		list = list.with(f.root, *f.given)
		f.noteExceptions(*f.given)
	}
	return list.has(name, isDir) || strings.HasPrefix(path.Base(name), ".#"), err
}

// in returns the patterns of the files that are in force in a folder.
func (f *fluxIgnores) in(dir string) (list ignoreList, err error) {
	if list, known := f.byFolder[dir]; known {
		return list, nil
	}
	if dir != f.root && dir != "." {
		list, err = f.in(path.Dir(dir))
	} else if f.given == nil {
		list = list.with(f.root, notInArtifacts)
	}
	for _, base := range []string{sourceIgnoreFile, ignoreFile} {
		name := path.Join(dir, base)
		content, readErr := f.reader.read(name)
		if errors.Is(readErr, fs.ErrNotExist) {
			continue
		}
		content, textErr := manifest.Text(name, content)
		err = errors.Join(err, readErr, textErr)
		list = list.with(dir, string(content))
		if base == sourceIgnoreFile {
			f.noteExceptions(string(content))
		}
	}
	f.byFolder[dir] = list
	return list, err
}
