package sync

import (
	"context"
	gosync "sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// urgency says how much of what an App's passes remember still holds.
type urgency int

const (
	asleep urgency = iota
	// look follows a watch event: failures keep their backoff, and holds stand.
	look
	// afresh follows a change that may have lifted a failure or a hold.
	afresh
	// thorough also compares every object, in case a watch has missed something.
	thorough
)

// queue runs a pass over an App when something that concerns it has changed, or when its last
// pass asked for one. An App has one pass at a time, and a pass never waits for the cluster to
// catch up: it ends, and is woken again. So a new commit is never stuck behind an old one's rollout.
type queue struct {
	source *work.Source
	due    workqueue.TypedDelayingInterface[string]
	// passEnded is sent after each pass, with true if its App is gone for good.
	passEnded await.Broadcast[bool]

	mu    gosync.Mutex
	slots map[string]*slot
}

// slot is one App's place in the queue.
type slot struct {
	app string
	// lost is true for an App of which nothing is left but objects that no record lists.
	lost bool
	// worker belongs to the pass that runs.
	worker *worker

	// These are guarded by queue.mu.
	woken   urgency
	running bool
	// last is the result of the last pass, and next is when that asked for another.
	last work.Result
	next time.Time
}

func newQueue(source *work.Source) *queue {
	return &queue{source: source, due: workqueue.NewTypedDelayingQueue[string](), slots: map[string]*slot{}}
}

// run starts a pass for each App that is due, until ctx ends. The gate bounds how many Apps
// hold decoded objects at once, and stops counting one that is stuck on a slow request.
func (q *queue) run(ctx context.Context, start func(func(context.Context)), pass func(context.Context, *slot)) {
	context.AfterFunc(ctx, q.due.ShutDown)
	passes := gate.New(2*q.source.Concurrency, 2*time.Second)
	for {
		app, ended := q.due.Get()
		if ended || ctx.Err() != nil {
			return
		}
		s := q.ifDue(app)
		if s == nil {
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
			pass(ctx, s)
		})
	}
}

// ifDue returns nil for a wake that a pass has answered already, and for a timer that a later pass has put off.
func (q *queue) ifDue(app string) *slot {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.slots[app]
	if s != nil && s.woken == asleep && time.Now().Before(s.next) {
		q.due.AddAfter(app, time.Until(s.next))
		return nil
	}
	return s
}

// begin returns why a pass runs, and the result of the one before. The caller has the cache locked.
func (q *queue) begin(s *slot) (urgency, work.Result) {
	q.mu.Lock()
	defer q.mu.Unlock()
	woken := s.woken
	s.woken = asleep
	s.running = true
	return woken, s.last
}

// end schedules an App's next pass, and reports whether the App is gone for good. The caller has the cache locked.
func (q *queue) end(s *slot, a *work.App, mayBeGone bool) (gone bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.running = false
	s.last = a.Result
	s.next = a.Next.Time()
	if mayBeGone && s.woken == asleep {
		delete(q.slots, s.app)
		return true
	}
	if !s.next.After(time.Now()) {
		s.last.Final = false // its next pass is due at once
	}
	q.due.AddAfter(s.app, time.Until(s.next))
	return false
}

func (q *queue) hasBegun() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.slots) > 0
}

// stateOf reports whether an App is in the queue, and whether a pass over it runs.
func (q *queue) stateOf(app string) (queued, running bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.slots[app]
	return s != nil, s != nil && s.running
}

func (q *queue) atRest(wait bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, s := range q.slots {
		if s.running || s.woken != asleep || !s.last.Final || wait && s.last.Settling {
			return false
		}
	}
	return true
}
