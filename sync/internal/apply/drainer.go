package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Drainer sets and takes back the field by which an object is drained.
type Drainer struct {
	App    *work.App
	Client *kube.Client
	Reader *live.Reader
	Fence  Fence
	Log    *eventlog.Log
}

// Read returns nil for an object that is absent, or no longer this App's.
func (d *Drainer) Read(ctx context.Context, key inventory.Key) (*kube.Object, error) {
	served := d.Reader.Serve(ctx, key)
	err := served.Err
	var object *kube.Object
	if err == nil {
		object, err = d.Client.Get(ctx, served.Ref(key))
	}
	if err != nil && !errors.Is(err, kinds.ErrNoKind) {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if object == nil || marker.OwnerOf(object) != d.App.Owner() {
		return nil, nil
	}
	return object, nil
}

// DrainFor returns how a rule drains an object, unless that is drained already. It
// refuses a drain that would have Kubernetes delete the object's volumes.
func DrainFor(key inventory.Key, object *kube.Object, rule render.DrainRule) (inventory.Drain, error) {
	var drained map[string]any
	_ = kubejson.Unmarshal([]byte(asJSON(patchOf(rule.Path, string(rule.Value)))), &drained) // it was encoded from one
	if guard.ScaledAway(object.Content().Object, drained) != nil {
		return inventory.Drain{}, fmt.Errorf("%s is not scaled down, as that would delete its volumes; set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain", key)
	}
	var value any
	_ = json.Unmarshal(rule.Value, &value) // it was decoded from JSON
	return cmp.Or(live.DrainOf(object), inventory.Drain{Path: rule.Path, Value: asJSON(value), Earlier: fieldAt(object, rule.Path)}), nil
}

// Drain sets the field that an entry names, and returns the object as it is afterwards.
func (d *Drainer) Drain(ctx context.Context, entry inventory.Entry, object *kube.Object) (*kube.Object, error) {
	if fieldAt(object, entry.Drain.Path) == entry.Drain.Value {
		return object, nil
	}
	return d.patch(ctx, entry.Key, object, patchOf(entry.Drain.Path, entry.Drain.Value), asJSON(entry.Drain), event.Drained)
}

// Resume gives a drained field its earlier value, unless a change of the App has set
// another. It returns the object as it is afterwards, if it is still the App's.
func (d *Drainer) Resume(ctx context.Context, entry inventory.Entry) (*kube.Object, error) {
	object, err := d.Read(ctx, entry.Key)
	if object != nil {
		patch := map[string]any{}
		if drain := entry.Drain; fieldAt(object, drain.Path) == drain.Value && drain.Earlier != drain.Value {
			patch = patchOf(drain.Path, drain.Earlier)
		}
		if _, marked := object.Annotations[marker.DrainAnnotation]; marked || len(patch) > 0 {
			object, err = d.patch(ctx, entry.Key, object, patch, "", event.Resumed)
		}
	}
	if err != nil {
		return nil, err
	}
	d.App.Draft.Edit(entry.Key, func(entry *inventory.Entry) {
		entry.Drain = inventory.Drain{}
		entry.Fingerprint = "" // the next pass holds it to its manifest again
	})
	return object, nil
}

// patch sends a patch, and in the same write sets the drain's annotation, or with "" removes it.
func (d *Drainer) patch(ctx context.Context, key inventory.Key, object *kube.Object, patch map[string]any, annotation string, action event.Action) (result *kube.Object, err error) {
	(&unstructured.Unstructured{Object: patch}).SetUID(object.UID)
	var value any
	if annotation != "" {
		value = annotation
	}
	if err := unstructured.SetNestedField(patch, value, "metadata", "annotations", marker.DrainAnnotation); err != nil {
		return nil, err
	}
	served := d.Reader.Serve(ctx, key)
	err = d.Fence.inTurn(ctx, served.Watch, key, func() (err error) {
		result, err = d.Client.Write().Patch(ctx, served.Ref(key), patch)
		if err != nil {
			return err
		}
		served.Watch.Wrote(key, d.Reader.Observe(served.Kind, result))
		d.Log.Object(key, action, "")
		return nil
	})
	return result, err
}

// patchOf returns the merge patch that sets a field to a value, which is JSON.
func patchOf(pointer, value string) map[string]any {
	var patch any = json.RawMessage(value)
	for _, step := range slices.Backward(fields.Steps(pointer)) {
		patch = map[string]any{step: patch}
	}
	return patch.(map[string]any)
}

// fieldAt returns a field as JSON, which is null if it is absent.
func fieldAt(object *kube.Object, pointer string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Content().Object, fields.Steps(pointer)...)
	return asJSON(value)
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
