// Package queue runs a pass over an App when something that concerns it has changed, or when its last
// pass asked for one. An App has one pass at a time, and a pass never waits for the cluster to
// catch up: it ends, and is woken again. So a new commit is never stuck behind an old one's rollout.
package queue

import (
	"cmp"
	"context"
	sync "sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Urgency says how much of what an App's passes remember still holds.
type Urgency int

// The urgencies.
const (
	asleep Urgency = iota
	// look follows a watch event: failures keep their backoff, and holds stand.
	look
	// Afresh follows a change that may have lifted a failure or a hold.
	Afresh
	// Thorough also compares every object, in case a watch has missed something.
	Thorough
)

// Queue has a slot for each App of one source. It is a cache.Listener, and its lock comes after the cache's.
type Queue struct {
	source *work.Source
	due    workqueue.TypedDelayingInterface[string]
	// PassEnded is sent after each pass, with true if its App is gone for good.
	PassEnded await.Broadcast[bool]

	mu    sync.Mutex
	slots map[string]*slot
}

// slot is one App's place in the queue.
type slot struct {
	app string
	// lost is as in Start, until the first pass has begun.
	lost    bool
	woken   Urgency
	running bool
	// last is the result of the last pass, and next is when that asked for another.
	last work.Result
	next time.Time
}

// New returns an empty queue, which must be Run.
func New(source *work.Source) *Queue {
	return &Queue{source: source, due: workqueue.NewTypedDelayingQueue[string](), slots: map[string]*slot{}}
}

// Run starts a pass for each App that is due, until ctx ends. The pass must call Begin and End.
func (q *Queue) Run(ctx context.Context, start func(func(context.Context)), pass func(ctx context.Context, app string)) {
	context.AfterFunc(ctx, q.due.ShutDown)
	// This bounds how many Apps hold decoded objects at once, and stops counting one that is stuck on a slow request.
	passes := gate.New(2*q.source.Concurrency, 2*time.Second)
	for {
		app, ended := q.due.Get()
		if ended || ctx.Err() != nil {
			return
		}
		if !q.isDue(app) {
			q.due.Done(app)
			continue
		}
		leave, err := passes.Enter(ctx)
		if err != nil {
			return
		}
		start(func(ctx context.Context) {
			defer q.due.Done(app)
			defer leave()
			pass(ctx, app)
		})
	}
}

// isDue is false for a wake that a pass has answered already, and for a timer that a later pass has put off.
func (q *Queue) isDue(app string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.slots[app]
	if s != nil && s.woken == asleep && time.Now().Before(s.next) {
		q.due.AddAfter(app, time.Until(s.next))
		return false
	}
	return s != nil
}

// Start is what the queue knows of a pass that begins.
type Start struct {
	Urgency Urgency
	// Last is the result of the pass before.
	Last work.Result
	// Lost is true for the first pass over an App of which nothing is left but objects that no record lists.
	Lost bool
}

// Begin takes up what an App has been woken for. The caller has the cache locked. An App that is not in the queue has nothing.
func (q *Queue) Begin(app string) Start {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := cmp.Or(q.slots[app], &slot{})
	start := Start{Urgency: s.woken, Last: s.last, Lost: s.lost}
	s.woken = asleep
	s.lost = false
	s.running = true
	return start
}

// End schedules an App's next pass. One that may be gone leaves the queue unless it has been woken
// meanwhile, which End reports. The caller has the cache locked, and sends PassEnded afterwards.
func (q *Queue) End(a *work.App, mayBeGone bool) (gone bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.slots[a.Name]
	s.running = false
	s.last = a.Result
	s.next = a.Next.Time()
	if mayBeGone && s.woken == asleep {
		delete(q.slots, a.Name)
		return true
	}
	if !s.next.After(time.Now()) {
		s.last.Final = false // its next pass is due at once
	}
	q.due.AddAfter(a.Name, time.Until(s.next))
	return false
}

// HasBegun reports whether any App is in the queue.
func (q *Queue) HasBegun() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.slots) > 0
}

// StateOf reports whether an App is in the queue, and whether a pass over it runs.
func (q *Queue) StateOf(app string) (queued, running bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.slots[app]
	return s != nil, s != nil && s.running
}

// AtRest reports whether every App has come as far as it can by itself: as far as being applied, or with wait as being healthy.
func (q *Queue) AtRest(wait bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, s := range q.slots {
		if s.running || s.woken != asleep || !s.last.Final || wait && s.last.Settling {
			return false
		}
	}
	return true
}
