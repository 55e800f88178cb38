package render

import (
	"context"
	"encoding/json"
	"path"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// components passes over the folders of the App's components, which are no resources of its path.
func (w *walker) components() (passedOver ignoreList) {
	for _, component := range w.app.Spec.Components {
		if name, _, err := w.reader.follow(w.root.dir(), component); err == nil { // kustomize reports it
			passedOver = append(passedOver, gitignore.ParsePattern("/"+name+"/", nil))
		}
	}
	return passedOver
}

// kustomization renders one that the walk has found. The App's own takes its components, so that those can add to its generators.
func (w *walker) kustomization(ctx context.Context, file string) error {
	k := w.kustomizer.newFiles(path.Dir(file))
	if components := w.app.Spec.Components; components != nil && w.app.Spec.Helm == nil && k.origin.dir == w.root.name {
		w.tookComponents = true
		k.edit = func(spec *types.Kustomization) { spec.Components = append(spec.Components, components...) }
	}
	return w.kustomizer.run(ctx, k, file)
}

// addComponents lays the App's components over whatever else its path has given.
func (w *walker) addComponents(ctx context.Context) error {
	if w.tookComponents || len(w.app.Spec.Components) == 0 {
		return nil
	}
	var spec types.Kustomization
	for _, component := range w.app.Spec.Components {
		if _, _, err := w.reader.follow(w.root.dir(), component); err != nil {
			return w.notes.errorAt("the App's components", err)
		}
		spec.Components = append(spec.Components, path.Join("..", component))
	}
	k := w.kustomizer.newFiles(path.Join(w.root.dir(), ".trimtab-components"))
	k.generate(spec)
	var objects [][]byte
	for _, d := range w.drafts.redo() {
		objects = append(objects, d.object.JSON)
		k.origin.exposed = k.origin.exposed || d.origin.exposed
		k.secrets.quotable.AddObject(d.content().Object)
		declared := declaration{namespace: d.object.Namespace, name: d.object.Name, position: d.origin.position, release: d.origin.release}
		k.positions[d.object.Kind] = append(k.positions[d.object.Kind], declared)
	}
	k.given = manifest.Join(objects...)
	return w.kustomizer.run(ctx, k, "the App's components")
}

// generate gives the folder a kustomization that is not in the source.
func (k *kustomizeFiles) generate(spec types.Kustomization) {
	spec.FixKustomization()
	encoded, _ := json.Marshal(spec) // it is all text
	k.virtual[path.Join(k.origin.dir, kustomizationFiles[0])] = manifest.Join(encoded)
}
