package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// An apply rests on the object's managedFields, each entry of which names an API version. Once the
// server cannot convert to one of those, it fails every apply, and any other write has it drop them all.

// mendOwnership returns the managedFields that an object needs before a step can be applied
// to it, or nil if its own will do. object may be nil.
func (c *Checker) mendOwnership(ctx context.Context, s *plan.Step, object *kube.Object) ([]metav1.ManagedFieldsEntry, error) {
	if object == nil {
		return nil, nil
	}
	if len(object.ManagedFields) == 0 {
		return c.recallOwnership(ctx, s, object)
	}
	others := list.Filter(fields.APIVersions(object.ManagedFields), func(version string) bool { return version != s.APIVersion() })
	if len(others) == 0 {
		return nil, nil
	}
	if fields.IsAutoscaler(s.Key.GroupKind().String()) {
		if respelled := updateOf(s, c.App.Owner(), object).Respell(s.APIVersion()); respelled != nil {
			return respelled, nil
		}
	}
	// While the server can convert, it knows better than trimtab which field is which.
	isCustom := !kinds.BuiltIn(s.Key.Group)
	if isCustom {
		if _, err := send(ctx, c.Client.DryRun(), s, bodyFor(s, c.App.Owner(), object)); !fault.Unconvertible(err) {
			return nil, nil
		}
	}
	unusable := list.Filter(others, func(version string) bool {
		_, err := c.Client.Kind(ctx, schema.FromAPIVersionAndKind(version, s.Key.Kind), c.App.Started)
		return errors.Is(err, kinds.ErrNoKind)
	})
	if len(unusable) == 0 && isCustom {
		unusable = others
	}
	if len(unusable) == 0 {
		return nil, nil
	}
	return fields.MoveVersions(object.ManagedFields, unusable, s.APIVersion()), nil
}

// recallOwnership finds what trimtab owned of an object that has lost its managedFields, by a dry run of
// the manifest that it last applied. It returns nil if that is not known, and the object is then as if adopted.
func (c *Checker) recallOwnership(ctx context.Context, s *plan.Step, object *kube.Object) ([]metav1.ManagedFieldsEntry, error) {
	entry := c.App.Draft.Entry(s.Key)
	if entry.UID != string(object.UID) {
		return nil, nil
	}
	earlier := &plan.Step{Object: s.Object, Bundle: s.Bundle, Key: s.Key, Kind: s.Kind, Served: true, RunID: s.RunID}
	if outputs := c.App.Draft.Record.Outputs; entry.Digest != s.Object.Digest && len(outputs) > 0 {
		last, err := c.Outputs.Bundle(ctx, outputs[0])
		if err != nil && !kube.Absent(err) {
			return nil, err
		}
		earlier.Object = cmp.Or(last.Object(s.Key), s.Object)
	}
	unheard := onWarning(ctx, func(string) {}) // they may quote the secrets of that manifest
	result, err := send(unheard, c.Client.DryRun(), earlier, bodyFor(earlier, c.App.Owner(), object))
	switch {
	case err == nil:
		return fields.OnlyOurs(result.ManagedFields), nil
	case fault.Classify(err) == fault.Rejected:
		return nil, nil
	}
	return nil, err
}

// tryWithOwnership dry-runs a step as if its object had other managedFields. No apply can carry those, so it sends the whole object.
func (c *Checker) tryWithOwnership(ctx context.Context, s *plan.Step, object *kube.Object, entries []metav1.ManagedFieldsEntry) (*kube.Object, error) {
	mended := *object
	mended.ManagedFields = slices.Clone(entries)
	merged := unstructured.Unstructured{Object: updateOf(s, c.App.Owner(), &mended).Merged(bodyFor(s, c.App.Owner(), &mended))}
	merged.SetManagedFields(entries)
	return c.Client.DryRun().Replace(ctx, live.RefOf(s), merged.Object)
}

// restoreOwnership gives an object the managedFields that an apply needs. It returns the object itself if it has those.
func (w *Writer) restoreOwnership(ctx context.Context, s *plan.Step, object *kube.Object) (*kube.Object, error) {
	// One for the versions that are not served, one for those that are, and one for what the server has dropped meanwhile.
	const rounds = 3
	for range rounds {
		entries, err := w.Checker.mendOwnership(ctx, s, object)
		if entries == nil {
			return object, err
		}
		object, err = w.Client.Write().PatchMetadata(ctx, live.RefOf(s), kube.MetadataPatch{ResourceVersion: object.ResourceVersion, ManagedFields: entries})
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}
