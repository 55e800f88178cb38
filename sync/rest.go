package sync

import (
	"context"
	"errors"
	"fmt"
)

// awaitRest returns once every App has come as far as it can by itself.
func (e *engine) awaitRest(ctx context.Context) error {
	for !e.atRest() {
		select {
		case <-e.rested:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (e *engine) atRest() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, w := range e.workers {
		if w.running || w.woken != 0 || !w.final {
			return false
		}
	}
	return e.world.known && !e.world.rendering
}

// caughtUp returns the revision in force if every record speaks of it, and else "".
func (e *engine) caughtUp() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.world.known || e.world.rendering {
		return ""
	}
	for name := range e.workers {
		record, t := e.records[name], e.world.apps[name]
		if record == nil && t != nil || record != nil && record.Err == nil && record.Progress.Seen != t.seen() {
			return ""
		}
	}
	return e.world.revision
}

// unrecorded returns the failures that no record could be made to show. The
// engine must be closed.
func (e *engine) unrecorded() error {
	var failures []error
	for name, w := range e.workers {
		if w.recordErr != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, w.recordErr))
		}
	}
	return errors.Join(failures...)
}
