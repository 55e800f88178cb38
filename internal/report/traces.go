package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statedir"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Traces keeps those of one source's Apps in one cluster in a folder, a file for
// each, and reads them back from there and from the status branch.
type Traces struct {
	// OneShot is true for a command that ends by itself.
	OneShot bool

	dir string
	// branch is nil if the source has none.
	branch *Branch
	notice func(string)

	mu sync.Mutex
	// fetched are the branch's, until the folder has taken their place.
	fetched []inventory.Trace
	// failing is true if the last write to the folder has failed.
	failing bool
}

const (
	// branchPatience bounds the wait for a status branch that is not needed.
	branchPatience = 10 * time.Second
	// wholeMark is a file in a daemon's folder that has had the trace of every record, which the branch has only from that daemon.
	wholeMark = "whole"
)

// OpenTraces makes no connection. branch may be nil.
func OpenTraces(dir, cluster string, job trimsync.Job, branch *Branch) *Traces {
	return &Traces{
		dir:    filepath.Join(dir, cluster, job.SourceName()),
		branch: branch,
		notice: func(text string) { job.Progress(trimsync.Event{Action: trimsync.Notice, Detail: text}) },
	}
}

// Fetch reads the branch. It fails if that is needed, and cannot be read.
func (t *Traces) Fetch(ctx context.Context, isNew bool) error {
	if t.branch == nil {
		return nil
	}
	_, err := os.Stat(filepath.Join(t.dir, wholeMark))
	isWhole := err == nil
	// One that is apart can be away while the source is not, and a one-shot may never have been given its credential.
	isApart := !t.branch.SameRepo || t.branch.ownCredential
	needed := !isNew && !(isApart && (isWhole || t.OneShot))
	reading := ctx
	if !needed {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, branchPatience)
		defer cancel()
	}
	fetched, err := t.branch.traces(reading)
	switch {
	case err == nil:
	case needed || ctx.Err() != nil:
		return fmt.Errorf("the status branch would show a restore of the cluster, and cannot be read: %w", err)
	case !isNew && !isWhole:
		t.notice("it is not known whether the cluster has been restored, and syncing goes on: reading the status branch: " + err.Error())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetched = fetched
	return nil
}

// Known returns the folder's, and those that have been fetched.
func (t *Traces) Known() []inventory.Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	traces := slices.Clone(t.fetched)
	for _, file := range t.files() {
		var trace inventory.Trace
		if content, err := os.ReadFile(file); err == nil && json.Unmarshal(content, &trace) == nil {
			traces = append(traces, trace)
		}
	}
	return traces
}

// Keep writes an App's file, or removes it if the trace has no milestone.
func (t *Traces) Keep(trace inventory.Trace) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteFailure(t.write(trace))
}

// KeepOnly makes the folder whole.
func (t *Traces) KeepOnly(traces []inventory.Trace) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetched = nil
	var err error
	kept := map[string]bool{}
	for _, trace := range traces {
		kept[t.fileOf(trace.App)] = true
		err = errors.Join(err, t.write(trace))
	}
	for _, file := range t.files() {
		if !kept[file] {
			err = errors.Join(err, os.Remove(file))
		}
	}
	if err == nil && !t.OneShot {
		err = statedir.Replace(filepath.Join(t.dir, wholeMark), nil)
	}
	t.noteFailure(err)
}

func (t *Traces) fileOf(app string) string { return filepath.Join(t.dir, app+".json") }

func (t *Traces) files() (files []string) {
	entries, _ := os.ReadDir(t.dir) // there may be none yet
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(t.dir, entry.Name()))
		}
	}
	return files
}

func (t *Traces) write(trace inventory.Trace) error {
	if trace.Milestone == "" {
		if err := os.Remove(t.fileOf(trace.App)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, _ := json.Marshal(trace) // it is only strings
	return statedir.Replace(t.fileOf(trace.App), content)
}

// noteFailure tells a daemon's log once for each spell. A one-shot in CI may have no home to write in.
func (t *Traces) noteFailure(err error) {
	if err != nil && !t.failing && !t.OneShot {
		t.notice("the state directory cannot be written: " + err.Error())
	}
	t.failing = err != nil
}
