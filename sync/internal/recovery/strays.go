package recovery

import (
	"context"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Strays finds, after a loss, the objects that have the source's labels and are in no record.
type Strays struct {
	App    *work.App
	Cache  *cache.Cache
	Search *live.Search
	Store  *inventory.Store
}

// Collect records those that other Apps have found of this one, and goes on with its own search, if it has one.
func (s Strays) Collect(ctx context.Context) {
	if !s.App.Desired.IsUnknown(s.App.Name) {
		s.record(s.Cache.TakeStrays(s.App.Name))
	}
	s.search(ctx)
}

func (s Strays) search(ctx context.Context) {
	a := s.App
	if a.Desired.IsUnknown(a.Name) {
		return
	}
	// One pass of a declared App searches for all that have lost their records. An App that
	// has left the source, or declares none of its objects any more, would not notice that itself.
	var unrecorded []string
	if a.Target != nil && !a.Desired.IsHosted() {
		unrecorded = s.Cache.TakeUnrecorded()
	}
	progress := &a.Draft.Record.Progress
	if !progress.Searching && len(unrecorded) == 0 {
		return
	}
	finds := s.Search.Run(ctx)
	s.record(finds.ByApp[a.Name])
	s.Cache.HandOutStrays(finds.ByApp, a.Name)
	progress.Searching = !finds.Complete
	if !finds.Complete {
		a.Next.By(finds.Until)
		return
	}
	for _, app := range unrecorded {
		if len(finds.ByApp[app]) == 0 && s.Cache.Desired().Removed(app) {
			_ = s.Store.DiscardOutputs(ctx, a.Source.Name, app) // the next start tries again
		}
	}
}

// record lists those that the App does not declare, so that their deletion is held, or in a preview done.
func (s Strays) record(strays []inventory.Entry) {
	a := s.App
	for _, entry := range strays {
		if a.Terms().Confined {
			entry.Doubt = inventory.Doubt{}
		}
		if !a.Draft.Has(entry.Key) && !a.Desired.Declares(a.Name, entry.Key) {
			a.Draft.Set(entry)
		}
	}
}
