package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// Estimate returns an object as it is and as a step would leave it, where the server cannot be asked. object may be nil.
func (c *Checker) Estimate(ctx context.Context, s *plan.Step, object *kube.Object) (before, after map[string]any, err error) {
	owner := c.App.Owner()
	isAfresh := s.Verb == plan.Await || s.Verb == plan.Rerun || s.Exists() && s.Recreates(owner)
	if object == nil || isAfresh {
		return live.Essence(object), s.Body(owner), nil
	}
	entries, err := c.likelyOwnership(ctx, s, object)
	ours := fields.APIVersions(fields.OnlyOurs(entries))
	if ours == nil {
		return live.Essence(object), s.Body(owner), err
	}
	mended := *c.inVersion(ctx, s, object, ours[0])
	mended.ManagedFields = entries
	body := bodyFor(s, owner, &mended)
	fields.DropNulls(body)
	return live.Essence(&mended), live.EssenceOf(updateOf(s, owner, &mended).Merged(body)), nil
}

// likelyOwnership returns the managedFields that an object would have when a step is applied, as far as the server can tell yet.
func (c *Checker) likelyOwnership(ctx context.Context, s *plan.Step, object *kube.Object) ([]metav1.ManagedFieldsEntry, error) {
	entries := object.ManagedFields
	if len(entries) == 0 && c.App.Draft.Entry(s.Key).UID == string(object.UID) {
		applied, err := c.lastApplied(ctx, s)
		if err != nil {
			return nil, err
		}
		entries = fields.AsApplied(nil, applied.Manifest.Content().Object)
	}
	if !s.Served || slices.Contains(fields.APIVersions(fields.OnlyOurs(entries)), s.APIVersion()) {
		return entries, nil
	}
	return c.move(ctx, s, object, entries, nil)
}

// inVersion returns an object with the names of some API version, or as it is if that is not served.
func (c *Checker) inVersion(ctx context.Context, s *plan.Step, object *kube.Object, version string) *kube.Object {
	if object.Content().GetAPIVersion() == version {
		return object
	}
	kind, err := c.Client.Kind(ctx, schema.FromAPIVersionAndKind(version, s.Key.Kind), c.App.Started)
	if err != nil {
		return object
	}
	if converted, _ := c.Client.Get(ctx, kube.Ref{Kind: kind, Namespace: object.Namespace, Name: object.Name}); converted != nil {
		return converted
	}
	return object
}
