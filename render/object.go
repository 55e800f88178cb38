package render

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/limit"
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
}

// document adds what one document holds to the output.
func (b *build) document(position string, value any) error {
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
		return b.items(position, u, list)
	}
	object, err := newObject(u)
	if err != nil {
		return fmt.Errorf("%s: %w", position, err)
	}
	if b.written += len(object.JSON); b.written > limit.AppBytes {
		return fmt.Errorf("%s: %w", position, errTooBig)
	}
	object.Position = position
	b.output.Objects = append(b.output.Objects, object)
	if deploysMore(object.GroupKind()) {
		b.notice("%s: %s %s is only applied; another controller will do the deploying that it asks for", position, object.Kind, object.Name)
	}
	return nil
}

func (b *build) items(position string, list unstructured.Unstructured, items []any) error {
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return fmt.Errorf("%s: item %d of the %s is not an object", position, i+1, list.GetKind())
		}
		if !looksLikeObject(item) {
			fields["apiVersion"], fields["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
		if err := b.document(position, item); err != nil {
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
	case gvk.Group == apiGroup:
		return Object{}, fmt.Errorf("a %s %s is not a cluster object; Apps and AppSets belong in a file called %s", apiGroup, gvk.Kind, ConfigFile)
	case encrypted:
		return Object{}, fmt.Errorf("the %s is encrypted with SOPS, which trimtab cannot decrypt", gvk.Kind)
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
