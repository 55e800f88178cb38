package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// Receive adds to the App's healthy outputs the last healthy versions of the objects that its steps are about
// to take from other Apps. Those Apps' own outputs may be gone by the time of a rollback.
func (o Outputs) Receive(ctx context.Context, steps plan.Steps) error {
	a := o.App
	record := &a.Draft.Record
	taken := steps.Where(func(s *plan.Step) bool { return s.Inherited != nil && s.Fault == nil && s.Verb.Changes() })
	isHealthy := func(ref inventory.OutputRef) bool { return ref.Healthy }
	if len(taken) == 0 || a.RolledBack() || !slices.ContainsFunc(record.Outputs, isHealthy) {
		return nil
	}
	var received []inventory.Excerpt
	for _, giver := range a.Givers() {
		// A new name has copies of the old one's outputs.
		if a.Desired.Moves.CarriesOn(a.Name, giver.App) {
			continue
		}
		excerpts, err := o.lastHealthy(ctx, giver, taken)
		if err != nil {
			return err
		}
		received = append(received, excerpts...)
	}
	if received == nil {
		return nil
	}
	refs := slices.Clone(record.Outputs)
	for i, ref := range refs {
		stored, isTarget, err := o.healthy(ctx, ref)
		if isTarget {
			stored.Received = slices.Concat(received, stored.Received)
			refs[i].Parts, err = o.Store.SaveOutput(ctx, a.Source.Name, a.Name, stored)
		}
		if err != nil {
			return err
		}
	}
	record.Outputs = refs
	return nil
}

// healthy reads an output, unless it has never been healthy or is gone.
func (o Outputs) healthy(ctx context.Context, ref inventory.OutputRef) (_ inventory.Output, found bool, err error) {
	if !ref.Healthy {
		return inventory.Output{}, false, nil
	}
	stored, err := o.Store.Output(ctx, ref)
	if kube.Absent(err) {
		return inventory.Output{}, false, nil
	}
	return stored, err == nil, err
}

// lastHealthy returns the newest versions of the steps' objects among a giver's healthy outputs.
func (o Outputs) lastHealthy(ctx context.Context, giver *inventory.Record, taken plan.Steps) (excerpts []inventory.Excerpt, err error) {
	// What the giver would never delete must not become this App's to prune.
	spare := func(key inventory.Key) bool {
		return !o.App.Desired.IsDeclared(key) && giver.Declaration.Prune != "none"
	}
	goesOnAs := map[string]string{}
	missing := desired.Selection{Spare: spare, Moves: func(release string) bool { return goesOnAs[release] != "" }}
	for _, s := range taken.Where(func(s *plan.Step) bool { return giver.Has(s.Key) }) {
		missing.Wanted = append(missing.Wanted, s.Key)
		if entry, _ := giver.Entry(s.Key); entry.Release != "" {
			goesOnAs[entry.Release] = cmp.Or(goesOnAs[entry.Release], s.Object.Manifest.Release)
		}
	}
	for _, ref := range giver.Outputs {
		if len(missing.Wanted) == 0 {
			break
		}
		stored, found, err := o.healthy(ctx, ref)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		for _, part := range slices.Concat([]inventory.Excerpt{{Output: stored, HealthyAt: ref.HealthyAt}}, stored.Received) {
			excerpt, err := missing.Excerpt(part.Output)
			if err != nil {
				return nil, err
			}
			if excerpt.Keys != nil {
				// Its old key may be that of another release here.
				for i, manifest := range excerpt.Output.Manifests {
					excerpt.Output.Manifests[i].Release = cmp.Or(goesOnAs[manifest.Release], manifest.Release)
				}
				excerpt.HealthyAt = part.HealthyAt
				excerpts = append(excerpts, excerpt)
				missing.Wanted = list.Filter(missing.Wanted, func(key inventory.Key) bool {
					return !slices.Contains(excerpt.Keys, key) || o.mayYetFail(giver, key, excerpt)
				})
			}
		}
	}
	return excerpts, nil
}

// mayYetFail reports whether an excerpt has a change of an object that is too recent for its health to be sure.
func (o Outputs) mayYetFail(giver *inventory.Record, key inventory.Key, excerpt inventory.Excerpt) bool {
	entry, _ := giver.Entry(key)
	return excerpt.HealthyAt.After(entry.Change.Time) && time.Since(entry.Change.Time) < o.App.Timeout()
}

// Restored returns what a rollback to one of the App's outputs applies.
func (o Outputs) Restored(ctx context.Context, ref inventory.OutputRef) (*desired.Bundle, error) {
	a := o.App
	stored, err := o.Store.Output(ctx, ref)
	if err != nil {
		return nil, err
	}
	isWanted := func(key inventory.Key, from inventory.Excerpt) bool {
		if failedAt := a.Draft.Entry(key).FailedAt; !failedAt.IsZero() && from.HealthyAt.After(failedAt) {
			return false
		}
		// Under a new name, the App has no entries at first.
		return a.Draft.Has(key) || a.Target != nil && a.Target.Rendered().Bundle.Object(key) != nil
	}
	return a.Source.Builder.Restored(ref, stored, isWanted)
}
