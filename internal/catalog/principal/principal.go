// Package principal says who makes a request, and what they may do.
//
// Each edge establishes a Principal once: the command line, the API from a bearer
// token, and the dashboard from a sign-in. Whatever changes something on request
// takes it, has it check the right, and asks it for the name to store.
package principal

import (
	"cmp"
	"context"
	"errors"
)

// Right is what a Principal may do. A larger one allows more.
type Right int

// The rights.
const (
	None Right = iota
	Read
	Write
)

// Principal is whoever makes a request. The zero value may do nothing.
type Principal struct {
	Right Right
	// name is empty for one that each cluster knows by a name of its own.
	name string
	// owner, if set, takes the place of name as the owner of what it deploys.
	owner string
}

// CommandLine returns the user who runs a command. Only the clusters' own access rules hold them back.
func CommandLine() Principal { return Principal{Right: Write} }

// API returns the bearer of a token.
func API(right Right) Principal { return Principal{Right: right, name: "the API", owner: "api"} }

// Dashboard returns somebody who has signed in with a token.
func Dashboard(right Right) Principal { return Principal{Right: right, name: "the dashboard"} }

// ErrReadOnly means that a Principal may change nothing.
var ErrReadOnly = errors.New("this token can only read")

// CheckWrite returns ErrReadOnly unless p may make changes. An edge may call it early,
// to refuse a request before reading it.
func (p Principal) CheckWrite() error {
	if p.Right < Write {
		return ErrReadOnly
	}
	return nil
}

// UserLookup asks a cluster by what name it knows this process.
type UserLookup func(context.Context) (string, error)

// Name returns what an App's status and history call p. It uses lookup only if p has no name of its own.
func (p Principal) Name(ctx context.Context, lookup UserLookup) (string, error) {
	if p.name != "" {
		return p.name, nil
	}
	return lookup(ctx)
}

// Owner returns the owner of an App that p deploys without naming one.
func (p Principal) Owner(ctx context.Context, lookup UserLookup) (string, error) {
	name, err := p.Name(ctx, lookup)
	return cmp.Or(p.owner, name), err
}
