package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// checkCommit keeps anything but a commit out of a request's path.
func checkCommit(commit string) error {
	if !commitID.MatchString(commit) {
		return fmt.Errorf("%q is not the full id of a commit", commit)
	}
	return nil
}

// sound reports whether p can have come from a forge. It may lack a head: one
// broken pull request, which anybody can open, must not hide all the others.
func (p PullRequest) sound() bool {
	absentOrCommit := func(id string) bool { return id == "" || commitID.MatchString(id) }
	return p.Number > 0 && p.State != "" && p.Base != "" && absentOrCommit(p.Head) && absentOrCommit(p.Merge)
}

// openInto picks the open pull requests into branch. Pages that shift while
// they are read can show one twice.
func openInto(branch string, pulls []PullRequest) []PullRequest {
	pulls = slices.DeleteFunc(pulls, func(p PullRequest) bool { return p.State != StateOpen || p.Base != branch })
	slices.SortStableFunc(pulls, func(a, b PullRequest) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(pulls, func(a, b PullRequest) bool { return a.Number == b.Number })
}

// mergedAs picks, of the pull requests that have to do with commit, the one whose merge made it.
func mergedAs(commit string, pulls ...PullRequest) (PullRequest, error) {
	for _, p := range pulls {
		if p.State == StateMerged && p.Merge == commit {
			return p, nil
		}
	}
	return PullRequest{}, fmt.Errorf("a pull request that was merged as %s: %w", commit, ErrNotFound)
}

// account is a user or a bot. One that was deleted has no positive id.
type account struct {
	id   int64
	name string
}

// event is an entry in a pull request's history. Its label is empty unless
// it added or removed one.
type event struct {
	id    int64
	label string
	added bool
	by    account
}

// labeller finds who put label on, if it is still on and the account still exists.
func labeller(label string, history []event) (account, bool) {
	var last event
	for _, e := range history {
		if e.label == label && e.id > last.id {
			last = e
		}
	}
	return last.by, last.added && last.by.id > 0
}
