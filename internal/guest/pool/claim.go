package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Claim is an instance that a user has.
type Claim struct {
	Pool    string `json:"pool"`
	Cluster string `json:"cluster"`
	User    string `json:"user"`
	// Instance names its App and its namespace. After a release it is empty if the user had none.
	Instance string    `json:"instance"`
	URL      string    `json:"url"`
	Expires  time.Time `json:"expires,omitzero"`
	// Notice is set if no daemon keeps the pool, or its claims cannot be kept on the status branch.
	Notice string `json:"notice,omitempty"`
}

// Claim returns once the user's instance is ready, and the daemon has granted it. If ctx ends
// first, the claim stands, and the next one waits for the same instance. waiting may be nil.
func (h *Handle) Claim(ctx context.Context, user string, waiting func(instance string)) (Claim, error) {
	for {
		mine, record, err := h.ask(ctx, user)
		if err != nil {
			return Claim{}, err
		}
		// Otherwise it asks again, so that its time starts when it is ready.
		wasReady := mine.standing(record) == ready
		if !wasReady && waiting != nil {
			waiting(mine.Name)
		}
		if err := h.awaitGrant(ctx, mine); err != nil {
			return Claim{}, err
		}
		if !wasReady {
			continue
		}
		taken, err := h.take(ctx, mine)
		if err != nil {
			return Claim{}, err
		}
		if taken {
			h.Unheard = "" // a daemon has granted it
			return Claim{
				Pool: h.state.Pool, Cluster: h.cluster, User: user, Instance: mine.Name, URL: record.Declaration.URL,
				Expires: h.state.named(mine.Name).promised(mine.Expires), Notice: h.Notice(),
			}, nil
		}
	}
}

// ask writes a claim, and returns its instance with its record, which may be nil.
func (h *Handle) ask(ctx context.Context, user string) (mine instance, record *inventory.Record, err error) {
	err = h.edit(ctx, func(p *poolState) error {
		records, err := h.records(ctx, "")
		if err != nil {
			return err
		}
		claimed, err := p.claim(user, false, records)
		if err == nil {
			mine = *claimed
			record = records[claimed.Name]
		}
		return err
	})
	return mine, record, err
}

// take notes that an instance is handed out, provided that the daemon has left it to its user.
func (h *Handle) take(ctx context.Context, mine instance) (taken bool, err error) {
	err = h.edit(ctx, func(p *poolState) error {
		now := p.of(mine.User, false)
		taken = now != nil && now.Name == mine.Name && now.Asked != mine.Asked
		if taken {
			now.Handed = true
		}
		return nil
	})
	return taken, err
}

// awaitGrant also returns nil once the daemon has said that the instance is not the one for this user.
// It gives up an instance that fails before it has been handed out, so that it blocks nobody.
func (h *Handle) awaitGrant(ctx context.Context, mine instance) error {
	var record *inventory.Record
	err := h.until(ctx, func() (bool, error) {
		records, err := h.records(ctx, mine.Name)
		if err = errors.Join(err, h.reread(ctx)); err != nil {
			return false, err
		}
		record = records[mine.Name]
		now := h.state.named(mine.Name)
		switch {
		case now == nil && !mine.Handed && h.state.of(mine.User, false) != nil, now != nil && now.User != mine.User, now != nil && now.Retired && mine.Handed:
			return true, nil
		case now == nil || !now.living():
			return false, UnfitError{fmt.Errorf("the instance %s was released, or expired, before it was ready (%s)", mine.Name, h.whyNot(mine, record))}
		case now.standing(record) == failed:
			return false, UnfitError{fmt.Errorf("the instance %s has failed: %s", mine.Name, record.Status.Message)}
		case record == nil && h.state.Error != "":
			return false, UnfitError{fmt.Errorf("the pool %s can start no instance: %s", h.state.Pool, h.state.Error)}
		}
		return now.standing(record) == ready && now.Asked != mine.Asked, nil
	})
	if _, unfit := errors.AsType[UnfitError](err); !unfit {
		if ctx.Err() != nil {
			return fmt.Errorf("the instance %s is claimed but not ready (%s): %w", mine.Name, h.whyNot(mine, record), err)
		}
		return err
	}
	return errors.Join(err, h.edit(ctx, func(p *poolState) error {
		if still := p.of(mine.User, false); still != nil && still.Name == mine.Name && !still.Handed {
			still.Retired = true
		}
		return nil
	}))
}

// whyNot says what a claim waits for.
func (h *Handle) whyNot(mine instance, record *inventory.Record) string {
	switch now := h.state.named(mine.Name); {
	case now != nil && now.Asked == mine.Asked:
		return cmp.Or(h.state.Notice, "the daemon has yet to grant it")
	case record != nil:
		return cmp.Or(record.Status.Message, "it is starting")
	case mine.Handed:
		return "its record was lost, and the pool has no template to go on from"
	case h.state.count(func(i instance) bool { return i.Retired }) > 0:
		return "it waits for the place of one that is being destroyed"
	}
	return "the daemon has yet to start it"
}
