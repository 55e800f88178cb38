package forge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

// signed is a comment with the id of its author.
type signed struct {
	comment Comment
	author  int64
}

// identity knows the account behind the token. It asks again when the token
// changes, as the new one may be another account's.
type identity struct {
	transport *transport
	ask       func(context.Context) (int64, error)
	known     atomic.Pointer[bearer]
}

type bearer struct {
	token   [sha256.Size]byte
	account int64
}

func (i *identity) account(ctx context.Context) (int64, error) {
	token, err := i.transport.currentToken(ctx)
	if err != nil {
		return 0, err
	}
	sum := sha256.Sum256([]byte(token))
	if known := i.known.Load(); known != nil && known.token == sum {
		return known.account, nil
	}
	id, err := i.ask(ctx)
	if err != nil {
		return 0, fmt.Errorf("asking whose token this is: %w", inconclusive(err))
	}
	i.known.Store(&bearer{sum, id})
	return id, nil
}

// first picks this account's oldest comment that starts with marker.
func (i *identity) first(ctx context.Context, marker string, comments []signed) (Comment, error) {
	self, err := i.account(ctx)
	if err != nil {
		return Comment{}, err
	}
	var first Comment
	for _, c := range comments {
		if c.author == self && strings.HasPrefix(c.comment.Body, marker) && (first.ID == 0 || c.comment.ID < first.ID) {
			first = c.comment
		}
	}
	if first.ID == 0 {
		return Comment{}, fmt.Errorf("this account's comment: %w", ErrNotFound)
	}
	return first, nil
}

func (l Limits) checkComment(c Comment) error {
	switch {
	case strings.TrimSpace(c.Body) == "":
		return errors.New("the comment is empty")
	case len(c.Body) > l.Comment:
		return fmt.Errorf("the comment has %d bytes, and the forge takes %d", len(c.Body), l.Comment)
	}
	return nil
}
