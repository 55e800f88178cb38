package cache

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// News tells a pass, which goes by what was known when it began, what has changed since.
type News struct {
	Cache *Cache
	App   *work.App
	// Requests are those that the pass began with.
	Requests state.Requests
}

// Superseded reports whether a newer revision has changed the App.
func (n News) Superseded() bool {
	current := n.Cache.Desired()
	return current.Apps[n.App.Name] != n.App.Target || current.Known != n.App.Desired.Known
}

// Suspended reports whether a person has suspended an App of the source.
func (n News) Suspended(app string) bool {
	_, was := n.Requests.Suspension(app)
	_, is := n.Cache.Requests().Suspension(app)
	return is && !was && !n.App.Desired.IsTeardown()
}

// MovedAway reports whether an object is another App's now, or has begun to leave. object may be nil.
func (n News) MovedAway(key inventory.Key, object *observed.Object) bool {
	current := n.Cache.Desired()
	me := n.App.Name
	if !n.App.IsNeighbours(object) {
		leaves := func(in *desired.State) bool { return in.Removed(me) || in.TakerOf(me, key) != "" }
		return leaves(current) && !leaves(n.App.Desired)
	}
	// No App declares a hook that has run for a failure or a removal, and any may run one of that name.
	if (inventory.Run{ID: object.RunID}).Aside() && object.Health.HasEnded() && !current.IsDeclared(key) {
		return false
	}
	isWanted := current.MayKeep(me, key) || current.Withheld[key] == me
	return !isWanted || current.MayKeep(object.Owner.App, key) || n.Suspended(object.Owner.App)
}

// MayBeWanted reports whether a newer revision may have taken back, or moved, an object that was leaving.
func (n News) MayBeWanted(key inventory.Key) bool {
	current := n.Cache.Desired()
	began := n.App.Desired
	if current == began {
		return false
	}
	claimed := current.IsDeclared(key) || current.Withheld[key] != began.Withheld[key]
	return claimed || !current.Settled || n.Superseded() || len(current.Unknown) > len(began.Unknown)
}

// LateGiver returns an App that has turned out to give objects to this one, or "".
func (n News) LateGiver() string {
	for _, giver := range n.Cache.Desired().Moves.Givers[n.App.Name] {
		if !slices.Contains(n.App.Desired.Moves.Givers[n.App.Name], giver) {
			return giver
		}
	}
	return ""
}
