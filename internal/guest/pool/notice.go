package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

// noteFailure has a book say why its claims are not archived, and tells the log once for each spell.
func (k *Keeper) noteFailure(b *book) {
	failure := k.archivist.failure
	if failure == nil {
		b.Notice = ""
		return
	}
	if b.Notice == "" {
		slog.Warn("claims cannot be committed to the status branch; trying again", "source", b.Source, "pool", b.Pool, "error", failure)
	}
	b.Notice = "a new user waits for an instance to start, and a restore of the cluster could undo a renewal or a release, since claims cannot be committed to the status branch: " + failure.Error()
}

// halt tells those who claim why nothing is granted, and returns that cause.
func (k *Keeper) halt(ctx context.Context, cause error) error {
	const halted = "no claim is granted or ended until the status branch, which would show a restore of the cluster, has been read"
	cause = fmt.Errorf("%s: %w", halted, cause)
	for name, ledger := range k.ledgers {
		if b, ok := bookIn(ledger); ok && !strings.HasPrefix(b.Notice, halted) {
			b.Notice = cause.Error()
			content, _ := json.Marshal(b) // it is only text and numbers
			if err := k.store(ctx, name, content); err != nil {
				return errors.Join(cause, err)
			}
		}
	}
	return cause
}
