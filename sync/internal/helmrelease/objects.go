package helmrelease

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// object is one that helm has applied. Its key has a namespace, whether or not its kind does.
type object struct {
	key     inventory.Key
	content map[string]any
}

func objectsIn(manifests, namespace string) (objects []object, err error) {
	documents, err := manifest.DecodeGenerated("the manifest", []byte(manifests))
	if err != nil {
		return nil, errors.New("its manifest is not YAML") // the cause may quote a secret value
	}
	var add func(value any)
	add = func(value any) {
		var u unstructured.Unstructured
		encoded, _ := json.Marshal(value) // it was decoded from YAML with keys of text
		if kubejson.Unmarshal(encoded, &u.Object) != nil || u.GetKind() == "" {
			return
		}
		if items, isList := u.Object["items"].([]any); isList && strings.HasSuffix(u.GetKind(), "List") {
			for _, item := range items {
				add(item)
			}
			return
		}
		key := inventory.Key{Group: u.GroupVersionKind().Group, Kind: u.GetKind(), Namespace: cmp.Or(u.GetNamespace(), namespace), Name: u.GetName()}
		objects = append(objects, object{key, u.Object})
	}
	for _, document := range documents {
		add(document.Value)
	}
	return objects, nil
}

func (r *Release) index(rendered []render.Object) map[inventory.Key]render.Object {
	byKey := make(map[inventory.Key]render.Object, len(rendered))
	for _, o := range rendered {
		key := inventory.Key{Group: o.Group, Kind: o.Kind, Namespace: cmp.Or(o.Namespace, r.namespace), Name: o.Name}
		if !marker.IsHelmHook(o.Content()) {
			byKey[key] = o
		}
	}
	return byKey
}

// Equals reports whether to apply some objects would be no upgrade of the release.
// A Secret with generated values is not compared, since it keeps the live ones.
func (r *Release) Equals(rendered []render.Object) bool {
	byKey := r.index(rendered)
	for _, theirs := range r.objects {
		ours, found := byKey[theirs.key]
		if !found || ours.Generated == nil && !reflect.DeepEqual(unlabelled(ours.Content().Object), unlabelled(theirs.content)) {
			return false
		}
	}
	for _, theirs := range r.objects {
		delete(byKey, theirs.key)
	}
	for _, added := range byKey {
		if strings.HasPrefix(added.Release, r.namespace+"/"+r.name+"/") {
			return false
		}
	}
	return r.settled
}

// unlabelled returns an object without the labels that Flux adds to a release. What it adds with them, a mapping of labels, goes too.
func unlabelled(content map[string]any) map[string]any {
	u := unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	labels := u.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return marker.IsTracking(key) })
	if len(labels) == 0 {
		labels = nil
	}
	u.SetLabels(labels)
	return u.Object
}

// Leftovers returns the notices that list the release's objects which are not among those rendered.
func (r *Release) Leftovers(rendered []render.Object) (notices []string) {
	const perNotice = 5
	byKey := r.index(rendered)
	var left []string
	for _, theirs := range r.objects {
		if _, found := byKey[theirs.key]; found {
			continue
		}
		shown := theirs.key
		if shown.Namespace == r.namespace {
			shown.Namespace = ""
		}
		left = append(left, shown.String())
	}
	for some := range slices.Chunk(left, perNotice) {
		const format = "helm's release %s/%s also has %s, which the App does not render; trimtab leaves that alone, so delete what is no longer needed"
		notices = append(notices, fmt.Sprintf(format, r.namespace, r.name, strings.Join(some, ", ")))
	}
	return notices
}
