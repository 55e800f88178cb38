package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// renderPatience is how long the Apps of a snapshot wait for each other. Seen
// together they settle moves and conflicts the same way each time; past this,
// a slow App is left behind as unknown.
const renderPatience = 2 * time.Second

// survey turns snapshots into worlds.
type survey struct {
	engine   *engine
	renderer *render.Renderer
	resolver *resolver
	slots    *gate.Gate
	renders  gosync.WaitGroup
	// patience is renderPatience, or zero to wait for every App.
	patience time.Duration
	// ownConfiguration is that of a daemon's RunOptions.
	ownConfiguration func(files map[string]string) error

	mu       gosync.Mutex
	snapshot *source.Snapshot
	// round counts the takes, since one snapshot can be taken again.
	round     int
	taken     time.Time
	failing   bool
	apps      map[string]render.App
	elsewhere map[string]string
	// skipped holds the notices that stand of unknown clusters.
	skipped map[string]string
	// targets are of snapshot; last holds the newest of each App, for reuse.
	targets, last map[string]*target
	running       map[string]bool
	overdue       bool
	deadline      *time.Timer
}

func (e *engine) newSurvey(patience time.Duration) *survey {
	return &survey{
		engine: e, renderer: render.New(e.job.Render), resolver: e.newResolver(), slots: gate.New(16, time.Second), patience: patience,
		last: map[string]*target{}, running: map[string]bool{},
	}
}

// close waits for the renders, whose context must have ended or be left to run out.
func (s *survey) close() {
	s.renders.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.deadline != nil {
		s.deadline.Stop()
	}
	s.renderer.Close()
}

// declaredApps lists a snapshot's Apps.
func (e *engine) declaredApps(snapshot *source.Snapshot) ([]render.App, error) {
	apps, err := e.job.Declared(snapshot)
	if err != nil || len(apps) != 1 || apps[0].Position != "" {
		return apps, err
	}
	for _, record := range e.sortedRecords() {
		file, _, _ := strings.Cut(record.Declaration.Position, ":")
		if file == path.Join(e.settings.Path, render.ConfigFile) || file == configuredApps && record.Settings.Path == e.settings.Path {
			return nil, fmt.Errorf("%s is gone from %s, where it declared the App %s; restore it, or to delete its Apps, run trimtab teardown",
				path.Base(file), e.settings.Path, record.App)
		}
	}
	return apps, nil
}

// take starts on a snapshot, and publishes worlds as its Apps are rendered.
func (s *survey) take(ctx context.Context, snapshot *source.Snapshot) error {
	apps, err := s.engine.declaredApps(snapshot)
	if err != nil {
		return err
	}
	s.renderer.Keep(apps)
	s.resolver.forget(s.unusedSince())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = snapshot
	s.round = s.round + 1
	s.taken = time.Now()
	s.failing = false
	s.apps = make(map[string]render.App, len(apps))
	s.targets = make(map[string]*target, len(apps))
	for _, app := range s.place(apps) {
		app.Spec.Namespace = cmp.Or(app.Spec.Namespace, s.engine.settings.Namespace)
		s.apps[app.Name] = app
		if !s.running[app.Name] {
			s.running[app.Name] = true
			s.renders.Go(func() { s.render(ctx, app.Name) })
		}
	}
	s.resolver.declared.Store(new(s.apps))
	maps.DeleteFunc(s.last, func(name string, _ *target) bool { _, declared := s.apps[name]; return !declared })
	s.overdue = false
	if s.patience > 0 && s.deadline == nil {
		s.deadline = time.AfterFunc(s.patience, s.giveUpWaiting)
	}
	s.publishIfDue()
	return nil
}

// place returns the Apps that go to this cluster. The caller holds s.mu.
func (s *survey) place(apps []render.App) (placed []render.App) {
	here := s.engine.cluster.Name()
	told := s.skipped
	s.elsewhere = map[string]string{}
	s.skipped = map[string]string{}
	for _, app := range apps {
		app, goes, unknown := app.In(here, s.engine.job.known(here))
		if goes {
			placed = append(placed, app)
		} else {
			s.elsewhere[app.Name] = unknown
		}
		if unknown == "" {
			continue
		}
		if unknown != told[app.Name] && s.engine.covers(app.Name) {
			s.engine.emit(event.Event{App: app.Name, Action: event.Notice, Detail: unknown + "; it is skipped there"})
		}
		s.skipped[app.Name] = unknown
	}
	return placed
}

