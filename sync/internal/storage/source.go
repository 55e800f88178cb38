package storage

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// RevisionBeforeUpgrade returns the revision that a source was at when an earlier
// edition last synced it, or "" if all its records are of this one.
func RevisionBeforeUpgrade(ctx context.Context, store *inventory.Store, name string, records []*inventory.Record) (string, error) {
	earlier := func(record *inventory.Record) bool {
		return record.Progress.Edition < render.Edition && record.Progress.Change > 0
	}
	if !slices.ContainsFunc(records, earlier) {
		return "", nil
	}
	stored, err := store.Sources(ctx, name)
	if len(stored) == 0 {
		return "", err
	}
	return stored[0].Revision, nil
}

// NoteRevision saves a source's record, unless it is stored as it is.
func NoteRevision(ctx context.Context, store *inventory.Store, current inventory.Source) error {
	if stored, err := store.Sources(ctx, current.Name); err != nil || slices.Contains(stored, current) {
		return err
	}
	return store.SaveSource(ctx, current)
}
