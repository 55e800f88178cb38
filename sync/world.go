package sync

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// target is what the source says of one App. It never changes. With neither a
// bundle nor an error, the App is still being rendered.
type target struct {
	app    render.App
	output *render.Output
	bundle *bundle
	err    error
	// digest identifies the output or the error.
	digest string
	rules  map[int]*health.Rule // by place in the spec
	// pin is set if the bundle is a stored output, in place of what was rendered.
	pin *inventory.Pin
	// replaced is then what was rendered.
	replaced *target
	// terms are set for an App that is hosted.
	terms inventory.Terms
	// basis is set if the App uses remotes.
	basis inventory.Basis
}

func (t *target) rendering() bool { return t.bundle == nil && t.err == nil }

const seenRemoved = "removed"

// seen is what the record of an App has as Progress.Seen. t is nil if the App is removed.
func (t *target) seen() string {
	if t == nil {
		return seenRemoved
	}
	return t.digest
}

// complete fills in what follows from a target's App, and its output or error.
func (e *engine) complete(t *target) *target {
	if t.err == nil {
		t.bundle, t.err = newBundle(t.output, t.app.Spec, e.key, e.cluster.options.StateNamespace)
	}
	if t.err != nil {
		t.bundle = nil
		t.digest = e.key.of(t.err.Error())
	} else {
		t.digest = t.bundle.digest
	}
	t.rules = map[int]*health.Rule{}
	for i, rule := range t.app.Spec.Health {
		if compiled, err := health.Compile(rule.Healthy, rule.Degraded, rule.Message); err == nil { // else it is in app.Err
			t.rules[i] = compiled
		}
	}
	return t
}

// statement is what a source says to one cluster at one revision.
type statement struct {
	revision string
	time     time.Time
	// settled is false while nothing may be deleted.
	settled bool
	apps    map[string]*target
	// elsewhere holds the Apps that go to other clusters, each with the reason,
	// if any, to think that a mistake.
	elsewhere map[string]string
	// alone is true if it speaks of one App, and nothing of the source's others.
	alone bool
}

// world is a statement with all that follows from it. It never changes.
type world struct {
	statement
	// known is false until a snapshot has been read and its Apps listed.
	known bool

	// declared holds each object under its key with and without a namespace,
	// since only the cluster knows which kinds have one.
	declared map[inventory.Key][]string
	// withheld has, in the same way, what the source declares for an App and its rollback leaves out.
	withheld map[inventory.Key]string
	moves    moves
	kinds    map[schema.GroupKind]definition
	// unknown lists the Apps whose content is not known; rendering is true if
	// that may still change without a new revision.
	unknown   []string
	rendering bool
	// dependants lists, for each App, those that name it in dependsOn.
	dependants map[string][]string
	// doubts holds the reason, for some Apps, to hold all their deletions.
	doubts map[string]doubt
}

// doubt is a hold that follows from how much is removed at once.
type doubt struct {
	reason string
	// lasting doubts are recorded, since applying the new objects hides them.
	lasting bool
	code    inventory.HoldCode
}

// next returns the world that follows this one.
func (w *world) next(said statement, records map[string]*inventory.Record) *world {
	next := &world{statement: said, known: true, kinds: map[schema.GroupKind]definition{}, dependants: map[string][]string{}}
	names := slices.Sorted(maps.Keys(said.apps))
	next.relate(names)
	// Most commits change objects, and leave alone which there are.
	next.declared = w.declared
	next.withheld = w.withheld
	next.moves = w.moves
	if !w.known || !slices.Equal(w.unknown, next.unknown) || !maps.EqualFunc(w.apps, said.apps, declareAlike) {
		next.declared, next.withheld = declarations(names, said.apps)
		next.moves = next.findMoves(records)
	}
	next.doubts = next.weighRemovals(records)
	return next
}

func (w *world) relate(names []string) {
	for _, name := range names {
		t := w.apps[name]
		for _, dependency := range t.app.Spec.DependsOn {
			w.dependants[dependency] = append(w.dependants[dependency], name)
		}
		if t.bundle == nil {
			w.unknown = append(w.unknown, name)
			w.rendering = w.rendering || t.rendering()
			continue
		}
		maps.Copy(w.kinds, t.bundle.kinds)
	}
}

func (t *target) objects() []*object {
	if t.bundle == nil {
		return nil
	}
	return t.bundle.objects
}

func declareAlike(a, b *target) bool {
	alike := func(a, b *target) bool {
		return a.bundle == b.bundle || slices.EqualFunc(a.objects(), b.objects(), func(a, b *object) bool { return keyOf(a.Object, true) == keyOf(b.Object, true) })
	}
	return alike(a, b) && (a.replaced == nil && b.replaced == nil || alike(a.rendered(), b.rendered()))
}

// keys yields each object's key with and without a namespace.
func (t *target) keys(yield func(inventory.Key) bool) {
	for _, o := range t.objects() {
		if !yield(keyOf(o.Object, true)) || !yield(keyOf(o.Object, false)) {
			return
		}
	}
}

