package preview

import (
	"strconv"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// pull is a pull request with what has been done for it.
type pull struct {
	// request has only its Number until the forge has answered.
	request forge.PullRequest
	// missing is true if the forge does not show it, which is not to say that it is closed.
	missing  bool
	saved    savedState
	approval approval
	retry    retry

	review *review
	// deployed holds, by App, what its preview was last made from.
	deployed map[string]string
	// comment is nil until it has been looked for.
	comment *forge.Comment

	// holder is a commit that holds its merge, and landed is true once such a one has been deployed.
	holder string
	landed bool
}

// ownerPrefix and a number make the owner of a pull request's previews.
const ownerPrefix = "pr-"

func (p *pull) owner() string { return ownerPrefix + strconv.FormatInt(p.request.Number, 10) }

func (p *pull) borrower(app string) string { return pool.Borrower(p.owner(), app) }

var pullBackoff = await.Backoff(time.Second, time.Minute)

// retry leaves a pull request alone for a while after a failure, unless its head or state changes.
type retry struct {
	// failures counts those in a row, and head and state are as they were at the last.
	failures int
	head     string
	state    forge.State
	at       time.Time
}

func (r *retry) schedule(failed forge.PullRequest) {
	r.failures++
	r.head = failed.Head
	r.state = failed.State
	r.at = time.Now().Add(await.Pause(pullBackoff, r.failures))
}

func (r *retry) holdsBack(request forge.PullRequest) bool {
	return time.Now().Before(r.at) && r.head == request.Head && r.state == request.State
}
