package sync

import (
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// This file says which Apps each kind of change concerns. An App whose pass is running is woken
// wherever it might be waiting, since that pass goes by what was known when it began.

// wake asks for a pass over an App, if it is in the queue. The caller holds q.mu.
func (q *queue) wake(app string, why urgency) {
	if s := q.slots[app]; s != nil && why != asleep {
		s.woken = max(s.woken, why)
		q.due.Add(app)
	}
}

// wakeEach asks for the passes that why calls for.
func (q *queue) wakeEach(why func(*slot) urgency) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for app, s := range q.slots {
		q.wake(app, why(s))
	}
}

func (q *queue) wakeOne(app string, why urgency) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wake(app, why)
}

func (q *queue) objectChanged(app string) { q.wakeOne(app, look) }

func (s *slot) mayBeBlocked() bool { return s.last.Blocked || s.running }

// DesiredChanged implements cache.Listener.
func (q *queue) DesiredChanged(before *desired.State, in *cache.Contents) {
	now := in.Desired
	othersChanged := !maps.Equal(before.Apps, now.Apps)
	unknownChanged := !slices.Equal(before.Unknown, now.Unknown)
	q.wakeEach(func(s *slot) urgency {
		switch {
		case before.Apps[s.app] != now.Apps[s.app], before.Known != now.Known:
			return afresh
		case othersChanged && (s.last.Contingent || s.running):
			return afresh
		case s.last.Pruning && (unknownChanged || before.Doubts[s.app] != now.Doubts[s.app]):
			return afresh
		case s.last.Pruning, s.mayBeBlocked(), !before.Settled && now.Settled && in.Requests.Mention(s.app):
			return look
		}
		return asleep
	})
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, app := range in.Apps(q.source) {
		if q.slots[app] == nil {
			q.slots[app] = &slot{app: app}
			q.wake(app, afresh)
		}
	}
}

// RecordChanged implements cache.Listener.
func (q *queue) RecordChanged(app string, before, after *inventory.Record, in *cache.Contents) {
	waiting := in.Desired.NeededBy(app)
	if in.Desired.Removed(app) || before.Declaration.DependsOn != after.Declaration.DependsOn {
		waiting = append(waiting, strings.Split(before.Declaration.DependsOn, ",")...)
	}
	concerned := slices.Concat(in.Desired.Moves.Takers[app], in.Desired.Moves.Givers[app])
	was, is := before.Rollout, after.Rollout
	if was.Asked.ID != is.Asked.ID || !slices.Equal(was.Asked.Apps, is.Asked.Apps) {
		concerned = slices.Concat(concerned, was.Asked.Apps, is.Asked.Apps)
	}
	if !slices.Equal(was.DrainedFor, is.DrainedFor) || after.App == "" {
		concerned = slices.AppendSeq(concerned, maps.Keys(in.Drains))
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if was.Pin.To != "" && is.Pin.To == "" {
		concerned = slices.Collect(maps.Keys(q.slots)) // any may hold an object that was rolled back
	}
	blocked := list.Filter(waiting, func(other string) bool { return q.slots[other] != nil && q.slots[other].mayBeBlocked() })
	for _, other := range slices.Concat(concerned, blocked) {
		if other != app {
			q.wake(other, look)
		}
	}
}

// RequestsChanged implements cache.Listener.
func (q *queue) RequestsChanged(before state.Requests, in *cache.Contents) {
	differ := func(app string) bool { return in.Requests.Differ(before, app) }
	q.wakeEach(func(s *slot) urgency {
		switch {
		case in.Requests.Syncs(before, s.app):
			return thorough
		case differ(s.app), slices.ContainsFunc(in.Desired.Moves.Givers[s.app], differ):
			return afresh
		}
		return asleep
	})
}

// StraysFound implements cache.Listener. An App that has left the source is queued again.
func (q *queue) StraysFound(app string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.slots[app] == nil {
		q.slots[app] = &slot{app: app, lost: true}
	}
	q.wake(app, afresh)
}

// provided wakes the Apps that wait on others, after one has applied a Namespace or CRD, or has handed objects over.
func (q *queue) provided(by string, handedOver bool) {
	q.wakeEach(func(s *slot) urgency {
		if s.app != by && (s.last.Contingent || s.running || handedOver && s.last.Pruning) {
			return afresh
		}
		return asleep
	})
}

// otherClusterChanged wakes the Apps that wait for their turn among the clusters.
func (q *queue) otherClusterChanged(in *cache.Contents) {
	q.wakeEach(func(s *slot) urgency {
		if s.mayBeBlocked() && isOrdered(in.Desired.Apps[s.app]) {
			return look
		}
		return asleep
	})
}
