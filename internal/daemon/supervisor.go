package daemon

import (
	"context"
)

// task is something that runs for as long as its digest stays the same.
type task[H any] struct {
	digest string
	// handle is the part of it that others use.
	handle H
	run    func(context.Context)
}

// supervisor keeps named tasks running. It belongs to one goroutine.
type supervisor[H any] map[string]*member[H]

type member[H any] struct {
	task task[H]
	stop context.CancelFunc
	done chan struct{}
}

func (m *member[H]) stopped() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

// set stops the tasks that are gone or changed, and starts the new ones. It
// waits for none: a task starts once the one that it replaces has stopped.
func (c *supervisor[H]) set(ctx context.Context, wanted map[string]task[H]) {
	if *c == nil {
		*c = supervisor[H]{}
	}
	for name, m := range *c {
		if m.task.digest != wanted[name].digest {
			m.stop()
			m.task.digest = ""
		}
		if m.task.digest == "" && m.stopped() {
			delete(*c, name)
		}
	}
	for name, t := range wanted {
		before := (*c)[name]
		if before != nil && before.task.digest != "" {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		m := &member[H]{task: t, stop: stop, done: make(chan struct{})}
		(*c)[name] = m
		go func() {
			defer close(m.done)
			if before != nil {
				<-before.done
			}
			t.run(ctx)
		}()
	}
}

// stop waits until every task has stopped.
func (c *supervisor[H]) stop() {
	c.set(context.Background(), nil)
	for _, m := range *c {
		<-m.done
	}
}

// handles returns those of the running tasks.
func (c *supervisor[H]) handles() map[string]H {
	all := map[string]H{}
	for name, m := range *c {
		if m.task.digest != "" {
			all[name] = m.task.handle
		}
	}
	return all
}
