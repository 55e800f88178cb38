package plan

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// A stored output may ask for something that only one object can have, such as a node port, and that another has
// taken since. Nobody can mend a stored manifest, so a rollback applies it without that until it is free.

// Forgone returns what a step's manifest asks for, and its object was last applied without.
func Forgone(a *work.App, s *Step) []string {
	entry := a.Draft.Entry(s.Key)
	if entry.Forgone == "" {
		return nil
	}
	return list.Filter(s.Exclusives(), func(thing string) bool { return forgoes(a, entry, thing) })
}

func forgoes(a *work.App, entry inventory.Entry, thing string) bool {
	return strings.Contains(entry.Forgone, a.Source.Builder.Digester.Of(thing))
}

// forgoneDigests gives what a step does without, as an entry keeps it.
func forgoneDigests(a *work.App, s *Step) string {
	var digests []string
	for _, thing := range s.Forgone {
		digests = append(digests, a.Source.Builder.Digester.Of(thing))
	}
	return strings.Join(digests, ",")
}

// Keeper returns the object to which a rolled-back step must leave a thing. holders has what other objects
// have just now, and blocked the obstacles that each App met in its last attempt.
func Keeper(a *work.App, s *Step, thing string, holders map[string]inventory.Key, blocked map[string]Obstacles) (_ inventory.Key, found bool) {
	// One that has been applied with it keeps it even while it is missing. One that only wants it comes
	// after the rollback, unless the step has already done without.
	hasLeftIt := slices.Contains(Forgone(a, s), thing)
	for other := range asks(a, s) {
		if other.thing == thing && !forgoes(a, other.entry, thing) && (hasLeftIt || other.entry.Digest == other.object.Digest) {
			return other.key, true
		}
	}
	holder, isHeld := holders[thing]
	return holder, isHeld && !givesWay(a, s, holder, thing, blocked)
}

// givesWay reports whether the holder of a thing is about to give it up, so that a rolled-back step is to wait for
// that. If each side of a swap did without, neither would return.
func givesWay(a *work.App, s *Step, holder inventory.Key, thing string, blocked map[string]Obstacles) bool {
	candidates := Candidates(a, s)
	at := slices.IndexFunc(candidates, func(o Obstacle) bool { return o.Key == holder })
	if at < 0 {
		return false
	}
	for other := range asks(a, s) {
		if other.thing == thing && other.entry.Key == holder {
			return false
		}
	}
	app := candidates[at].App
	if app == a.Name {
		return true
	}
	t, record := a.Desired.Apps[app], a.Records.Record(app)
	if t == nil || record == nil || record.Status.Phase == inventory.Suspended {
		return false
	}
	hasFailed := record.Status.Phase == inventory.Failed && record.Progress.Seen == t.Digest
	return len(blocked[app].Givers()) > 0 || t.Pin != nil && !hasFailed
}
