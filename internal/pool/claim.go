package pool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/internal/statestore"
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
	// Notice is set if no daemon keeps the pool.
	Notice string `json:"notice,omitempty"`
}

// NotFoundError means that no pool of that name takes claims.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

// Handle is one pool in one cluster. Only a daemon starts, grants and destroys its instances.
type Handle struct {
	// Notice goes with each Claim.
	Notice string

	store   *inventory.Store
	cluster string
	ledger  statestore.Ledger
	book    book
}

// All returns the pools of a cluster.
func All(ctx context.Context, store *inventory.Store, cluster string) (all []*Handle, err error) {
	ledgers, err := statestore.Of(store).Ledgers(ctx, "")
	for _, ledger := range ledgers {
		if b, ok := bookIn(ledger); ok {
			all = append(all, &Handle{store: store, cluster: cluster, ledger: ledger, book: b})
		}
	}
	return all, err
}

// Find picks the pool called SOURCE/POOL, or POOL where that is unique.
func Find(all []*Handle, name string) (*Handle, error) {
	var places []string
	all = slices.DeleteFunc(slices.Clone(all), func(h *Handle) bool { return name != h.book.Pool && name != h.book.Source+"/"+h.book.Pool })
	for _, h := range all {
		places = append(places, h.book.Source+"/"+h.book.Pool+" in "+h.cluster)
	}
	switch len(all) {
	case 0:
		return nil, NotFoundError(fmt.Sprintf("there is no pool %s; declare it in trimtab.yaml, and have trimtab run sync that source", name))
	case 1:
		return all[0], nil
	}
	return nil, NotFoundError(fmt.Sprintf("several pools are called %s; name the source or the cluster of one of %s", name, strings.Join(places, ", ")))
}

func (h *Handle) reread(ctx context.Context) error {
	all, err := All(ctx, h.store, h.cluster)
	if err != nil {
		return err
	}
	found, err := Find(all, h.book.Source+"/"+h.book.Pool)
	if err == nil {
		h.ledger, h.book = found.ledger, found.book
	}
	return err
}

func (h *Handle) records(ctx context.Context, app string) (map[string]*inventory.Record, error) {
	records, err := h.store.Records(ctx, h.ledger.Source, app)
	byName := map[string]*inventory.Record{}
	for _, record := range records {
		byName[record.App] = record
	}
	return byName, err
}

