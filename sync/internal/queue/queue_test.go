package queue

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// counted is a running queue over the Apps db and web, which depends on db. Each pass takes a second.
type counted struct {
	queue *Queue
	cache *cache.Cache

	mu     sync.Mutex
	passes []string
	// next is when a pass asks for another, and blocked whether it waits for another App.
	next    time.Duration
	blocked bool
}

func start(t *testing.T, next time.Duration, blocked bool) *counted {
	source := &work.Source{Concurrency: 1}
	c := &counted{queue: New(source), next: next, blocked: blocked}
	c.cache = cache.New(source, nil, nil, c.queue)
	run := func(pass func(context.Context)) { go pass(t.Context()) }
	go c.queue.Run(t.Context(), run, func(_ context.Context, app string) {
		c.queue.Begin(app)
		a := &work.App{Name: app}
		c.mu.Lock()
		c.passes = append(c.passes, app)
		a.Result = work.Result{Final: true, Blocked: c.blocked}
		a.Next.Within(c.next)
		c.mu.Unlock()
		time.Sleep(time.Second)
		c.queue.End(a, false)
	})
	web := &desired.Target{App: render.App{Spec: render.AppSpec{DependsOn: []render.Dependency{{App: "db"}}}}}
	c.cache.Publish(desired.Statement{Apps: map[string]*desired.Target{"db": {}, "web": web}})
	c.expect(t, 10*time.Second, "db", "web")
	return c
}

// expect lets time go by, and checks which passes have begun since the last call.
func (c *counted) expect(t *testing.T, after time.Duration, want ...string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	slices.Sort(c.passes)
	if !slices.Equal(c.passes, want) {
		t.Errorf("the passes were %q, want %q", c.passes, want)
	}
	c.passes = nil
}

func TestWakesDuringAPassComeToOneMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, time.Hour, false)
		c.queue.ObjectChanged("web")
		c.expect(t, 0, "web")
		c.queue.ObjectChanged("web")
		c.queue.ObjectChanged("web")
		if c.queue.AtRest(false) {
			t.Error("it is at rest during a pass")
		}
		c.expect(t, time.Minute, "web")
		if !c.queue.AtRest(false) {
			t.Error("it is not at rest afterwards")
		}
	})
}

func TestOnlyTheTimerOfTheLastPassCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, time.Minute, false)
		c.mu.Lock()
		c.next = time.Hour
		c.mu.Unlock()
		c.queue.ObjectChanged("web")
		c.expect(t, 10*time.Second, "web")
		c.expect(t, 30*time.Minute, "db")
		c.expect(t, 31*time.Minute+10*time.Second, "db", "web")
	})
}

func TestARecordWakesOnlyTheAppsThatWaitForIt(t *testing.T) {
	for blocked, want := range map[bool][]string{true: {"web"}, false: nil} {
		synctest.Test(t, func(t *testing.T) {
			c := start(t, time.Hour, blocked)
			c.cache.Wrote("db", &inventory.Record{App: "db"})
			c.expect(t, 10*time.Second, want...)
		})
	}
}
