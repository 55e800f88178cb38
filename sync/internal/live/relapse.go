package live

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// findUnseenCrashes starts a probe for each ready workload that is between two crashes of a container. The
// first may have come while trimtab was down, or have been over before a probe began. Its pod still tells of it.
func (ps *Probes) findUnseenCrashes(ctx context.Context, a *work.App, ready map[inventory.Key]*observed.Object, room int) {
	sound := map[inventory.Key]string{}
	for key, object := range ready {
		pods, _ := podsOf(&status.Problem{Key: key, Live: object})
		if pods == nil || room <= 0 || !mayHaveCrashed(a, key, object, ps.began) {
			continue
		}
		if ps.sound[key] == object.Version {
			sound[key] = object.Version
			continue
		}
		p := ps.probeOf(key, object.UID)
		if p.stop != nil {
			continue
		}
		// Most have only been scaled or rolled out, which is not worth two watches.
		objects, _, err := ps.Events.Client.List(ctx, *pods)
		p.replace(objects)
		p.feed = &feed{}
		if crash, _ := p.find(); !crash.Until.IsZero() {
			ps.start(ctx, p, key.Namespace, pods)
			room--
		} else if err == nil {
			sound[key] = object.Version
		}
	}
	ps.sound = sound
}

// mayHaveCrashed reports whether a workload has become ready lately, and other than by a rollout that
// has been followed from its start. began is when this process first judged the App.
func mayHaveCrashed(a *work.App, key inventory.Key, object *observed.Object, began time.Time) bool {
	entry, record := a.Draft.Entry(key), &a.Draft.Record
	vouches := func(output inventory.OutputRef) bool {
		return output.Healthy && !object.ReportedAt.After(output.HealthyAt)
	}
	if time.Since(object.ReportedAt) > health.LongestDoubt || entry.Run.ID != "" || slices.ContainsFunc(record.Outputs, vouches) {
		return false
	}
	present, _ := record.Output(record.Progress.Target)
	return present.Healthy || entry.Change.Time.Before(began)
}
