package storage

import (
	"bytes"
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// discardDraws deletes the generated values of the releases that an App
// which stays is about to forget, so that no later one gets their passwords.
func (r *Record) discardDraws(ctx context.Context, a *work.App, before *inventory.Record) error {
	if before == nil || before.Releases.Charts == nil || a.Target == nil || a.Target.Rendered().Bundle == nil {
		return nil
	}
	goingOn := releasesOf(slices.Concat(a.Draft.Record.Releases.Charts, a.Target.Rendered().Bundle.Charts()))
	ended := list.Filter(releasesOf(before.Releases.Charts), func(release render.Release) bool { return !slices.Contains(goingOn, release) })
	if ended == nil {
		return nil
	}
	drawings := r.Store.State().Drawings(r.Source.Name)
	drawn, err := drawings.Recall(ctx, r.App)
	if drawn == nil {
		return err
	}
	rest, err := render.WithoutDrawsOf(drawn, ended, goingOn)
	if err != nil || bytes.Equal(rest, drawn) {
		return err
	}
	return drawings.Remember(ctx, r.App, rest)
}

func releasesOf(recorded []inventory.Release) (releases []render.Release) {
	for _, release := range recorded {
		releases = append(releases, render.ParseRelease(release.Name))
	}
	return releases
}
