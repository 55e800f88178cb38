// Package eventlog words the events of one App.
package eventlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// Log outlasts the App's passes, and is safe for concurrent use.
type Log struct {
	App  string
	Emit func(event.Event)

	mu sync.Mutex
	// told holds the texts that are not to be repeated.
	told map[string]bool
}

// Object tells what has happened to one of the App's objects.
func (l *Log) Object(key inventory.Key, action event.Action, detail string) {
	l.Emit(event.Event{App: l.App, Object: key, Action: action, Detail: detail})
}

// Tell tells something of the App as a whole.
func (l *Log) Tell(action event.Action, detail string) { l.Object(inventory.Key{}, action, detail) }

// Once is Tell, unless the same has been told lately.
func (l *Log) Once(action event.Action, detail string) {
	const remembered = 100
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.told[detail] {
		return
	}
	if l.told == nil || len(l.told) >= remembered {
		l.told = map[string]bool{}
	}
	l.told[detail] = true
	l.Tell(action, detail)
}

// Saved tells how a saved record differs from the one before it, which may be nil.
func (l *Log) Saved(before, after *inventory.Record) {
	before = cmp.Or(before, &inventory.Record{})
	was, is := before.Status, after.Status
	for _, notice := range is.Notices {
		if !slices.Contains(was.Notices, notice) {
			l.Tell(event.Notice, notice)
		}
	}
	wasHeld := map[inventory.Key]inventory.Hold{}
	for _, entry := range before.Held() {
		wasHeld[entry.Key] = entry.Hold
	}
	for _, entry := range after.Held() {
		if earlier := wasHeld[entry.Key]; earlier.Reason != entry.Hold.Reason || !earlier.Since.Equal(entry.Hold.Since) {
			l.Object(entry.Key, event.Held, entry.Hold.Reason)
		}
	}
	switch {
	case was.Since.Equal(is.Since) && was.Phase == is.Phase && was.Message == is.Message:
	case is.Phase == inventory.Applying && is.Message == "":
	case is.Phase == inventory.Failed:
		l.Tell(event.Failure, is.Message)
	default:
		l.Tell(event.Status, strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", is.Phase, is.Health, is.Message), ": "))
	}
}
