package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
)

// SourceOf is the name under which a source's previews are recorded.
func SourceOf(source string) string { return naming.Derive(source + ".previews") }

// savedState is what must outlast a restart of a pull request that has been answered.
type savedState struct {
	// Told is the head that the comment speaks of.
	Told string `json:"told,omitempty"`
	// Apps are the first of those that it affects.
	Apps []string `json:"apps,omitempty"`
	// Previewed is the head that has had previews, and Since when that began.
	Previewed string    `json:"previewed,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	// Fenced is false if that head was previewed with no network policy among its objects.
	Fenced bool `json:"fenced,omitempty"`
	// Ended is when it was found to be merged or closed.
	Ended time.Time `json:"ended,omitzero"`
}

// forgottenHead is Told for a pull request that has a preview, and so may have a comment, but no saved state.
const forgottenHead = "unknown"

// ledger keeps the saved state of each pull request in the cluster, by number.
type ledger struct {
	store *inventory.Store
	// source is the name under which the previews are recorded.
	source string
	log    *errorLog

	stored state.Ledger
	// stale is set after a write that may or may not have been stored.
	stale bool
}

const ledgerName = "pull-requests"

func (l *ledger) read(ctx context.Context) error {
	all, err := l.store.State().Ledgers(ctx, l.source)
	if err != nil {
		return err
	}
	l.stored = state.Ledger{Source: l.source, Name: ledgerName}
	if len(all) > 0 {
		l.stored = all[0]
	}
	l.stale = false
	return nil
}

// load finds the pull requests that an earlier daemon has answered.
func (l *ledger) load(ctx context.Context) (saved map[int64]savedState, _ error) {
	if err := l.read(ctx); err != nil {
		return nil, err
	}
	if l.stored.Err != nil {
		return nil, l.stored.Err
	}
	_ = json.Unmarshal(l.stored.Content, &saved) // the forge and the records have all that is needed to go on
	return saved, nil
}

func (l *ledger) save(ctx context.Context, pulls map[int64]*pull) error {
	if l.stale {
		if err := l.read(ctx); err != nil {
			return err
		}
	}
	saved := map[int64]savedState{}
	for number, p := range pulls {
		if p.saved.Told != "" || p.saved.Previewed != "" {
			saved[number] = p.saved
		}
	}
	content, err := json.Marshal(saved)
	if err != nil || bytes.Equal(content, l.stored.Content) || len(saved) == 0 && l.stored.Content == nil {
		return err
	}
	l.stored.Content = content
	if err := l.store.State().SaveLedger(ctx, &l.stored); err != nil {
		l.stale = true
		l.log.warn(ctx, err)
		return err
	}
	return nil
}
