package render

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
)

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
	d.Object, err = newObject(u)
	if err != nil {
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
	b.written += len(d.JSON)
	if b.written > limit.AppBytes {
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
			fields["apiVersion"] = list.GetAPIVersion()
			fields["kind"] = strings.TrimSuffix(list.GetKind(), "List")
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
		key = strings.Trim(key, "\ufeff\u200b\u00a0")
		if strings.EqualFold(key, "apiVersion") || strings.EqualFold(key, "kind") {
			return true
		}
	}
	return false
}
