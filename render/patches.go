package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// edits are an App's patches and images, as a kustomization has them.
type edits struct {
	Resources []string `json:"resources"`
	Patches   []Patch  `json:"patches"`
	Images    []Image  `json:"images"`
	// origin is what they pass on to the objects.
	origin origin
}

// patcher applies an App's patches and images to the drafts.
type patcher struct {
	patches []Patch
	images  []Image
	// dir is the App's folder, and namespace is for the objects that name none.
	dir, namespace string

	pool      *worker.Pool
	reader    *reader
	decrypter *decrypter
	variables *variables
	drafts    *drafts
	notes     *notes
}

// patchServices applies the patches of ServiceDefinitions, before those are expanded.
func (p *patcher) patchServices(ctx context.Context) error { return p.patch(ctx, true, nil) }

// patchObjects applies the others, and the images.
func (p *patcher) patchObjects(ctx context.Context) error {
	return p.patch(ctx, false, p.images)
}

// postRender applies one of a HelmRelease's postRenderers.
func (p *patcher) postRender(ctx context.Context, edits recipe.Edits) error {
	p.patches, p.images = nil, nil
	encoded, _ := json.Marshal(edits.Patches) // they are kustomize's, and have the same fields
	_ = json.Unmarshal(encoded, &p.patches)
	for _, image := range edits.Images {
		p.images = append(p.images, Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	return p.patchObjects(ctx)
}

func (p *patcher) patch(ctx context.Context, ofServices bool, images []Image) error {
	e := edits{Resources: []string{"objects.yaml"}, Images: images}
	for i, patch := range p.patches {
		loaded, from, isOfService, err := p.loadPatch(ctx, patch)
		if err != nil {
			return fmt.Errorf("the App's patches[%d]: %w", i, err)
		}
		if isOfService == ofServices {
			e.Patches = append(e.Patches, loaded)
			e.origin.exposed = e.origin.exposed || from.exposed
		}
	}
	if len(e.Patches)+len(e.Images) == 0 || len(p.drafts.all) == 0 {
		return nil
	}
	return p.edit(ctx, e)
}

// loadPatch returns a patch with its text inline.
func (p *patcher) loadPatch(ctx context.Context, patch Patch) (_ Patch, from origin, isOfService bool, err error) {
	name := "patch"
	dir := p.dir
	text := []byte(patch.Patch)
	if patch.Path != "" {
		name, _, err = p.reader.follow(p.dir, patch.Path)
		if err == nil {
			dir = path.Dir(name)
			text, from.exposed, err = p.decrypter.text(ctx, name)
		}
		if err != nil {
			return patch, from, false, err
		}
	}
	documents, err := manifest.Decode(name, text)
	isOfService = patch.Target != nil && patch.Target.Kind == service.Kind
	for _, document := range documents {
		p.variables.markTyped(document)
		isOfService = anchor(document.Value, dir) || isOfService
		if fields, ok := document.Value.(map[string]any); ok && patch.Target == nil {
			u := unstructured.Unstructured{Object: fields}
			u.SetNamespace(cmp.Or(u.GetNamespace(), p.namespace))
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

func (p *patcher) edit(ctx context.Context, e edits) error {
	const position = "the App's patches and images"
	var objects [][]byte
	var quotable redact.Values
	before := map[identity]draft{}
	for _, d := range p.drafts.redo() {
		// Patches see each object in the namespace that it will go to.
		u := d.content()
		u.SetNamespace(cmp.Or(d.object.Namespace, p.namespace))
		id := identify(u)
		// kustomize would drop one that is marked as local, and refuse a second of one name.
		if _, twice := before[id]; twice || marker.Skip(&u) != "" {
			p.drafts.all = append(p.drafts.all, d)
			continue
		}
		quotable.AddObject(u.Object)
		encoded, _ := json.Marshal(u.Object) // it was decoded from JSON
		objects = append(objects, encoded)
		before[id] = d
	}
	kustomization, err := json.Marshal(e)
	if err == nil {
		objects, err = kustomize.Build(ctx, p.pool, generatedFiles{"kustomization.yaml": manifest.Join(kustomization), "objects.yaml": manifest.Join(objects...)}, kustomize.Root{Dir: "."})
	}
	if err != nil {
		return p.notes.errorAt(position, displayError{quotable.Clean(shorten(err.Error())), err})
	}
	for _, encoded := range objects {
		var u unstructured.Unstructured
		err := kubejson.Unmarshal(encoded, &u.Object)
		d, known := before[identify(u)]
		if known && d.object.Namespace == "" {
			u.SetNamespace("")
		}
		d.origin.position = cmp.Or(d.origin.position, position)
		d.origin.dir = cmp.Or(d.origin.dir, p.dir)
		d.origin.exposed = d.origin.exposed || e.origin.exposed || !known
		if err := errors.Join(err, p.drafts.add(d, u)); err != nil {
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
