package rendering

import (
	"cmp"
	"context"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
)

// Stamps reads from an App's objects the revisions of releases that no record knows.
type Stamps struct {
	Client *kube.Client
	Owner  marker.Owner
}

// latest returns the highest revision that a release's objects are known to have been applied at, or 0 if there are none.
// It lists their kinds, since all may be named after the revision, and so be missing from the bundle.
func (s Stamps) latest(ctx context.Context, b *desired.Bundle, release string) (int, error) {
	var ofDeclared, ofOthers int
	listed := map[inventory.Key]bool{}
	for _, o := range b.Objects {
		kind := o.Key()
		kind.Name = ""
		if o.Manifest.Release != release || listed[kind] {
			continue
		}
		listed[kind] = true
		objects, err := s.Client.Objects(ctx, s.Owner.Origin, kind.GroupKind(), kind.Namespace, marker.SourceLabel+"="+s.Owner.Source, false)
		if err != nil && fault.Classify(err) == fault.Transient {
			return 0, fmt.Errorf("looking for the revision that its objects run: %w", err)
		}
		for _, object := range objects {
			stamp := desired.ParseStamp(object.GetAnnotations()[marker.RevisionAnnotation])
			key := kind
			key.Name = object.GetName()
			declared := b.Object(key)
			switch {
			case declared != nil && declared.Manifest.Release == release && object.GetDeletionTimestamp() == nil:
				ofDeclared = max(ofDeclared, stamp.Revision, render.FirstRevision.Number)
			case declared == nil && stamp.Release == release && marker.OwnerOf(object) == s.Owner:
				ofOthers = max(ofOthers, stamp.Revision)
			}
		}
	}
	return cmp.Or(ofDeclared, ofOthers), nil
}
