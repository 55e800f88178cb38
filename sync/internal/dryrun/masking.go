package dryrun

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// showing adds to a change the live object and what it would become, masked. Either is nil if it is absent.
func (d Differ) showing(ctx context.Context, change diff.Change, before, after map[string]any) diff.Change {
	was := mask.Version{Content: before}
	if before != nil {
		was.From = d.lastApplied(ctx, change.Object, marker.OwnerOf(&unstructured.Unstructured{Object: before}))
	}
	is := mask.Version{Content: after, From: d.App.Bundle().Object(change.Object).Traced()}
	return masked(d.App, change, was, is)
}

// lastApplied returns the manifest that a live object came from. Where that is
// not known and may have held secret values, nothing of the object is public.
func (d Differ) lastApplied(ctx context.Context, key inventory.Key, owner marker.Owner) mask.Object {
	a := d.App
	record := &a.Draft.Record
	entry, recorded := a.Draft.Lookup(key)
	if owner != a.Owner() && owner != (marker.Owner{}) {
		// It moves here, and only the App that has it knows what is in it.
		record = cmp.Or(a.Records.Record(owner.App), &inventory.Record{})
		entry, recorded = record.Entry(key)
		entry.Sensitive = entry.Sensitive || !recorded || !a.Source.Has(owner)
	}
	if !recorded || len(record.Outputs) == 0 {
		return mask.Object{Sensitive: entry.Sensitive}
	}
	stored, err := d.Outputs.Bundle(ctx, record.Outputs[0])
	if err != nil {
		return mask.Object{Sensitive: true}
	}
	a.Memory.Stored = stored // for the next object, and so that its values are known
	o := stored.Object(key)
	if entry.Sensitive && (o == nil || o.Digest != entry.Digest) {
		return mask.Object{Sensitive: true}
	}
	return o.Traced()
}

// masked fills in a change's two versions of its object.
func masked(a *work.App, change diff.Change, was, is mask.Version) diff.Change {
	mask.Versions(was, is, a.Scrub)
	change.Before = mask.YAML(was.Content)
	change.After = mask.YAML(is.Content)
	return change
}
