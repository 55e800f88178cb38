// Package kustomize runs kustomize builds in workers, and reads its notation
// for remote bases.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Files is what a build may read. Names are slash-separated and relative to
// the source, and start with "../" where a build reaches outside it.
//
// An error that wraps fs.ErrNotExist goes to kustomize. Any other ends the
// build, because kustomize would swallow it.
type Files interface {
	// Resolve follows links, and reports whether name is a folder.
	Resolve(name string) (resolved string, isDir bool, err error)
	Read(name string) ([]byte, error)
}

// mountPoint is where kustomize sees the source. At "/" a path with too many
// ".." would silently land inside the source.
const mountPoint = "/.trimtab-source"

var task = worker.Define("kustomize", build)

// Root is the kustomization that is built.
type Root struct {
	Dir string
	// Unrestricted lets a kustomization name files outside its own folder.
	Unrestricted bool
}

// Build returns the objects of a kustomization, as JSON.
func Build(ctx context.Context, pool *worker.Pool, files Files, root Root) ([][]byte, error) {
	return task.Run(ctx, pool, root, func(q worker.Question) (a worker.Answer, err error) {
		if q.Verb == "read" {
			a.Content, err = files.Read(q.Args[0])
		} else {
			a.Text, a.IsDir, err = files.Resolve(q.Args[0])
		}
		a.Missing = errors.Is(err, fs.ErrNotExist)
		if a.Missing {
			return a, nil
		}
		return a, err
	})
}

func build(root Root, ask worker.Ask) ([][]byte, error) {
	// A kustomization's own schema is global, and would leak into the next build.
	defer func(version string) {
		if openapi.GetSchemaVersion() != version {
			openapi.ResetOpenAPI()
		}
	}(openapi.GetSchemaVersion())
	options := krusty.MakeDefaultOptions()
	if root.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	resources, err := krusty.MakeKustomizer(options).Run(parentFiles{ask: ask}, path.Join(mountPoint, root.Dir))
	if err != nil {
		return nil, errors.New(strings.NewReplacer(mountPoint+"/", "", mountPoint, ".").Replace(err.Error()))
	}
	var objects [][]byte
	for _, resource := range resources.Resources() {
		object, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// parentFiles is the file system of a build. A build with no plug-ins and no
// remote bases calls only these methods; any other ends the worker.
type parentFiles struct {
	filesys.FileSystem
	ask worker.Ask
}

func (p parentFiles) about(verb, name string) (worker.Answer, error) {
	relative, err := filepath.Rel(mountPoint, name)
	if err != nil {
		relative = "../"
	}
	a := p.ask(verb, relative)
	if a.Missing {
		return a, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return a, nil
}

func (p parentFiles) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	a, err := p.about("resolve", name)
	resolved := path.Join(mountPoint, a.Text)
	if err != nil || a.IsDir {
		return filesys.ConfirmedDir(resolved), "", err
	}
	return filesys.ConfirmedDir(path.Dir(resolved)), path.Base(resolved), nil
}

func (p parentFiles) ReadFile(name string) ([]byte, error) {
	a, err := p.about("read", name)
	return a.Content, err
}

func (parentFiles) RemoveAll(string) error { return nil }
