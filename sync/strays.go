package sync

import (
	"context"
	"errors"
	"slices"
	gosync "sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	// searchLasts is how long one search for a source's objects serves all its Apps.
	searchLasts = 10 * time.Second
	// One that is incomplete lasts twice as long as the one before, up to this.
	searchLastsAtMost = time.Hour
)

// searchStrays looks, after a loss, for the objects that have the source's labels and are in no record.
func (p *pass) searchStrays(ctx context.Context) {
	bereft := p.takeBereft()
	if !p.draft.Progress.Searching && len(bereft) == 0 || p.world.obscure(p.app) {
		return
	}
	found := p.labelled.search(ctx, p.cluster.client, p.owner(p.app))
	p.recordStrays(found.byApp[p.app])
	p.handOutStrays(found.byApp, p.app)
	p.draft.Progress.Searching = !found.complete
	if !found.complete {
		p.again(time.Until(found.until))
		return
	}
	for _, app := range bereft {
		if len(found.byApp[app]) == 0 && p.currentWorld().removed(app) {
			_ = p.cluster.store.DiscardOutputs(ctx, p.name, app) // the next start tries again
		}
	}
}

// takeBereft returns, to one pass of a declared App, those that have lost their records. One
// that has left the source, or declares none of its objects any more, would not notice that itself.
func (p *pass) takeBereft() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.bereft) == 0 || p.target == nil || p.world.alone || p.world.obscure(p.app) {
		return nil
	}
	bereft := filter(p.bereft, p.covers)
	p.bereft = nil
	return bereft
}

// recordStrays lists those that the App does not declare, so that their deletion is held, or in a preview done.
func (p *pass) recordStrays(strays []inventory.Entry) {
	for _, entry := range strays {
		if p.terms().Confined {
			entry.Doubt = inventory.Doubt{}
		}
		if _, recorded := p.entries[entry.Key]; !recorded && !p.world.declares(p.app, entry.Key) && !p.world.obscure(p.app) {
			p.entries[entry.Key] = entry
		}
	}
}

// handOutStrays tells the other Apps of their objects, since they may have nothing else to notice the loss by.
// One that has left the source gets a worker again.
func (e *engine) handOutStrays(byApp map[string][]inventory.Entry, except string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for app, entries := range byApp {
		record, w := e.records[app], e.workers[app]
		isStray := func(entry inventory.Entry) bool {
			return len(e.world.declared[entry.Key]) == 0 && (record == nil || !record.Has(entry.Key))
		}
		if e.dry || app == except || !e.covers(app) || !slices.ContainsFunc(entries, isStray) {
			continue
		}
		if w == nil {
			w = newWorker(e, app)
			w.unsaved = &inventory.Record{Source: e.name, App: app, Settings: e.settings, Progress: inventory.Progress{Lost: true}}
			e.workers[app] = w
			e.start(w.run)
		}
		w.strays = filter(entries, isStray)
		w.wake(wakeAfresh)
	}
}

// takeStrays returns what has been handed to the App, once it is known what the App declares.
func (p *pass) takeStrays() (strays []inventory.Entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.world.obscure(p.app) {
		strays, p.strays = p.strays, nil
	}
	return strays
}

// labelled finds a source's objects by their labels, once for all the Apps that have lost their records together.
type labelled struct {
	mu   gosync.Mutex
	last finds
	// pause is how long the last one lasts.
	pause time.Duration
}

// finds has an entry for each object, whose deletion would be held. It is complete
// unless an outage has kept a kind from being listed. A kind that is forbidden is passed over.
type finds struct {
	byApp    map[string][]inventory.Entry
	complete bool
	until    time.Time
}

func (l *labelled) search(ctx context.Context, client *kube.Client, owner marker.Owner) finds {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.last.until) {
		return l.last
	}
	all, unanswered, err := client.Kinds(ctx, time.Now().Add(-searchLasts))
	all = filter(all, func(kind kinds.Kind) bool { return kind.Stored && kind.Kind != "Event" })
	selector := labels.Set{marker.OriginLabel: owner.Origin, marker.SourceLabel: owner.Source}.String()
	lists, failures := mapEach(8, all, func(kind kinds.Kind) ([]*kube.Object, error) {
		objects, _, err := client.List(ctx, kube.Query{Kind: kind, Labels: selector})
		if err != nil && classify(err) != passing {
			return nil, nil
		}
		return objects, err
	})
	found := finds{byApp: map[string][]inventory.Entry{}, complete: errors.Join(append(failures, err)...) == nil && len(unanswered) == 0}
	for i, kind := range all {
		for _, object := range lists[i] {
			if app := marker.OwnerOf(object).App; fields.Read(kind.Kind, &object.ObjectMeta).Managed() {
				found.byApp[app] = append(found.byApp[app], foundEntry(kind, object))
			}
		}
	}
	l.pause = min(2*l.pause, searchLastsAtMost)
	if found.complete || l.last.complete || l.pause == 0 {
		l.pause = searchLasts
	}
	found.until = time.Now().Add(l.pause)
	l.last = found
	return found
}

func foundEntry(kind kinds.Kind, object *kube.Object) inventory.Entry {
	entry := unrecordedEntry(inventory.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name})
	entry.Resource = kind.Resource
	entry.UID = string(object.UID)
	entry.Adopted = true
	return entry
}

// unrecordedEntry stands for one that was lost. It masks the object, and holds its deletion.
func unrecordedEntry(key inventory.Key) inventory.Entry {
	entry := inventory.Entry{
		Key:       key,
		Order:     [3]int{0, 0, stageOf(schema.GroupKind{Group: key.Group, Kind: key.Kind})},
		Sensitive: true,
		Doubt:     inventory.Doubt{Reason: "the App's record was lost, so it is not known why it left the source", Unrecorded: true},
	}
	if entry.Order[2] == stageDefinitions {
		entry.Order[0] = phaseDefinitions
	}
	return entry
}
