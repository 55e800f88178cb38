package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/source"
)

// pull is a pull request with what has been done for it.
type pull struct {
	// PullRequest has only its Number until the forge has answered.
	forge.PullRequest
	memory
	// missing is true if the forge does not show it, which is not to say that it is closed.
	missing bool
	// vouched is the last head of a fork that a maintainer has approved, and refused when that was last found not to be so.
	vouched string
	refused time.Time
	// unverified says why a label's author could not be checked.
	unverified error

	review *review
	// placed holds, by App, what its preview was last made from.
	placed map[string]string
	// comment is nil until it has been looked for.
	comment *forge.Comment

	// holder is a commit that holds its merge, and landed is true once such a one has been deployed.
	holder string
	landed bool

	// After a failure, it is left alone until retryAt, unless its head or state is other than failed.
	failed  string
	pause   time.Duration
	retryAt time.Time
}

func (d *desk) pull(number int64) *pull {
	if d.pulls[number] == nil {
		d.pulls[number] = &pull{PullRequest: forge.PullRequest{Number: number}, placed: map[string]string{}}
	}
	return d.pulls[number]
}

// patience is how long a merge whose deployment neither ends nor fails is followed.
const patience = 7 * 24 * time.Hour

// tend does what is due, and reports whether there is no more to do.
func (d *desk) tend(ctx context.Context, p *pull) (done bool, err error) {
	switch {
	case p.missing || p.State == "" || p.State == forge.StateOpen && p.Head == "":
		return p.missing && len(d.previewsOf(p)) == 0, nil
	case p.State == forge.StateOpen && p.Base == d.base.Branch():
		p.Ended = time.Time{}
		p.landed = false
		return false, d.tendOpen(ctx, p)
	}
	d.withdraw(p)
	if p.Ended.IsZero() {
		p.Ended = time.Now().UTC()
		p.review = nil
	}
	done = true
	if p.State == forge.StateMerged && p.Base == d.base.Branch() {
		done, err = d.tellOutcome(ctx, p)
	} else if p.Told != "" {
		err = d.say(ctx, p, closedNews, keepPlan)
	}
	if time.Since(p.Ended) > patience {
		done = true
		err = nil
	}
	return done && len(d.previewsOf(p)) == 0, err
}

func (d *desk) tendOpen(ctx context.Context, p *pull) error {
	if trusted, err := d.admits(ctx, p); !trusted {
		return err
	}
	var opened *source.Proposal
	proposal := sync.OnceValues(func() (_ *source.Proposal, err error) {
		opened, err = d.propose(ctx, p)
		return opened, err
	})
	defer func() {
		if opened != nil {
			_ = opened.Close() // it is only a cache
		}
	}()
	// A forge that takes no status must not keep the previews from following.
	var failure error
	if fleet := d.Fleet(); p.review == nil || p.review.failure != nil || p.review.key != d.reviewKey(p, p.review.apps(), fleet) {
		failure = d.post(ctx, p, "diff", checks.Verdict{Outcome: forge.Pending, Text: "being compared"}, "")
		proposed, err := proposal()
		if err != nil {
			return err
		}
		p.review = d.compare(ctx, proposed)
		p.review.key = d.reviewKey(p, p.review.apps(), fleet)
	}
	previews, err := d.place(ctx, p, proposal)
	if errors.Is(err, errEarly) {
		return nil
	}
	return errors.Join(failure, err, p.review.failure, d.answer(ctx, p, previews))
}

func (d *desk) propose(ctx context.Context, p *pull) (*source.Proposal, error) {
	ancestor, err := d.Forge.Ancestor(ctx, p.PullRequest, d.base.Revision())
	if err != nil {
		return nil, err
	}
	proposal, err := d.base.Propose(ctx, p.Ref, ancestor)
	if err != nil {
		return nil, err
	}
	// An approval is of one commit.
	if found := proposal.Head.Revision(); found != p.Head {
		d.Poll.Send()
		return nil, errors.Join(fmt.Errorf("%s is at %s, where the forge said %s", p.Ref, found, p.Head), proposal.Close())
	}
	return proposal, nil
}

// approvalOf is the label by which a maintainer approves a commit of a fork. A
// label that names no commit would approve whatever is pushed while it is added.
func approvalOf(commit string) string { return "trimtab/" + commit }

// admits reports whether the head may be read at all.
func (d *desk) admits(ctx context.Context, p *pull) (trusted bool, err error) {
	labelled := slices.Contains(p.Labels, approvalOf(p.Head))
	switch {
	case !p.Fork:
		return true, nil
	case !d.Source.Forge.Forks:
		d.withdraw(p)
		return false, nil
	case !labelled:
		p.vouched = ""
		p.refused = time.Time{}
		p.unverified = nil
	case p.vouched == p.Head:
		return true, nil
	case time.Since(p.refused) > max(d.Source.Forge.Interval.Duration, time.Second):
		trusted, err = d.Forge.Vouched(ctx, p.Number, approvalOf(p.Head))
		p.refused = time.Now()
		p.unverified = err
		if trusted {
			p.vouched = p.Head
			return true, nil
		}
	}
	// It was approved before the restart, and the forge has not said otherwise.
	if p.unverified != nil && p.Previewed == p.Head {
		return false, p.unverified
	}
	// The previews of an earlier commit stay for as long as its label does.
	p.review = nil
	if p.Previewed == p.Head || !slices.Contains(p.Labels, approvalOf(p.Previewed)) || !d.labelled(p) {
		d.withdraw(p)
	}
	waiting := checks.Verdict{Outcome: forge.Pending, Text: "waiting for a maintainer to add the label " + approvalOf(p.Head)}
	news := approvalNews(p.Head, labelled, p.unverified) + previewNews(d.earlier(p))
	return false, errors.Join(p.unverified, d.post(ctx, p, "diff", waiting, ""), d.say(ctx, p, news, ""))
}

func (d *desk) post(ctx context.Context, p *pull, check string, v checks.Verdict, url string) error {
	return d.poster.Post(ctx, p.Head, d.checkName(check), v, url)
}

func (d *desk) checkName(check string) string { return d.Name + " (" + check + ")" }