// declarations gives each object its Apps, in the order of names. A rollback takes
// no object back from an App that declares it now.
func declarations(names []string, apps map[string]*target) (declared map[inventory.Key][]string, withheld map[inventory.Key]string) {
	declared = map[inventory.Key][]string{}
	withheld = map[inventory.Key]string{}
	revived := map[inventory.Key]string{}
	for _, name := range names {
		t := apps[name]
		only := []string{name}
		var rendered map[inventory.Key]bool
		if t.replaced != nil {
			rendered = map[inventory.Key]bool{}
			for key := range t.replaced.keys {
				rendered[key] = true
				withheld[key] = name
			}
		}
		for key := range t.keys {
			switch earlier := declared[key]; {
			case rendered != nil && !rendered[key]:
				revived[key] = name
			case earlier == nil:
				declared[key] = only // which is full, so that append copies it
			case earlier[len(earlier)-1] != name:
				declared[key] = append(earlier, name)
			}
		}
	}
	for key, name := range revived {
		if declared[key] == nil {
			declared[key] = []string{name}
		}
	}
	maps.DeleteFunc(withheld, func(key inventory.Key, _ string) bool { return declared[key] != nil })
	return declared, withheld
}

// outlastsRollback reports whether an entry stays although its App's rollback leaves it
// out. The source declares it, and either it was there before the App had it, or it is a
// Job that has completed and would otherwise run again once the rollback ends.
func (w *world) outlastsRollback(app string, entry inventory.Entry) bool {
	completed := entry.Run.Result == inventory.Healthy && !isHookRun(entry.Run.ID)
	untaken := entry.UID == "" && entry.Hold.Code == inventory.HoldReplacesData
	return (entry.Adopted && !untaken || completed || isUndone(entry)) && w.withheld[entry.Key] == app
}

func (w *world) declares(app string, key inventory.Key) bool {
	_, found := slices.BinarySearch(w.declared[key], app)
	return found
}

// removed reports whether the source no longer has the App.
func (w *world) removed(app string) bool { return w.known && w.apps[app] == nil }

// obscure reports whether the App may declare anything at all.
func (w *world) obscure(app string) bool { return !w.known || slices.Contains(w.unknown, app) }

// mayKeep reports whether an App declares an object, or may do so for all that is known.
func (w *world) mayKeep(app string, key inventory.Key) bool {
	return w.obscure(app) || w.declares(app, key)
}

// tally counts recorded objects, and those of them that leave the source.
type tally struct{ all, leaving int }

func (t *tally) add(other tally) {
	t.all = t.all + other.all
	t.leaving = t.leaving + other.leaving
}
func (t tally) everything() bool { return t.all > 0 && t.leaving == t.all }

func (w *world) tally(record *inventory.Record) (t tally) {
	for _, entry := range record.Entries {
		leaves := !w.obscure(record.App) && len(w.declared[entry.Key]) == 0 && !w.outlastsRollback(record.App, entry)
		// A volume that has been held for months is no part of this removal.
		if leaves && entry.Hold.Reason != "" && entry.Doubt.Reason == "" && w.keepsSomething(record.App) {
			continue
		}
		t.all++
		if leaves {
			t.leaving++
		}
	}
	return t
}

func (w *world) keepsSomething(app string) bool {
	t := w.apps[app]
	return t != nil && t.bundle != nil && len(t.bundle.objects) > 0
}

// weighRemovals finds the removals that look more like an accident than a wish.
func (w *world) weighRemovals(records map[string]*inventory.Record) map[string]doubt {
	var whole tally
	doubts := map[string]doubt{}
	byApp := map[string]tally{}
	bySet := map[string]tally{}
	setStays := map[string]bool{}
	for name, record := range records {
		t := w.tally(record)
		set := record.Declaration.Set
		// To name another cluster is as plain a wish as there is.
		if reason, moved := w.elsewhere[name]; moved {
			doubts[name] = doubt{reason: reason, code: inventory.HoldUnknownCluster}
			continue
		}
		inSet := bySet[set]
		inSet.add(t)
		whole.add(t)
		byApp[name] = t
		bySet[set] = inSet
		setStays[set] = setStays[set] || !w.removed(name)
	}

	for name, t := range byApp {
		switch set := records[name].Declaration.Set; {
		case t.leaving == 0:
		case !w.removed(name) && !w.keepsSomething(name):
			doubts[name] = doubt{code: inventory.HoldMassRemoval, reason: fmt.Sprintf("the path %s holds no objects, so the App would lose everything", w.apps[name].app.Spec.Path)}
		case len(w.apps)+len(w.elsewhere) == 0:
			doubts[name] = doubt{code: inventory.HoldMassRemoval, reason: "the source declares no App, so it would lose everything"}
		// One object in the place of another is a rename.
		case !w.removed(name) && t.everything() && t.all > 1:
			doubts[name] = doubt{reason: "none of the App's objects is left in the source", lasting: true}
		case set != "" && !setStays[set] && bySet[set].everything():
			doubts[name] = doubt{reason: "the AppSet " + set + " would lose every App", lasting: true}
		case whole.everything() && (whole.all > 1 || w.removed(name)):
			doubts[name] = doubt{reason: "none of the source's objects is left in it", lasting: true}
		case whole.leaving > 10 && 2*whole.leaving > whole.all:
			doubts[name] = doubt{reason: fmt.Sprintf("%d of the source's %d objects would go at once", whole.leaving, whole.all), lasting: true}
		}
	}
	return doubts
}
