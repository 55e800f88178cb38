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
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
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
	// Every version is served, so a webhook has failed on the part of the object that the server sends it in a move.
	ours := fields.APIVersions(fields.OnlyOurs(object.ManagedFields))
	isMove := slices.ContainsFunc(ours, func(version string) bool { return slices.Contains(others, version) })
	if len(unusable) == 0 && isCustom && isMove {
		return c.move(ctx, s, object, object.ManagedFields, nil)
	}
	if len(unusable) == 0 && isCustom {
		unusable = others
	}
	if len(unusable) == 0 {
		return nil, nil
	}
	if isMove && slices.Contains(unusable, ours[0]) {
		return c.move(ctx, s, object, object.ManagedFields, unusable)
	}
	return fields.MoveVersions(object.ManagedFields, unusable, s.APIVersion()), nil
}

// lastApplied returns the manifest that a step's object last had, or the step's own if that is not known.
func (c *Checker) lastApplied(ctx context.Context, s *plan.Step) (*desired.Object, error) {
	outputs := c.App.Draft.Record.Outputs
	if c.App.Draft.Entry(s.Key).Digest == s.Object.Digest || len(outputs) == 0 {
		return s.Object, nil
	}
	last, err := c.Outputs.Bundle(ctx, outputs[0])
	if err != nil && !kube.Absent(err) {
		return nil, err
	}
	return cmp.Or(last.Object(s.Key), s.Object), nil
}

// recallOwnership finds what trimtab owned of an object that has lost its managedFields, by a dry run of
// the manifest that it last applied. It returns nil if that is not known, and the object is then as if adopted.
func (c *Checker) recallOwnership(ctx context.Context, s *plan.Step, object *kube.Object) ([]metav1.ManagedFieldsEntry, error) {
	if c.App.Draft.Entry(s.Key).UID != string(object.UID) {
		return nil, nil
	}
	applied, err := c.lastApplied(ctx, s)
	if err != nil {
		return nil, err
	}
	unheard := onWarning(ctx, func(string) {}) // they may quote the secrets of that manifest
	// The server refuses it if its fields have other names in this version.
	for _, manifest := range []*desired.Object{applied, s.Object} {
		trial := &plan.Step{Object: manifest, Bundle: s.Bundle, Key: s.Key, Kind: s.Kind, Served: true, RunID: s.RunID}
		result, err := send(unheard, c.Client.DryRun(), trial, bodyFor(trial, c.App.Owner(), object))
		switch {
		case err == nil && applied.Manifest.Version == s.Kind.Version:
			return fields.OnlyOurs(result.ManagedFields), nil
		case err == nil:
			return c.move(ctx, s, object, fields.AsApplied(result.ManagedFields, applied.Manifest.Content().Object), nil)
		case fault.Classify(err) != fault.Rejected:
			return nil, err
		}
	}
	return nil, nil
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
	// One for the versions that are not served, one for trimtab's entry, one for the others, and one for what the server has dropped meanwhile.
	const rounds = 4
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
