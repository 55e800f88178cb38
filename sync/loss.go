package sync

import (
	"context"
	"slices"
	gosync "sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/fields"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// isUnrecorded reports whether an object has this source's labels, and yet the App that they
// name does not list it. Objects are recorded before they are applied, so a record was lost.
// One that comes from an App which has not got over that counts too.
func (p *pass) isUnrecorded(key inventory.Key, live *observed) bool {
	if _, recorded := p.entries[key]; recorded || live == nil || !live.managed || live.deleting || live.owner != p.owner(live.owner.App) {
		return false
	}
	record := p.record(live.owner.App)
	return record == nil || !record.Has(key) || record.Progress.Lost && !p.world.declares(record.App, key)
}

// noticeLoss starts the recovery of an App whose objects show that a record was
// lost, and reports whether they do. A guest's are for whoever renders it to decide on.
func (p *pass) noticeLoss(ctx context.Context, steps []*step) (bool, error) {
	if p.world.alone || p.draft.Progress.Lost {
		return false, nil
	}
	lost, err := p.showsLoss(ctx, steps)
	if !lost {
		return false, err
	}
	p.draft.Progress.Lost, p.draft.Progress.LostAt = true, p.world.revision
	declared := map[inventory.Key]bool{}
	for _, s := range steps {
		declared[s.key] = true
		if p.isUnrecorded(s.key, s.live) && p.mayTake(s) {
			p.entries[s.key] = inventory.Entry{Key: s.key, Resource: s.kind.Resource, Order: s.order, UID: s.live.uid, Adopted: true, Sensitive: true}
		}
	}
	found := p.labelled.byApp(ctx, p.cluster.client, p.owner(p.app))
	for _, entry := range found[p.app] {
		if _, recorded := p.entries[entry.Key]; !recorded && !declared[entry.Key] {
			p.entries[entry.Key] = entry
		}
	}
	p.recoverRemoved(found)
	return true, nil
}

// recoverRemoved starts a worker for each App that has objects, and neither a record nor a place in the source.
func (e *engine) recoverRemoved(found map[string][]inventory.Entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for app, entries := range found {
		if e.dry || !e.covers(app) || !e.world.removed(app) || e.records[app] != nil || e.workers[app] != nil {
			continue
		}
		w := newWorker(e, app)
		w.unsaved = &inventory.Record{Source: e.name, App: app, Settings: e.settings, Progress: inventory.Progress{Lost: true}, Entries: entries}
		e.workers[app] = w
		w.wake(wakeAfresh)
		e.start(w.run)
	}
}

// mayTake is false for a step whose live object is another App's, which may still want it.
func (p *pass) mayTake(s *step) bool {
	owner := s.live.owner.App
	return owner == p.app || !p.world.obscure(owner) && !p.world.declares(owner, s.key)
}

func (p *pass) showsLoss(ctx context.Context, steps []*step) (bool, error) {
	for _, s := range steps {
		if !p.isUnrecorded(s.key, s.live) || !p.mayTake(s) {
			continue
		}
		// The watch may lag behind a deletion.
		object, err := p.client.Get(ctx, s.ref())
		if err != nil || p.isUnrecorded(s.key, p.key.observe(s.kind, object)) {
			return err == nil, err
		}
	}
	// An App of nothing but runs can have left no object to tell by.
	traceless := len(steps) > 0 && !slices.ContainsFunc(steps, func(s *step) bool { return s.live != nil || !s.isJob() && !s.isRunHook() })
	if !traceless || p.draft.Progress.Change > 0 || p.draft.Progress.LostAt != "" || len(p.world.moves.givers[p.app]) > 0 {
		return false, nil
	}
	if p.othersShowLoss(ctx) {
		return true, nil
	}
	return p.cluster.store.HadRecord(ctx, p.name, p.app)
}

// othersShowLoss reports whether another App of the source has lost its record just now.
func (p *pass) othersShowLoss(ctx context.Context) bool {
	for name, t := range p.world.apps {
		if record := p.record(name); t.bundle == nil || record != nil && len(record.Entries) > 0 {
			continue
		}
		if slices.ContainsFunc(p.resolve(ctx, t.bundle), func(s *step) bool { return p.isUnrecorded(s.key, s.live) }) {
			return true
		}
	}
	return slices.ContainsFunc(p.sortedRecords(), func(r *inventory.Record) bool {
		return r.Progress.LostAt != "" && r.Progress.LostAt == p.world.revision
	})
}

// labelled finds a source's objects by their labels, once for all the Apps that have lost their records together.
type labelled struct {
	mu    gosync.Mutex
	at    time.Time
	found map[string][]inventory.Entry
}

// byApp returns an entry for each object of an owner's source, whose deletion would be held. It
// passes over a kind that cannot be listed, whose objects then merely stay.
func (l *labelled) byApp(ctx context.Context, client *kube.Client, owner marker.Owner) map[string][]inventory.Entry {
	const fresh = 10 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.at) < fresh {
		return l.found
	}
	kinds, _, _ := client.Kinds(ctx, time.Now().Add(-fresh))
	kinds = filter(kinds, func(kind kube.Kind) bool { return kind.Stored && kind.Kind != "Event" })
	selector := labels.Set{marker.OriginLabel: owner.Origin, marker.SourceLabel: owner.Source}.String()
	lists, _ := mapEach(8, kinds, func(kind kube.Kind) ([]*kube.Object, error) {
		objects, _, err := client.List(ctx, kube.Query{Kind: kind, Labels: selector})
		return objects, err
	})
	l.at, l.found = time.Now(), map[string][]inventory.Entry{}
	for i, kind := range kinds {
		for _, object := range lists[i] {
			if app := marker.OwnerOf(object).App; fields.Read(kind.Kind, &object.ObjectMeta).Managed() {
				l.found[app] = append(l.found[app], foundEntry(kind, object))
			}
		}
	}
	return l.found
}

func foundEntry(kind kube.Kind, object *kube.Object) inventory.Entry {
	entry := inventory.Entry{
		Key:       inventory.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name},
		Resource:  kind.Resource,
		Order:     [3]int{0, 0, stageOf(kind.GroupKind)},
		UID:       string(object.UID),
		Adopted:   true,
		Sensitive: true,
		Doubt:     inventory.Doubt{Reason: "the App's record was lost, so it is not known why it left the source", Unrecorded: true},
	}
	if entry.Order[2] == stageDefinitions {
		entry.Order[0] = phaseDefinitions
	}
	return entry
}
