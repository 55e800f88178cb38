package apply

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// forgoWhatIsTaken has the steps of a rollback do without what only one object can have, and another keeps.
func (c *Checker) forgoWhatIsTaken(ctx context.Context, steps plan.Steps) {
	a := c.App
	for _, s := range steps {
		entry := a.Draft.Entry(s.Key)
		isWhole := s.Exists() && entry.Digest == s.Object.Digest && entry.Forgone == "" && entry.Fingerprint == s.Live.Fingerprint
		if isWhole || s.Fault != nil || !fields.MayHaveExclusives(s.Object.Manifest.JSON) || len(s.Exclusives()) == 0 {
			continue
		}
		earlier := plan.Forgone(a, s)
		holders := c.othersExclusives(ctx, s)
		for _, thing := range s.Exclusives() {
			keeper, isKept := plan.Keeper(a, s, thing, holders, c.Ways.blockedApps())
			if isKept {
				c.Log.Once(event.Notice, s.Describe(c.scrub(s, "it is rolled back without "+thing+", which is left to "+keeper.String())))
			}
			// An App that is still being rendered may ask for it.
			if isKept || a.Desired.Rendering && slices.Contains(earlier, thing) {
				s.Forgone = append(s.Forgone, thing)
				a.Result.Contingent = true
				a.Next.Within(time.Minute) // no watch sees a keeper outside the source
			}
		}
	}
}
