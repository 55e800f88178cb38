package sync

import (
	"context"
	"errors"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// RunOptions configure the daemon.
type RunOptions struct {
	// ID tells this daemon from others. One that restarts with the same ID
	// resumes its Lease at once, so no two may ever run with it at a time. The
	// default is a random one.
	ID string
	// Succeeds is the ID of a daemon that is known to have stopped, whose Lease
	// need not run out first.
	Succeeds string
	// Events turns on Kubernetes Events, which are about the Apps' records.
	Events bool
	// Observe, if set, is called with the source's state at first and soon after
	// each change. It must not block.
	Observe func(State)
	// Report, if set, is called with the source's state once changes have come
	// to rest, and again later if it fails. No sync waits for it.
	Report func(context.Context, State) error
	// OwnConfiguration, if set, is called with the files of each Configuration that
	// an App renders, and that declares this very source. An error fails that App.
	OwnConfiguration func(files map[string]string) error
}

// State is how a source and its Apps stand.
type State struct {
	// Branch is the git branch that the source follows, if any.
	Branch string
	// Revision is the newest one read, and Error says why its Apps cannot be listed.
	Revision, Error string
	// ReadError says why the source cannot be read, and ReportError why Report has failed.
	ReadError, ReportError string
	// Current is true once every record tells how its App stands at Revision.
	Current bool
	// Milestone is the source's own, which Report should keep where Job.Traces finds it.
	Milestone inventory.Milestone
	// Records are sorted by App, and must not be changed.
	Records []*inventory.Record
}

// Run keeps the cluster equal to the source until ctx ends, and then returns
// nil. It waits while another writer holds the source's Lease, and outlasts
// outages of the cluster and the source.
func (c *Cluster) Run(ctx context.Context, job Job, options RunOptions) error {
	return c.persist(ctx, mode{daemon: true, only: job.only()}, job, options, func(ctx context.Context, e *engine) error {
		return (&daemon{engine: e, report: options.Report, observe: options.Observe, noted: await.NewSignal()}).run(ctx, options)
	})
}

// daemon is an engine that follows its source.
type daemon struct {
	*engine
	report  func(context.Context, State) error
	observe func(State)
	// noted is signalled when status changes.
	noted await.Signal

	state    gosync.Mutex
	status   inventory.Source
	snapshot *source.Snapshot
	// declarationError is status.Error if the fault is in the source's content.
	declarationError string
}

const (
	// firstSnapshotPatience is how long drift goes unrepaired if the source hangs at the start.
	firstSnapshotPatience = 10 * time.Second
	// Renders that failed are tried again after these times, and those between.
	firstRenderRetry, lastRenderRetry = 2 * time.Second, time.Minute
)

func (d *daemon) run(ctx context.Context, options RunOptions) error {
	// Drift is repaired even while git is away, so this cannot wait for the status branch.
	if err := d.heedOwnTraces(ctx); err != nil {
		return err
	}
	stored, err := d.cluster.store.Sources(ctx, d.name)
	if err != nil {
		return err
	}
	d.status = append(stored, inventory.Source{Name: d.name})[0]
	survey := d.newSurvey(renderPatience)
	defer survey.close()
	survey.ownConfiguration = options.OwnConfiguration
	var running gosync.WaitGroup
	defer running.Wait()
	saved := d.status
	running.Go(func() { d.saveStatus(ctx, saved) })
	running.Go(func() { d.cluster.state.WatchRequests(ctx, d.name, d.setRequests) })
	if d.observe != nil {
		running.Go(func() { d.observeChanges(ctx) })
	}
	if d.report != nil {
		running.Go(func() { d.reportChanges(ctx) })
	} else {
		d.note(func() { d.status.ReportError = "" })
	}

	sightings := make(chan sighting)
	running.Go(func() {
		d.job.Source.Watch(ctx, func(snapshot *source.Snapshot, err error) {
			select {
			case sightings <- sighting{snapshot, err}:
			case <-ctx.Done():
			}
		})
	})
	return d.follow(ctx, survey, sightings)
}

// sighting is what one look at the source found.
type sighting struct {
	snapshot *source.Snapshot
	err      error
}

// follow renders whenever the source, or anything else that renders read, has changed.
func (d *daemon) follow(ctx context.Context, s *survey, sightings <-chan sighting) error {
	remotes := d.job.Source.Remotes().Follow(s.resolver.changed.Send)
	defer remotes.Stop()
	var last sighting
	// listed is false while the Apps of the last snapshot are not known.
	var listed bool
	retry := firstRenderRetry
	for timer := time.NewTimer(firstSnapshotPatience); ; timer.Reset(retry) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case last = <-sightings:
			retry = firstRenderRetry
		case <-s.resolver.changed:
			retry = firstRenderRetry
		case <-timer.C:
			retry = min(2*retry, lastRenderRetry)
			world := d.currentWorld()
			if world.known && len(world.unknown) == 0 && (listed || last.snapshot == nil) {
				continue
			}
		}
		remotes.Forget(s.unusedSince())
		listed = d.take(ctx, s, last.snapshot, last.err)
	}
}

// take reports whether the snapshot's Apps could be listed.
func (d *daemon) take(ctx context.Context, s *survey, snapshot *source.Snapshot, readErr error) (listed bool) {
	if snapshot != nil {
		if err := d.fetchTraces(ctx); err != nil {
			snapshot = nil
			readErr = err
		}
	}
	var declarationErr error
	if snapshot != nil {
		declarationErr = s.take(ctx, snapshot)
	}
	failure := errors.Join(readErr, declarationErr)
	if snapshot == nil || failure != nil {
		s.fail()
	}
	// A file of a directory that has changed again is no fault: a newer snapshot is on its way.
	overtaken := errors.Is(declarationErr, source.ErrStale) && !errors.Is(declarationErr, source.ErrLost)
	if snapshot == nil && readErr == nil || overtaken {
		return false
	}
	d.note(func() {
		if text := textOf(failure); text != d.status.Error && text != "" {
			d.emit(event.Event{Action: event.Failure, Detail: text + " (nothing is deleted meanwhile)"})
		}
		if errors.Is(failure, source.ErrUntrusted) {
			d.declarationError = textOf(failure)
		}
		d.status.Error = textOf(failure)
		if snapshot != nil {
			if snapshot.Revision() != d.status.Revision {
				d.emit(event.Event{Action: event.Status, Detail: "at revision " + snapshot.Revision()})
			}
			d.snapshot = snapshot
			d.status.Revision = snapshot.Revision()
			d.declarationError = textOf(declarationErr)
		}
	})
	d.recorded.Send()
	return failure == nil
}

func (d *daemon) note(change func()) {
	d.state.Lock()
	defer d.state.Unlock()
	change()
	d.noted.Send()
	d.observed.Send()
}

// saveStatus keeps the source's record equal to d.status.
func (d *daemon) saveStatus(ctx context.Context, saved inventory.Source) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.noted:
		}
		d.state.Lock()
		status := d.status
		d.state.Unlock()
		if status == saved || d.cluster.store.SaveSource(ctx, status) == nil {
			saved = status
		} else if await.Sleep(ctx, 2*time.Second) {
			d.noted.Send()
		}
	}
}