// unusedSince is a time before which nothing was asked that the source still
// needs. It leaves a broken App some minutes to be mended.
func (s *survey) unusedSince() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken.Add(-10 * time.Minute)
}

// fail keeps the last world in force, but lets it delete nothing.
func (s *survey) fail() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = true
	s.engine.unsettle()
}

func (s *survey) giveUpWaiting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overdue = true
	s.deadline = nil
	s.publishIfDue()
}

// render renders one App until it has caught up with the newest snapshot.
func (s *survey) render(ctx context.Context, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.running, name)
	for ctx.Err() == nil {
		snapshot := s.snapshot
		round := s.round
		previous := s.last[name]
		app, declared := s.apps[name]
		if !declared {
			s.renderer.Keep(slices.Collect(maps.Values(s.apps))) // it may have left while it was rendered
			return
		}
		s.mu.Unlock()
		t := s.target(ctx, snapshot, app, previous)
		s.mu.Lock()
		if _, stays := s.apps[name]; stays {
			s.last[name] = t
		}
		if s.snapshot == snapshot && ctx.Err() == nil {
			s.targets[name] = t
			s.publishIfDue()
		}
		if s.round == round {
			return
		}
	}
}

// target renders an App, and returns previous if nothing has changed.
func (s *survey) target(ctx context.Context, snapshot *source.Snapshot, app render.App, previous *target) *target {
	leave, err := s.slots.Enter(ctx)
	if err != nil {
		return &target{app: app}
	}
	defer leave()
	// An App that may stand on its last render does not wait long for a server that hangs.
	record := s.engine.record(app.Name)
	if s.engine.daemon && record != nil && record.Basis.Digest != "" {
		t, slow := s.attempt(ctx, snapshot, app, previous, true)
		if !slow || t.bundle != nil {
			return t
		}
	}
	t, _ := s.attempt(ctx, snapshot, app, previous, false)
	return t
}

// attempt is one render for target. slow is true if it was impatient, and gave up on a remote.
func (s *survey) attempt(ctx context.Context, snapshot *source.Snapshot, app render.App, previous *target, impatient bool) (t *target, slow bool) {
	t = &target{app: app}
	var read references
	traced, remotes := source.WithTrace(ctx)
	remotes.Impatient = impatient
	t.output, t.err = s.renderer.Render(traced, snapshot, app, read.noting(s.resolver.forRender()))
	if s.engine.daemon && worthWaiting(t.err, previous) {
		return &target{app: app}, false
	}
	alike := previous != nil && previous.output == t.output && reflect.DeepEqual(previous.app, app)
	if !alike || t.err != nil || previous.bundle == nil {
		completeVetted(ctx, s.engine, t, s.ownConfiguration)
		if remotes.Used() {
			t.basis = s.basisOf(t, snapshot, &read)
		}
	}
	if alike && fmt.Sprint(previous.err) == fmt.Sprint(t.err) {
		t = previous
	}
	outage := remotes.Outage()
	if outage != nil && s.engine.daemon {
		t = s.standIn(ctx, snapshot, t, previous, outage)
	}
	return t, errors.Is(outage, source.ErrSlow)
}

// worthWaiting reports whether a render's error will pass by itself: a newer
// snapshot is on its way, or this one is fetched again. That gets one chance.
func worthWaiting(err error, previous *target) bool {
	if errors.Is(err, source.ErrLost) {
		return previous == nil || previous.bundle != nil
	}
	return errors.Is(err, source.ErrStale)
}

func (s *survey) publishIfDue() {
	complete := len(s.targets) == len(s.apps)
	if !complete && !s.overdue {
		return
	}
	if complete && s.deadline != nil {
		s.deadline.Stop()
		s.deadline = nil
	}
	if !complete {
		// Gather the stragglers in batches, not a world for each.
		s.overdue = false
		s.deadline = time.AfterFunc(s.patience/4, s.giveUpWaiting)
	}
	targets := maps.Clone(s.targets)
	for name, app := range s.apps {
		if targets[name] == nil {
			targets[name] = &target{app: app}
		}
	}
	s.engine.publish(statement{
		revision: s.snapshot.Revision(), time: s.snapshot.Time(), settled: s.snapshot.Settled() && !s.failing, apps: targets, elsewhere: s.elsewhere,
	})
}
