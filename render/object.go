package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/service"
)

// Object is one rendered Kubernetes object.
type Object struct {
	schema.GroupVersionKind
	// Namespace is as written, and so may be empty.
	Namespace, Name string
	// Position is the file and line that it came from.
	Position string
	// JSON is the whole object. It may hold the values of a Secret.
	JSON []byte
	// Sensitive is true if it holds any of the Output's Secrets.
	Sensitive bool
}

// origin is where a document came from.
type origin struct {
	position string
	// dir is what the files that it names are relative to.
	dir  string
	bare []manifest.Field
	// exposed is true if secret values could have got into it.
	exposed bool
}

// draft is an object that patches and variables may still change.
type draft struct {
	Object
	origin
	// generateName is set if the name follows from the content.
	generateName string
}

func (d draft) content() unstructured.Unstructured {
	var u unstructured.Unstructured
	_ = kubejson.Unmarshal(d.JSON, &u.Object) // newObject encoded it
	return u
}

// with returns the draft with other content.
func (d draft) with(u unstructured.Unstructured) (_ draft, err error) {
	if d.generateName != "" && u.GetName() == d.Name {
		u.SetName("")
		u.SetGenerateName(d.generateName)
	} else if u.GetName() == "" {
		d.generateName = u.GetGenerateName()
	}
	if d.Object, err = newObject(u); err != nil {
		return d, fmt.Errorf("%s: %w", d.position, err)
	}
	d.Position = d.position
	return d, nil
}

// document adds what one document holds to the output.
func (b *build) document(from origin, value any) error {
	position := from.position
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	switch {
	case !isMap && !isList:
		return fmt.Errorf("%s: the document is a single value, not an object; mend the file, or list it in %s", position, ignoreFile)
	case slices.ContainsFunc(list, looksLikeObject):
		return fmt.Errorf("%s: the document is a bare list of objects; separate them with ---, or put them in a kind: List", position)
	case !looksLikeObject(value):
		b.notice("%s: skipped, as it has neither apiVersion nor kind", position)
		return nil
	}

	u := unstructured.Unstructured{Object: fields}
	items, hasItems := fields["items"]
	if list, isList := items.([]any); hasItems && strings.HasSuffix(u.GetKind(), "List") && (isList || items == nil) {
		return b.items(from, u, list)
	}
	return b.add(draft{origin: from}, u)
}

// add adds a draft with the given content.
func (b *build) add(d draft, u unstructured.Unstructured) error {
	d, err := d.with(u)
	if err != nil {
		return err
	}
	return b.keep(d)
}

func (b *build) keep(d draft) error {
	if b.written += len(d.JSON); b.written > limit.AppBytes {
		return fmt.Errorf("%s: %w", d.position, errTooBig)
	}
	b.drafts = append(b.drafts, d)
	return nil
}

// redo empties the drafts, and returns them for a step that adds each again.
func (b *build) redo() (drafts []draft) {
	drafts, b.drafts, b.written = b.drafts, nil, 0
	return drafts
}

func (b *build) items(from origin, list unstructured.Unstructured, items []any) error {
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return fmt.Errorf("%s: item %d of the %s is not an object", from.position, i+1, list.GetKind())
		}
		if !looksLikeObject(item) {
			fields["apiVersion"], fields["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
		if err := b.document(from, item); err != nil {
			return err
		}
	}
	return nil
}

// looksLikeObject takes "Kind" for "kind" too: a typo must be an error, since
// a skipped object would be pruned.
func looksLikeObject(value any) bool {
	fields, _ := value.(map[string]any)
	for key := range fields {
		if key = strings.Trim(key, "\ufeff\u200b\u00a0"); strings.EqualFold(key, "apiVersion") || strings.EqualFold(key, "kind") {
			return true
		}
	}
	return false
}

func deploysMore(kind schema.GroupKind) bool {
	return slices.Contains([]string{
		"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io",
		"Application.argoproj.io", "ApplicationSet.argoproj.io",
	}, kind.String())
}

func newObject(u unstructured.Unstructured) (Object, error) {
	gvk := u.GroupVersionKind()
	_, encrypted, _ := unstructured.NestedFieldNoCopy(u.Object, "sops", "mac")
	switch {
	case u.GetKind() == "":
		return Object{}, errors.New("the object has no kind; check the spelling of the key")
	case gvk.Version == "":
		return Object{}, fmt.Errorf("the %s has no apiVersion such as apps/v1; check the spelling of the key", u.GetKind())
	case gvk.Group == apiGroup && gvk.Kind != service.Kind:
		return Object{}, fmt.Errorf("a %s %s is not a cluster object or a %s; Apps, AppSets and Pools belong in a file called %s", apiGroup, gvk.Kind, service.Kind, ConfigFile)
	case encrypted:
		return Object{}, fmt.Errorf("the %s has SOPS metadata, but is not a file as sops writes it; encrypt it again", gvk.Kind)
	}
	if err := checkMetadata(u.Object); err != nil {
		return Object{}, fmt.Errorf("%s: %w", gvk.Kind, err)
	}
	if u.GetName() == "" {
		if u.GetGenerateName() == "" {
			return Object{}, fmt.Errorf("the %s has no metadata.name", gvk.Kind)
		}
		u.SetName(generatedName(u))
		u.SetGenerateName("")
	}
	encoded, err := json.Marshal(u.Object)
	if bytes.Contains(encoded, []byte(`":"ENC[AES256_GCM,data:`)) {
		return Object{}, fmt.Errorf("the %s has a value that SOPS encrypted, but not the metadata to decrypt it; restore the whole file", gvk.Kind)
	}
	return Object{GroupVersionKind: gvk, Namespace: u.GetNamespace(), Name: u.GetName(), JSON: encoded}, err
}

// checkMetadata refuses what unstructured's getters would read as absent.
func checkMetadata(object map[string]any) error {
	notText := func(value any) bool { _, ok := value.(string); return !ok && value != nil }
	metadata, _ := object["metadata"].(map[string]any)
	for _, field := range []string{"name", "generateName", "namespace"} {
		if notText(metadata[field]) {
			return fmt.Errorf("metadata.%s is not text; quote it", field)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, ok := metadata[field].(map[string]any)
		if !ok && metadata[field] != nil {
			return fmt.Errorf("metadata.%s is not a mapping", field)
		}
		var unquoted []string
		for key, value := range entries {
			if value == nil {
				entries[key] = ""
			} else if notText(value) {
				unquoted = append(unquoted, key)
			}
		}
		if len(unquoted) > 0 {
			return fmt.Errorf("the value of %s in metadata.%s is not text; quote it", slices.Min(unquoted), field)
		}
	}
	return nil
}

// generatedName gives an object with generateName a name that follows from its
// content, so that it is created once for each version of it.
func generatedName(u unstructured.Unstructured) string {
	var content []byte
	if u.GetKind() != "Secret" { // whose values must not be guessable from its name
		content, _ = json.Marshal(u.Object) // newObject reports the error
	}
	prefix := u.GetGenerateName()
	sum := sha256.Sum256(append(content, prefix...))
	return fmt.Sprintf("%.55s%x", prefix, sum[:4])
}
