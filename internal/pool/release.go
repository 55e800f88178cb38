package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Release has the user's instance destroyed, with its data. To have none is no error.
// It returns once no restore of etcd can undo that, or with a Notice that says why one can.
func (h *Handle) Release(ctx context.Context, user string, wait bool) (Claim, error) {
	released := Claim{Pool: h.book.Pool, Cluster: h.cluster, User: user}
	err := h.edit(ctx, func(b *book) error {
		released.Instance = b.release(user)
		return nil
	})
	switch {
	case err != nil || released.Instance == "":
	case wait:
		err = h.awaitGone(ctx, released.Instance)
	case h.Unheard == "":
		err = h.awaitAnswer(ctx, released.Instance)
	}
	released.Notice = h.Notice()
	return released, err
}

func (h *Handle) awaitAnswer(ctx context.Context, name string) error {
	err := h.untilGoneOr(ctx, name, func(in instance) (bool, error) { return in.Asked == "" || h.book.Notice != "", nil })
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the release of %s stands, but the daemon has yet to take it up: %w", name, err)
	}
	return err
}

func (h *Handle) awaitGone(ctx context.Context, name string) error {
	why := cmp.Or(h.book.Notice, "the daemon has yet to destroy it")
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

// untilGoneOr calls done after each change, for as long as the book lists a released instance.
func (h *Handle) untilGoneOr(ctx context.Context, name string, done func(instance) (bool, error)) error {
	return h.until(ctx, func() (bool, error) {
		err := h.reread(ctx)
		if _, gone := errors.AsType[NotFoundError](err); gone {
			return true, nil
		}
		in := h.book.named(name)
		if err != nil || in == nil {
			return true, err
		}
		if !in.Retired {
			return true, fmt.Errorf("the release of %s has been undone, as by a restore of the cluster; release it again", name)
		}
		return done(*in)
	})
}
