package daemon

import (
	"context"
)

// task is something that runs for as long as its digest stays the same.
type task struct {
	digest string
	// handle is the part of it that others use.
	handle any
	run    func(context.Context)
}

// crew keeps named tasks running. It belongs to one goroutine.
type crew map[string]*member

type member struct {
	task
	stop context.CancelFunc
	done chan struct{}
}

// set stops the tasks that are gone or changed, and starts the new ones. It
// waits for none: a task starts once the one that it replaces has stopped.
func (c *crew) set(ctx context.Context, wanted map[string]task) {
	if *c == nil {
		*c = crew{}
	}
	for name, m := range *c {
		if m.digest != wanted[name].digest {
			m.stop()
			m.digest = ""
		}
	}
	for name, t := range wanted {
		before := (*c)[name]
		if before != nil && before.digest != "" {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		m := &member{t, stop, make(chan struct{})}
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
func (c *crew) stop() {
	c.set(context.Background(), nil)
	for _, m := range *c {
		<-m.done
	}
}

// handles returns those of the running tasks.
func handles[T any](c crew) map[string]T {
	all := map[string]T{}
	for name, m := range c {
		if m.digest != "" {
			all[name] = m.handle.(T)
		}
	}
	return all
}
