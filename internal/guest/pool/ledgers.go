package pool

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
)

// ledgerCache holds the ledgers of a source's pools, and reads them again only after a change.
type ledgerCache struct {
	store *inventory.Store
	// source is the name under which the instances are recorded.
	source string

	// byPool belongs to the goroutine that calls refresh and save.
	byPool map[string]state.Ledger
	// current is false when the ledgers must be read again.
	current atomic.Bool
}

// watch signals each change until ctx ends.
func (c *ledgerCache) watch(ctx context.Context, changed await.Signal) {
	c.store.State().WatchLedgers(ctx, c.source, func() {
		c.current.Store(false)
		changed.Send()
	})
}

func (c *ledgerCache) refresh(ctx context.Context) error {
	wasCurrent := c.current.Swap(true)
	if wasCurrent {
		return nil
	}
	all, err := c.store.State().Ledgers(ctx, c.source)
	if err != nil {
		c.current.Store(false)
		return err
	}
	c.byPool = map[string]state.Ledger{}
	for _, ledger := range all {
		c.byPool[ledger.Name] = ledger
	}
	return nil
}

// save writes a pool's ledger if it differs, or with no content deletes it.
func (c *ledgerCache) save(ctx context.Context, pool string, content []byte) error {
	ledger := c.byPool[pool]
	if bytes.Equal(content, ledger.Content) {
		return nil
	}
	ledger.Source = c.source
	ledger.Name = pool
	ledger.Content = content
	if err := c.store.State().SaveLedger(ctx, &ledger); err != nil {
		c.current.Store(false)
		return err
	}
	c.byPool[pool] = ledger
	if content == nil {
		delete(c.byPool, pool)
	}
	return nil
}
