// Package forge talks to the service that hosts a repository: GitHub, GitLab,
// or Gitea and Forgejo. It knows pull requests, comments and commit statuses,
// and nothing of Apps.
package forge

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Forge is one repository on a forge, as one account sees it. A list is whole
// or it is an error: a page that fails never makes it shorter. No error holds
// the token or the body of a reply. A Forge is safe for concurrent use.
type Forge interface {
	// Open lists the open pull requests into branch, by rising number.
	Open(ctx context.Context, branch string) ([]PullRequest, error)
	// PullRequest reads one pull request, whatever its state.
	PullRequest(ctx context.Context, number int64) (PullRequest, error)
	// Merged finds the pull request whose merge made commit, or ErrNotFound.
	Merged(ctx context.Context, commit string) (PullRequest, error)
	// Ancestor returns the newest commit that a pull request shares with tip, which is that of its base.
	Ancestor(ctx context.Context, p PullRequest, tip string) (string, error)
	// Tip returns the newest commit of a branch.
	Tip(ctx context.Context, branch string) (string, error)
	// Vouched reports whether the account that last put label on the pull
	// request may push to the repository. It is false if the label is off.
	Vouched(ctx context.Context, number int64, label string) (bool, error)

	// Comment finds this account's first comment that starts with marker, or
	// ErrNotFound. Nobody else's comment counts.
	Comment(ctx context.Context, number int64, marker string) (Comment, error)
	// PutComment edits c, or adds it if its ID is zero, and returns its ID.
	// Editing a comment that was deleted gives ErrNotFound. GitLab runs a line
	// that starts with a slash as a command of this account's, and drops
	// carriage returns first: the caller must keep both out of the body.
	PutComment(ctx context.Context, number int64, c Comment) (int64, error)

	// Statuses lists the latest status of each name on commit.
	Statuses(ctx context.Context, commit string) ([]Status, error)
	// SetStatus puts s on commit. It must be within the forge's Limits. On
	// GitLab, a pending status keeps its description until its outcome changes.
	SetStatus(ctx context.Context, commit string, s Status) error

	Limits() Limits
}

// Limits are the most that a forge takes, in bytes, which is never more than
// the same number of characters.
type Limits struct {
	Comment     int
	Name        int
	Description int
}

// State is where a pull request stands.
type State string

// The states of a pull request.
const (
	StateOpen   State = "open"
	StateMerged State = "merged"
	StateClosed State = "closed"
)

// PullRequest is a pull request, or in GitLab's words a merge request.
type PullRequest struct {
	Number int64
	State  State
	// Base is the branch that it would be merged into.
	Base string
	// Head is its newest commit, and Ref the reference in the base repository
	// that leads there, such as refs/pull/7/head. Head is empty while the forge
	// does not know it.
	Head, Ref string
	// Fork is set unless the head is known to lie in the repository itself, on
	// a branch that only those who may push could have made.
	Fork   bool
	Labels []string
	// Merge is the commit that the merge left at the tip of Base, once merged.
	Merge string
}

// Comment is a comment on a pull request, in Markdown.
type Comment struct {
	ID   int64
	Body string
}

// Outcome is what a status says.
type Outcome string

// The outcomes of a status.
const (
	Pending Outcome = "pending"
	Success Outcome = "success"
	Failure Outcome = "failure"
)

// Status is one check on a commit.
type Status struct {
	Name        string
	Outcome     Outcome
	Description string
	// URL is where the status links to. It may be empty.
	URL string
}

// ErrNotFound means that the forge has no such thing, or does not show it.
var ErrNotFound = errors.New("not found")

// RateLimitError means that the forge takes no request before Until.
type RateLimitError struct {
	Until time.Time
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("the forge's rate limit is reached until %s", e.Until.UTC().Format(time.RFC3339))
}
