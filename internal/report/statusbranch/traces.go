package statusbranch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/statedir"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// Traces keeps those of one source in one cluster on this machine, and reads them back from there and from the status branch.
type Traces struct {
	// cached is in the user's cache, for all commands. It may not be writable, as in CI or in a pod.
	cached traceFolder
	// own is in a daemon's state directory, and "" for a one-shot.
	own traceFolder
	// branch is nil if the source has none.
	branch   *Branch
	progress func(event.Event)

	mu sync.Mutex
	// fetched are the branch's, until the folders have taken their place.
	fetched []inventory.Trace
	// failing is true if the last write to own has failed.
	failing bool
}

// branchPatience bounds the wait for a status branch that is not needed.
const branchPatience = 10 * time.Second

// OpenTraces makes no connection. branch may be nil, and only a daemon has a folder of its own.
func OpenTraces(s setup.Setup, cluster *trimsync.Cluster, job trimsync.Job, branch *Branch, ownFolder string) *Traces {
	// The server's address tells one cluster from another of the same name.
	cache := statedir.Default("milestones", cluster.Client().Server(), s.Config.StateNamespace, s.Config.Origin)
	within := filepath.Join(cluster.Name(), job.SourceName())
	t := &Traces{cached: traceFolder(filepath.Join(cache, within)), branch: branch, progress: job.Progress}
	if ownFolder != "" {
		t.own = traceFolder(filepath.Join(ownFolder, within))
	}
	return t
}

// Fetch reads the branch. It fails if that is needed, and cannot be read.
func (t *Traces) Fetch(ctx context.Context, isNew bool) error {
	if t.branch == nil {
		return nil
	}
	// One that is apart can be away while the source is not. A daemon's
	// whole folder has all of it, and a one-shot may never have been given its credential.
	isApart := !t.branch.SameRepo || t.branch.ownCredential
	isOptional := isNew || isApart && (t.own == "" || t.own.isWhole())
	reading := ctx
	if isOptional {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, branchPatience)
		defer cancel()
	}
	fetched, err := t.branch.traces(reading)
	switch {
	case err == nil:
	case !isOptional || ctx.Err() != nil:
		return fmt.Errorf("the status branch would show a restore of the cluster, and cannot be read: %w", err)
	case !isNew && t.own == "":
		t.notice("it is not known whether the cluster has been restored, and syncing goes on: reading the status branch: " + err.Error())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetched = fetched
	return nil
}

// Known returns the folders', and those that have been fetched.
func (t *Traces) Known() []inventory.Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	var own []inventory.Trace
	if t.own != "" {
		own = t.own.read()
	}
	return slices.Concat(t.fetched, own, t.cached.read())
}

// Keep writes an App's trace, or removes it if it has no milestone.
func (t *Traces) Keep(trace inventory.Trace) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.cached.keep(trace)
	if t.own != "" {
		t.noteFailure(t.own.keep(trace))
	}
}

// KeepOnly makes the folders whole.
func (t *Traces) KeepOnly(traces []inventory.Trace) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetched = nil
	_ = t.cached.keepOnly(traces)
	if t.own == "" {
		return
	}
	err := t.own.keepOnly(traces)
	if err == nil {
		err = t.own.markWhole()
	}
	t.noteFailure(err)
}

// noteFailure tells the log once for each spell.
func (t *Traces) noteFailure(err error) {
	if err != nil && !t.failing {
		t.notice("the state directory cannot be written: " + err.Error())
	}
	t.failing = err != nil
}

func (t *Traces) notice(text string) {
	t.progress(event.Event{Action: event.Notice, Detail: text})
}
