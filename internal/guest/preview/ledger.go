package preview

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

// SourceOf is the name under which a source's previews are recorded.
func SourceOf(source string) string { return naming.Derive(source + ".previews") }

// memory is what must outlast a restart of a pull request that has been answered.
type memory struct {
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

// forgottenHead is Told for a pull request that has a preview, and so may have a comment, but no memory.
const forgottenHead = "unknown"

// ledger keeps the memories, by number.
type ledger struct {
	state.Ledger
	// stale is set after a write that may or may not have been stored.
	stale bool
}

const ledgerName = "pull-requests"

func (l *ledger) read(ctx context.Context, d *desk) error {
	name := SourceOf(d.Source.Name)
	all, err := d.home.Inventory().State().Ledgers(ctx, name)
	if err == nil {
		*l = ledger{Ledger: append(all, state.Ledger{Source: name, Name: ledgerName})[0]}
	}
	return err
}

// recall finds the pull requests that an earlier daemon has answered.
func (d *desk) recall(ctx context.Context) error {
	if err := d.ledger.read(ctx, d); err != nil {
		return err
	}
	if d.ledger.Err != nil {
		return d.ledger.Err
	}
	var memories map[int64]memory
	_ = json.Unmarshal(d.ledger.Content, &memories) // the forge and the records have all that is needed to go on
	for number, m := range memories {
		d.pull(number).memory = m
	}
	return nil
}

func (l *ledger) save(ctx context.Context, d *desk) error {
	if l.stale {
		if err := l.read(ctx, d); err != nil {
			return err
		}
	}
	memories := map[int64]memory{}
	for number, p := range d.pulls {
		if p.Told+p.Previewed != "" {
			memories[number] = p.memory
		}
	}
	content, err := json.Marshal(memories)
	if err != nil || bytes.Equal(content, l.Content) || len(memories) == 0 && l.Content == nil {
		return err
	}
	l.Content = content
	if err = d.home.Inventory().State().SaveLedger(ctx, &l.Ledger); err != nil {
		l.stale = true
		d.complain(ctx, err)
	}
	return err
}
