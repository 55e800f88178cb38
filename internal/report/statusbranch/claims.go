package statusbranch

import "context"

var claimsFile = attachment{name: ".claims", subject: "The claims of a pool changed"}

// Claims is the file in which a branch keeps the claims of a source's pools.
type Claims struct{ Branch *Branch }

// Read returns its content.
func (c Claims) Read(ctx context.Context) ([]byte, error) {
	if err := c.Branch.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.Branch.turn.Release(1)
	tree, err := c.Branch.newest(ctx)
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
