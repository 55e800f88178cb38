package work

import (
	"reflect"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// Answers tells whether a controller has answered an App's last change, where its
// status has no generation that would say so. It is safe for concurrent use.
type Answers struct {
	mu      sync.Mutex
	changed map[subject]time.Time
	awaited map[inventory.Key]awaited
}

// subject is an object as a health.Reaction knows it.
type subject struct{ namespace, name string }

// awaited is the status that an object had at the time of a change.
type awaited struct {
	since    time.Time
	status   any
	answered bool
}

// NoteChange takes an object before and after the App has changed it. before is nil if it was absent.
func (as *Answers) NoteChange(key inventory.Key, before, after *observed.Object, now time.Time) {
	if before == nil || after.Generation != 0 && before.Generation == after.Generation {
		return // no status can be about an earlier spec
	}
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.changed == nil {
		as.changed = map[subject]time.Time{}
		as.awaited = map[inventory.Key]awaited{}
	}
	as.changed[subject{key.Namespace, health.Subject(key.Kind, key.Name)}] = now
	if after.Reaction.Within > 0 {
		as.awaited[key] = awaited{since: now, status: after.Custom.Object["status"]}
	}
}

// Due returns until when an object's answer is awaited, which is zero if it is not.
func (as *Answers) Due(key inventory.Key, object *observed.Object) time.Time {
	if object.Reaction.Within == 0 {
		return time.Time{}
	}
	as.mu.Lock()
	defer as.mu.Unlock()
	status := object.Custom.Object["status"]
	wait := as.awaited[key]
	for _, other := range object.Reaction.Others {
		if at := as.changed[subject{key.Namespace, other}]; at.After(wait.since) {
			wait = awaited{since: at, status: status}
		}
	}
	if wait.since.IsZero() {
		return time.Time{}
	}
	wait.answered = wait.answered || !reflect.DeepEqual(wait.status, status)
	as.awaited[key] = wait
	if wait.answered {
		return time.Time{}
	}
	return wait.since.Add(object.Reaction.Within)
}

// Forget is for an App that is healthy, and so awaits nothing.
func (as *Answers) Forget() {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.changed = nil
	as.awaited = nil
}
