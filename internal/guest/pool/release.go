package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// answerTimeout is how long a release waits for each answer of a daemon, which may have crashed just now.
const answerTimeout = archiveTimeout + 5*time.Second

// Release has the user's instance destroyed, with its data. To have none is no error.
// It returns once no restore of etcd can undo that, or with a Notice that says why one can.
func (h *Handle) Release(ctx context.Context, user string, wait bool) (Claim, error) {
	if err := h.awaitAnswer(ctx, h.awaitMending); err != nil {
		return Claim{}, err
	}
	released := Claim{Pool: h.state.Pool, Cluster: h.cluster, User: user}
	err := h.edit(ctx, func(p *poolState) error {
		released.Instance = p.release(user)
		return nil
	})
	switch {
	case err != nil || released.Instance == "":
	case wait:
		err = h.awaitGone(ctx, released.Instance)
	default:
		err = h.awaitAnswer(ctx, func(ctx context.Context) error { return h.awaitArchiving(ctx, released.Instance) })
	}
	released.Notice = h.Notice()
	return released, err
}

// awaitAnswer gives up on a daemon that does not answer, in time for the release to be written all the same.
func (h *Handle) awaitAnswer(ctx context.Context, await func(context.Context) error) error {
	if h.Unheard != "" {
		return nil
	}
	timeout := answerTimeout
	if deadline, bounded := ctx.Deadline(); bounded {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	brief, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := await(brief)
	if err == nil || brief.Err() == nil || ctx.Err() != nil {
		return err
	}
	h.Unheard = fmt.Sprintf("No daemon has answered for the pool %s, so nobody may be there to destroy its instances.", h.state.Pool)
	return h.reread(ctx) // an edit may have been cut short
}

// awaitMending returns once the pool's state lists all that a restore of etcd had taken from it, or has a Notice.
func (h *Handle) awaitMending(ctx context.Context) error {
	err := h.edit(ctx, func(p *poolState) error {
		p.Asked = question(p.Asked)
		return nil
	})
	if err != nil {
		return err
	}
	asked := h.state.Asked
	return h.until(ctx, func() (bool, error) {
		err := h.reread(ctx)
		return h.state.Asked != asked || h.state.Notice != "", err
	})
}

func (h *Handle) awaitArchiving(ctx context.Context, name string) error {
	return h.untilGoneOr(ctx, name, func(in instance) (bool, error) { return in.Asked == "" || h.state.Notice != "", nil })
}

func (h *Handle) awaitGone(ctx context.Context, name string) error {
	why := cmp.Or(h.state.Notice, "the daemon has yet to destroy it")
	err := h.untilGoneOr(ctx, name, func(instance) (bool, error) {
		records, err := h.records(ctx, name)
		if record := records[name]; record != nil && record.Status.Phase != inventory.Synced {
			why = cmp.Or(record.Status.Message, "it is being destroyed")
		}
		return false, err
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the instance %s is released but not gone (%s): %w", name, why, err)
	}
	if err == nil {
		h.Unheard = "" // a daemon has destroyed it
	}
	return err
}

// untilGoneOr calls done after each change, for as long as the pool's state lists a released instance.
func (h *Handle) untilGoneOr(ctx context.Context, name string, done func(instance) (bool, error)) error {
	return h.until(ctx, func() (bool, error) {
		err := h.reread(ctx)
		if _, gone := errors.AsType[NotFoundError](err); gone {
			return true, nil
		}
		in := h.state.named(name)
		if err != nil || in == nil {
			return true, err
		}
		if !in.Retired {
			return true, fmt.Errorf("the release of %s has been undone, as by a restore of the cluster; release it again", name)
		}
		return done(*in)
	})
}
