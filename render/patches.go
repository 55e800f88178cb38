package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
)

// edits are an App's patches and images, as a kustomization has them.
type edits struct {
	Resources []string `json:"resources"`
	Patches   []Patch  `json:"patches"`
	Images    []Image  `json:"images"`
	// origin is what they pass on to the objects.
	origin
}

// patchServices applies the patches of ServiceDefinitions, before those are expanded.
func (b *build) patchServices(ctx context.Context) error { return b.patch(ctx, true, nil) }

// patchObjects applies the others, and the images.
func (b *build) patchObjects(ctx context.Context) error {
	return b.patch(ctx, false, b.app.Spec.Images)
}

func (b *build) patch(ctx context.Context, ofServices bool, images []Image) error {
	e := edits{Resources: []string{"objects.yaml"}, Images: images}
	for i, patch := range b.app.Spec.Patches {
		loaded, from, isOfService, err := b.loadPatch(ctx, patch)
		if err != nil {
			return fmt.Errorf("the App's patches[%d]: %w", i, err)
		}
		if isOfService == ofServices {
			e.Patches = append(e.Patches, loaded)
			e.bare = append(e.bare, from.bare...)
			e.exposed = e.exposed || from.exposed
		}
	}
	if len(e.Patches)+len(e.Images) == 0 || len(b.drafts) == 0 {
		return nil
	}
	return b.edit(ctx, e)
}

func (b *build) patchFiles() map[string]bool {
	files := map[string]bool{}
	for _, patch := range b.app.Spec.Patches {
		if name, _, err := b.follow(b.dir, patch.Path); err == nil { // loadPatch reports it
			files[name] = true
		}
	}
	return files
}

// loadPatch returns a patch with its text inline.
func (b *build) loadPatch(ctx context.Context, patch Patch) (_ Patch, from origin, isOfService bool, err error) {
	name := "patch"
	dir := b.dir
	text := []byte(patch.Patch)
	if patch.Path != "" {
		name, _, err = b.follow(b.dir, patch.Path)
		if err == nil {
			dir = path.Dir(name)
			text, from.exposed, err = b.text(ctx, name)
		}
		if err != nil {
			return patch, from, false, err
		}
	}
	documents, err := manifest.Decode(name, text)
	isOfService = patch.Target != nil && patch.Target.Kind == service.Kind
	for _, document := range documents {
		from.bare = append(from.bare, document.Bare...)
		isOfService = anchor(document.Value, dir) || isOfService
		if fields, ok := document.Value.(map[string]any); ok && patch.Target == nil {
			u := unstructured.Unstructured{Object: fields}
			u.SetNamespace(cmp.Or(u.GetNamespace(), b.namespace()))
		}
	}
	return Patch{Patch: string(encode(documents)), Target: patch.Target}, from, isOfService, err
}

func encode(documents []manifest.Document) []byte {
	encoded := make([][]byte, len(documents))
	for i, document := range documents {
		encoded[i], _ = json.Marshal(document.Value) // it was decoded as JSON is
	}
	return manifest.Join(encoded...)
}

type identity struct{ kind, namespace, name string }

func identify(u unstructured.Unstructured) identity {
	return identity{u.GroupVersionKind().GroupKind().String(), u.GetNamespace(), u.GetName()}
}

func (b *build) edit(ctx context.Context, e edits) error {
	const position = "the App's patches and images"
	var objects [][]byte
	var quotable redact.Values
	before := map[identity]draft{}
	for _, d := range b.redo() {
		// Patches see each object in the namespace that it will go to.
		u := d.content()
		u.SetNamespace(cmp.Or(d.Namespace, b.namespace()))
		id := identify(u)
		// kustomize would drop one that is marked as local, and refuse a second of one name.
		if _, twice := before[id]; twice || marker.Skip(&u) != "" {
			b.drafts = append(b.drafts, d)
			continue
		}
		quotable.AddObject(u.Object)
		encoded, _ := json.Marshal(u.Object) // it was decoded from JSON
		objects = append(objects, encoded)
		before[id] = d
	}
	kustomization, err := json.Marshal(e)
	if err == nil {
		objects, err = kustomize.Build(ctx, b.pool, generatedFiles{"kustomization.yaml": manifest.Join(kustomization), "objects.yaml": manifest.Join(objects...)}, ".")
	}
	if err != nil {
		return b.blame(position, explained{quotable.Clean(shorten(err.Error())), err})
	}
	for _, encoded := range objects {
		var u unstructured.Unstructured
		err := kubejson.Unmarshal(encoded, &u.Object)
		d, known := before[identify(u)]
		if known && d.Namespace == "" {
			u.SetNamespace("")
		}
		d.position = cmp.Or(d.position, position)
		d.dir = cmp.Or(d.dir, b.dir)
		d.bare = slices.Concat(d.bare, e.bare)
		d.exposed = d.exposed || e.exposed || !known
		if err := errors.Join(err, b.add(d, u)); err != nil {
			return err
		}
	}
	return nil
}

// generatedFiles is a kustomization in one folder.
type generatedFiles map[string][]byte

func (g generatedFiles) Resolve(name string) (string, bool, error) {
	if _, found := g[name]; !found && name != "." {
		return "", false, fs.ErrNotExist
	}
	return name, name == ".", nil
}

func (g generatedFiles) Read(name string) ([]byte, error) { return g[name], nil }
