package render

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// origin is where a document came from.
type origin struct {
	position string
	// dir is what the files that it names are relative to.
	dir string
	// exposed is true if secret values could have got into it.
	exposed bool
	// release is the key of the one whose template it is from, if any.
	release string
}

// draft is an object that patches and variables may still change.
type draft struct {
	object Object
	origin origin
	// generateName is set if the name follows from the content.
	generateName string
}

func (d draft) content() unstructured.Unstructured {
	var u unstructured.Unstructured
	_ = kubejson.Unmarshal(d.object.JSON, &u.Object) // newObject encoded it
	return u
}

// with returns the draft with other content.
func (d draft) with(u unstructured.Unstructured) (_ draft, err error) {
	if d.generateName != "" && u.GetName() == d.object.Name {
		u.SetName("")
		u.SetGenerateName(d.generateName)
	} else if u.GetName() == "" {
		d.generateName = u.GetGenerateName()
	}
	d.object, err = newObject(u)
	if err != nil {
		return d, fmt.Errorf("%s: %w", d.origin.position, err)
	}
	d.object.Position = d.origin.position
	return d, nil
}

// drafts are the objects of a build so far.
type drafts struct {
	// namespace is for those that name none.
	namespace string
	notes     *notes

	all []draft
	// written is their size, which is limited.
	written int
}

// document adds what one document holds to the output.
func (s *drafts) document(from origin, value any) error {
	position := from.position
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	switch {
	case !isMap && !isList:
		return fmt.Errorf("%s: the document is a single value, not an object; mend the file, or list it in %s", position, ignoreFile)
	case slices.ContainsFunc(list, looksLikeObject):
		return fmt.Errorf("%s: the document is a bare list of objects; separate them with ---, or put them in a kind: List", position)
	case !looksLikeObject(value):
		s.notes.notice("%s: skipped, as it has neither apiVersion nor kind", position)
		return nil
	}

	u := unstructured.Unstructured{Object: fields}
	items, hasItems := fields["items"]
	list, isList = items.([]any)
	if hasItems && strings.HasSuffix(u.GetKind(), "List") && (isList || items == nil) {
		return s.items(from, u, list)
	}
	return s.add(draft{origin: from}, u)
}

// add adds a draft with the given content.
func (s *drafts) add(d draft, u unstructured.Unstructured) error {
	d, err := d.with(u)
	if err != nil {
		return err
	}
	return s.keep(d)
}

func (s *drafts) keep(d draft) error {
	s.written += len(d.object.JSON)
	if s.written > limit.AppBytes {
		return fmt.Errorf("%s: %w", d.origin.position, errTooBig)
	}
	s.all = append(s.all, d)
	return nil
}

// redo empties the drafts, and returns them for a step that adds each again.
func (s *drafts) redo() []draft {
	taken := s.all
	s.all = nil
	s.written = 0
	return taken
}

func (s *drafts) items(from origin, list unstructured.Unstructured, items []any) error {
	for i, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			return fmt.Errorf("%s: item %d of the %s is not an object", from.position, i+1, list.GetKind())
		}
		if !looksLikeObject(item) {
			fields["apiVersion"] = list.GetAPIVersion()
			fields["kind"] = strings.TrimSuffix(list.GetKind(), "List")
		}
		if err := s.document(from, item); err != nil {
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
