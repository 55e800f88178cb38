package preview

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// approvalOf is the label by which a maintainer approves a commit of a fork. A
// label that names no commit would approve whatever is pushed while it is added.
func approvalOf(commit string) string { return "trimtab/" + commit }

// hasApprovalLabel does not say who has added it.
func (p *pull) hasApprovalLabel(commit string) bool {
	return slices.Contains(p.request.Labels, approvalOf(commit))
}

// approval is what the forge has said of the labels on a fork's pull request.
type approval struct {
	// head is the last one that a maintainer has approved.
	head string
	// checked is when the forge was last asked.
	checked time.Time
	// unverified says why a label's author could not be checked.
	unverified error
}

// forkGate keeps the commits of a fork from being read until a maintainer has approved them.
type forkGate struct {
	forge    forge.Forge
	settings *v1alpha1.Forge
}

// trusts reports whether the head may be read at all. It notes in p what the forge says.
func (g forkGate) trusts(ctx context.Context, p *pull) bool {
	head := p.request.Head
	switch {
	case !p.request.Fork:
		return true
	case !g.settings.Forks:
		return false
	case !p.hasApprovalLabel(head):
		p.approval = approval{}
		return false
	case p.approval.head == head:
		return true
	case time.Since(p.approval.checked) <= max(g.settings.Interval.Duration, time.Second):
		return false
	}
	trusted, err := g.forge.Vouched(ctx, p.request.Number, approvalOf(head))
	p.approval.checked = time.Now()
	p.approval.unverified = err
	if trusted {
		p.approval.head = head
	}
	return trusted
}
