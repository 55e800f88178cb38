package report

import (
	"context"
	"fmt"
)

var claimsFile = attachment{name: ".claims", subject: "The claims of a pool changed"}

// Claims is the file in which a branch keeps the claims of a source's pools.
type Claims struct{ Branch *Branch }

// Read returns its content. A caller that has a copy of its own gets nothing, and no error, from a branch that is apart and away.
func (c Claims) Read(ctx context.Context, hasCopy bool) ([]byte, error) {
	isOptional := hasCopy && c.Branch.isApart()
	reading, cancel := withPatience(ctx, isOptional)
	defer cancel()
	content, err := c.read(reading)
	if err != nil && (!isOptional || ctx.Err() != nil) {
		return nil, fmt.Errorf("the status branch would show the claims that a restore has undone, and cannot be read: %w", err)
	}
	return content, nil
}

func (c Claims) read(ctx context.Context) ([]byte, error) {
	if err := c.Branch.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.Branch.turn.Release(1)
	tree, _, err := c.Branch.readNewest(ctx)
	if err != nil {
		return nil, err
	}
	return c.Branch.content(tree, claimsFile)
}

// Amend commits what change makes of its content.
func (c Claims) Amend(ctx context.Context, change func([]byte) []byte) error {
	if err := c.Branch.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.Branch.turn.Release(1)
	return c.Branch.amend(ctx, claimsFile, change)
}
