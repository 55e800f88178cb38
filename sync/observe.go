package sync

import (
	"context"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const (
	// observePause lies between two comparisons of an App whose objects keep changing.
	observePause = time.Second
	// unwatchedPause lies between two where a change might not be seen.
	unwatchedPause = 30 * time.Second
)

// observe is the whole pass over an App that is only compared. It writes nothing but the App's record.
func (p *pass) observe(ctx context.Context) error {
	a, w := p.app, p.worker
	a.Result = work.Result{Final: true}
	var seen status.Observation
	switch due := w.observedAt.Add(observePause); {
	case a.Undecided():
		return nil
	case a.Removed() && a.Draft.IsEmpty():
		return p.record.Delete(ctx, a, p.news.Requests)
	case !a.Afresh && a.Started.Before(due):
		a.Next.By(due)
		return nil
	case !a.Removed():
		w.observedAt = a.Started
		seen = p.compare(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	status.Observed(a, seen)
	return p.record.SaveStatus(ctx, a)
}

// compare works on a copy of the App for which nothing can be written.
func (p *pass) compare(ctx context.Context) status.Observation {
	a, w := p.app, p.worker
	source := *a.Source
	source.DryRun = true
	copied := &work.App{
		Name: a.Name, Source: &source, Desired: a.Desired, Target: a.Target, Records: a.Records, Memory: a.Memory,
		Started: a.Started, Thorough: a.Thorough, Draft: work.NewDraft(*a.Draft.Current()),
	}
	dry := newPass(w, copied, p.news.Requests, p.last, p.reader.Client)
	isWatched := true
	if b := a.Bundle(); b != nil && !a.Source.FollowedSince.IsZero() {
		for _, s := range dry.reader.Resolve(ctx, b) {
			isWatched = s.Served && w.engine.onlooker.Follow(ctx, s.Kind, s.Key.Namespace) && isWatched
		}
	}
	seen := dry.differ().Observe(ctx, w.verdicts)
	if !isWatched || seen.Err != nil && a.Bundle() != nil {
		a.Next.Within(unwatchedPause)
	}
	return seen
}

// foreignChange wakes the Apps that declare an object, or with the zero Key all.
func (e *engine) foreignChange(key inventory.Key) {
	wanted := e.cache.Desired()
	for _, app := range wanted.Declared[key] {
		e.queue.ObjectChanged(app)
	}
	if key == (inventory.Key{}) {
		for app := range wanted.Apps {
			e.queue.ObjectChanged(app)
		}
	}
}
