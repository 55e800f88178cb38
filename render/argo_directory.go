package render

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/jsonnet"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// skipMark, anywhere in a file, has Argo CD pass over it.
const skipMark = "+argocd:skip-file-rendering"

// argoDirectory renders the manifests and the Jsonnet programs of the part's folder.
func (p partRenderer) argoDirectory(ctx context.Context, options recipe.DirectoryOptions) error {
	w := p.walker
	return w.reader.walk(w.root.name, func(inner, file string) (bool, error) {
		extension := path.Ext(inner)
		isLeftOut := options.Exclude != "" && recipe.Matches(options.Exclude, inner) || options.Include != "" && !recipe.Matches(options.Include, inner)
		switch {
		case file == "":
			return options.Recurse, ctx.Err()
		case isLeftOut, strings.HasPrefix(path.Base(inner), ".#"):
		case extension == ".jsonnet":
			return false, p.program(ctx, file, options)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, extension):
			return false, p.manifests(ctx, path.Join(w.root.name, inner))
		}
		return false, nil
	})
}

// manifests renders a file, unless it is of those that Argo CD takes for something else.
func (p partRenderer) manifests(ctx context.Context, name string) error {
	content, err := p.walker.reader.read(name)
	if err != nil {
		return err
	}
	text, err := manifest.Text(name, content)
	if err != nil || bytes.Contains(text, []byte(skipMark)) || !bytes.Contains(bytes.ToLower(text), []byte("apiversion")) {
		return err
	}
	return p.walker.file(ctx, name)
}

func (p partRenderer) program(ctx context.Context, name string, options recipe.DirectoryOptions) error {
	w := p.walker
	variables := func(given []recipe.JsonnetVariable) (filled []jsonnet.Variable) {
		for _, v := range given {
			filled = append(filled, jsonnet.Variable{Name: v.Name, Value: p.withEnv(ctx, v.Value), Code: v.Code})
		}
		return filled
	}
	program := jsonnet.Program{File: name, Libs: []string{w.root.name}, ExtVars: variables(options.Jsonnet.ExtVars), TLAs: variables(options.Jsonnet.TLAs)}
	for _, lib := range options.Jsonnet.Libs {
		program.Libs = append(program.Libs, path.Join(p.root, lib))
	}
	encoded, err := jsonnet.Evaluate(ctx, w.kustomizer.pool, programFiles{w.reader, p.root}, program)
	if err != nil {
		return w.notes.errorAt(name, err)
	}
	documents, err := manifest.DecodeGenerated("the output of "+name, encoded)
	for _, document := range documents {
		values, isList := document.Value.([]any)
		if !isList {
			values = []any{document.Value}
		}
		for _, value := range values {
			if err := w.drafts.document(origin{position: name, dir: path.Dir(name)}, value); err != nil {
				return err
			}
		}
	}
	return err
}

// programFiles serves a Jsonnet program the files of its own repository.
type programFiles struct {
	reader *reader
	root   string
}

func (f programFiles) Read(name string) ([]byte, error) {
	if f.reader.mountOf(name) != f.reader.mountOf(f.root) {
		return nil, fmt.Errorf("%s is outside its own repository", name)
	}
	content, err := f.reader.read(name)
	if err != nil {
		return nil, err
	}
	if isEncrypted(name, content) {
		return nil, fmt.Errorf("%s is encrypted with SOPS, and Jsonnet is given no such file", name)
	}
	return manifest.Text(name, content)
}
