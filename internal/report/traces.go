package report

import (
	"bytes"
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
	// branchPatience bounds the wait for a status branch that can be away while the source is not.
	branchPatience = 10 * time.Second
	// wholeMark is a file in a folder that has had all that the branch showed.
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
func (t *Traces) Fetch(ctx context.Context) error {
	fetched, err := t.readBranch(ctx)
	if err != nil {
		return fmt.Errorf("the status branch would show a restore of the cluster, and cannot be read: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fetched = fetched
	return nil
}

// readBranch does without a branch that can be away while the source is not, if the folder
// is whole. So does a one-shot, which may never have been given that branch's credential.
func (t *Traces) readBranch(ctx context.Context) ([]inventory.Trace, error) {
	if t.branch == nil {
		return nil, nil
	}
	_, err := os.Stat(filepath.Join(t.dir, wholeMark))
	isWhole := err == nil
	isApart := !t.branch.SameRepo || t.branch.ownCredential
	if !isApart || !isWhole && !t.OneShot {
		return t.branch.traces(ctx)
	}
	patient, cancel := context.WithTimeout(ctx, branchPatience)
	defer cancel()
	traces, err := t.branch.traces(patient)
	if err != nil && !isWhole && ctx.Err() == nil {
		t.notice("it is not known whether the cluster has been restored, and syncing goes on: reading the status branch: " + err.Error())
	}
	return traces, context.Cause(ctx)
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
	if err == nil {
		err = replaceFile(filepath.Join(t.dir, wholeMark), nil)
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
	return replaceFile(t.fileOf(trace.App), content)
}

// noteFailure tells a daemon's log once for each spell. A one-shot in CI may have no home to write in.
func (t *Traces) noteFailure(err error) {
	if err != nil && !t.failing && !t.OneShot {
		t.notice("the state directory cannot be written: " + err.Error())
	}
	t.failing = err != nil
}

// replaceFile leaves either the old content or the new.
func replaceFile(file string, content []byte) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
