package rendering

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// This file has what a Loop does in another tool's dialect, where the Apps are found by rendering them.

// gathering is how long the results of renders wait for those that still run, since each look at them costs as much as one at all.
const gathering = 100 * time.Millisecond

// exploration is the search of one snapshot. The Loop's lock guards it.
type exploration struct {
	search   *dialect.Search
	snapshot *source.Snapshot
	// postponed has the Apps whose render waits for another take.
	postponed map[string]bool
	isDone    bool
	declarers []dialect.Declarer
	// isAwaited is true while a look at the search is due.
	isAwaited bool
}

// explore is Take for such a source.
func (l *Loop) explore(ctx context.Context, snapshot *source.Snapshot) error {
	if err := l.Declarations.load(ctx, &l.mu); err != nil {
		return err
	}
	l.Renderer.Resolver.forget(l.unusedSince())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begin(snapshot)
	l.exploring = &exploration{search: dialect.NewSearch(l.Lister.Root(snapshot), &l.Declarations.memory), snapshot: snapshot, postponed: map[string]bool{}}
	l.advance(ctx)
	return nil
}

// Declarers returns the other tool's objects that the last search has found.
func (l *Loop) Declarers() []dialect.Declarer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.exploring == nil {
		return nil
	}
	return l.exploring.declarers
}

// advance starts the renders that are due, and publishes what is known if it is time to. It is called with l.mu held.
func (l *Loop) advance(ctx context.Context) {
	e := l.exploring
	progress := e.search.Next()
	for _, task := range progress.Due {
		if name := task.App.Name; !l.running[name] && !e.postponed[name] {
			l.running[name] = true
			previous := l.last[name]
			l.renders.Go(func() { l.perform(ctx, e, task, previous) })
		}
	}
	e.isDone = len(progress.Due) == 0
	e.declarers = progress.Declarers
	l.adopt(progress)
	l.publishIfDue()
	if !e.isDone {
		return
	}
	l.Renderer.Render.Keep(progress.Rendered)
	rendered := map[string]bool{}
	for _, app := range progress.Rendered {
		rendered[app.Name] = true
	}
	maps.DeleteFunc(l.last, func(name string, _ *desired.Target) bool { return !rendered[name] })
	if e.snapshot.Settled() {
		save := l.Declarations.saver()
		l.renders.Go(func() { save(ctx) })
	}
}

// adopt makes the Loop's placement and targets those of a search.
func (l *Loop) adopt(progress dialect.Progress) {
	placement := Placement{Here: map[string]render.App{}, Elsewhere: progress.Elsewhere, Unknown: map[string]string{}, Hub: progress.Hub}
	targets := map[string]*desired.Target{}
	failed := map[string]*desired.Target{}
	for _, found := range progress.Apps {
		name := found.App.Name
		placement.Here[name] = found.App
		switch t := l.last[name]; {
		case !found.Settled:
		case t != nil && fmt.Sprint(t.Err) == fmt.Sprint(found.Err):
			targets[name] = t
		default:
			t = l.refused[name]
			if t == nil || fmt.Sprint(t.Err) != fmt.Sprint(found.Err) || !reflect.DeepEqual(t.App, found.App) {
				t = l.Source.Builder.Target(found.App, nil, found.Err)
			}
			targets[name], failed[name] = t, t
		}
	}
	for name, stray := range progress.Elsewhere {
		placement.Unknown[name] = stray
		if stray != "" && stray != l.placement.Unknown[name] && l.Source.Covers(name) {
			l.Emit(event.Event{App: name, Action: event.Notice, Detail: stray + "; it is skipped there"})
		}
	}
	l.placement = placement
	l.targets = targets
	if l.exploring.isDone {
		l.refused = failed
	}
}

func (l *Loop) perform(ctx context.Context, e *exploration, task dialect.Task, previous *desired.Target) {
	var t *desired.Target
	if task.Scouting {
		t = l.Renderer.scout(ctx, e.snapshot, task.App)
	} else {
		t = l.Renderer.target(ctx, e.snapshot, task.App, previous)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	name := task.App.Name
	delete(l.running, name)
	if !task.Scouting {
		l.last[name] = t
	}
	switch {
	case ctx.Err() != nil:
		return
	case e != l.exploring:
	case t.Output == nil && t.Err == nil:
		e.postponed[name] = true
	case t.Stands:
		e.search.NoteUnchanged(task)
	default:
		e.search.Note(task, t.Output, t.Err)
	}
	l.lookSoon(ctx)
}

// lookSoon has the search advance: at once if nothing else is being rendered. It is called with l.mu held.
func (l *Loop) lookSoon(ctx context.Context) {
	e := l.exploring
	if len(l.running) == 0 {
		l.advance(ctx)
		return
	}
	if e.isAwaited {
		return
	}
	e.isAwaited = true
	time.AfterFunc(gathering, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		e.isAwaited = false
		// With no render left, the last one has looked, and the Loop may be closed.
		if e == l.exploring && len(l.running) > 0 && ctx.Err() == nil {
			l.advance(ctx)
		}
	})
}

// presumeRecorded adds a target that is not known for each recorded App which the search has not come to.
func (l *Loop) presumeRecorded(targets map[string]*desired.Target) {
	for _, record := range l.Cache.Records() {
		if _, isElsewhere := l.placement.Elsewhere[record.App]; targets[record.App] == nil && !isElsewhere {
			targets[record.App] = &desired.Target{App: render.App{Name: record.App}}
		}
	}
}