// edit changes the book, again for as long as others get there first.
func (h *Handle) edit(ctx context.Context, change func(*book) error) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		before, _ := json.Marshal(h.book) // it was decoded from JSON
		if err := change(&h.book); err != nil {
			return err
		}
		if h.ledger.Content, _ = json.Marshal(h.book); bytes.Equal(before, h.ledger.Content) {
			return nil
		}
		if err := statestore.Of(h.store).SaveLedger(ctx, &h.ledger); !apierrors.IsConflict(err) {
			return err
		}
		await.Sleep(ctx, wait.Jitter(pause, 1))
		if err := h.reread(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// until calls done after each change of the cluster's records.
func (h *Handle) until(ctx context.Context, done func() (bool, error)) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed := await.NewSignal()
	watching.Go(func() { statestore.Of(h.store).WatchLedgers(ctx, h.ledger.Source, changed.Send) })
	watching.Go(func() { h.store.WatchRecords(ctx, h.ledger.Source, func(*inventory.Record, bool) { changed.Send() }) })
	for {
		if ended, err := done(); ended || err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}

// Claim returns once the user's instance is ready, and the daemon has granted it. If ctx ends
// first, the claim stands, and the next one waits for the same instance. waiting may be nil.
func (h *Handle) Claim(ctx context.Context, user string, waiting func(instance string)) (Claim, error) {
	var mine instance
	var record *inventory.Record
	take := func(b *book) error {
		records, err := h.records(ctx, "")
		if err != nil {
			return err
		}
		taken, err := b.claim(user, false, records)
		if err == nil {
			mine, record = *taken, records[taken.Name]
		}
		return err
	}
	err := h.edit(ctx, take)
	for err == nil && (!mine.Handed || fitnessOf(record) != ready) {
		if waiting != nil && fitnessOf(record) != ready {
			waiting(mine.Name)
		}
		if err = h.awaitGrant(ctx, mine); err == nil {
			err = h.edit(ctx, take)
		}
	}
	if err != nil {
		return Claim{}, err
	}
	return Claim{h.book.Pool, h.cluster, user, mine.Name, record.Declaration.URL, h.grantedExpiry(ctx, mine, record), h.Notice}, nil
}

// renewalPatience bounds the wait of a user who has an instance already.
const renewalPatience = 2 * time.Second

// grantedExpiry promises no more time than the daemon has a copy of.
func (h *Handle) grantedExpiry(ctx context.Context, mine instance, record *inventory.Record) time.Time {
	granted := record.Terms.Expires
	if !lastsUntil(granted, mine.Expires) && h.Notice == "" {
		ctx, cancel := context.WithTimeout(ctx, renewalPatience)
		defer cancel()
		// Whatever ends the wait, the user has the time that was granted before.
		_ = h.until(ctx, func() (bool, error) {
			records, err := h.records(ctx, mine.Name)
			if record := records[mine.Name]; record != nil {
				granted = record.Terms.Expires
			}
			return lastsUntil(granted, mine.Expires), err
		})
	}
	if lastsUntil(granted, mine.Expires) {
		return mine.Expires
	}
	return granted
}

// awaitGrant also returns nil once the daemon has said that the instance is not the one for this user.
// It gives up an instance that fails before it has been handed out, so that it blocks nobody.
func (h *Handle) awaitGrant(ctx context.Context, mine instance) error {
	why := "only trimtab run starts one"
	err := h.until(ctx, func() (bool, error) {
		records, err := h.records(ctx, mine.Name)
		if err = errors.Join(err, h.reread(ctx)); err != nil {
			return false, err
		}
		record := records[mine.Name]
		switch {
		case h.book.Halted != "":
			why = h.book.Halted
		case fitnessOf(record) == ready:
			why = "only trimtab run grants a claim"
		case record != nil:
			why = cmp.Or(record.Status.Message, "it is starting")
		}
		switch now := h.book.named(mine.Name); {
		case now != nil && now.User != mine.User, now == nil && h.book.of(mine.User, false) != nil:
			return true, nil
		case now == nil || !now.living():
			return false, UnfitError{fmt.Errorf("the instance %s was released, or expired, before it was ready (%s)", mine.Name, why)}
		case fitnessOf(record) == failed:
			return false, UnfitError{fmt.Errorf("the instance %s has failed: %s", mine.Name, record.Status.Message)}
		case record == nil && h.book.Error != "":
			return false, UnfitError{fmt.Errorf("the pool %s can start no instance: %s", h.book.Pool, h.book.Error)}
		}
		return isGranted(record, mine.User) || mine.Handed && fitnessOf(record) == ready, nil
	})
	if _, unfit := errors.AsType[UnfitError](err); !unfit {
		if ctx.Err() != nil {
			return fmt.Errorf("the instance %s is claimed but not ready (%s): %w", mine.Name, why, err)
		}
		return err
	}
	return errors.Join(err, h.edit(ctx, func(b *book) error {
		if still := b.of(mine.User, false); still != nil && still.Name == mine.Name && !still.Handed {
			still.Retired = true
		}
		return nil
	}))
}

// Release has the user's instance destroyed, with its data. To have none is no error.
func (h *Handle) Release(ctx context.Context, user string, wait bool) (Claim, error) {
	released := Claim{Pool: h.book.Pool, Cluster: h.cluster, User: user, Notice: h.Notice}
	err := h.edit(ctx, func(b *book) error {
		released.Instance = ""
		for i := range b.Instances {
			if in := &b.Instances[i]; in.User == user && !in.Lent {
				in.Retired, released.Instance = true, in.Name
			}
		}
		return nil
	})
	if err != nil || !wait || released.Instance == "" {
		return released, err
	}
	return released, h.until(ctx, func() (bool, error) {
		err := h.reread(ctx)
		if _, gone := errors.AsType[NotFoundError](err); gone {
			return true, nil
		}
		return h.book.count(func(i instance) bool { return i.Name == released.Instance }) == 0, err
	})
}
