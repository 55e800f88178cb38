package pool

import (
	"cmp"
	"log/slog"
	"time"
)

// grant answers the claims that no restore of etcd can give to another user, and the releases that none
// can undo or whose pool has a Notice. The pool's state must have been mended. canStart says whether the template is known.
func (a *archiver) grant(p *poolState, canStart bool) {
	p.Asked = ""
	for i := range p.Instances {
		in := &p.Instances[i]
		switch {
		case in.User == "", in.Retired && (a.covers(in.Name, in.tenure) || a.failure != nil):
			in.Asked = ""
		case in.Retired:
		case a.covers(in.Name, in.tenure):
			in.answer(time.Time{})
		case a.failure != nil && (in.Handed || in.Cold):
			in.answer(a.assured(*in))
		case a.failure != nil && canStart:
			// The archive may have got the claim after all, so this one cannot be idle again.
			claimed := in.tenure
			in.tenure = tenure{Retired: true}
			in.Asked = ""
			fresh := p.add()
			fresh.tenure = claimed
			fresh.Cold = true
			fresh.Handed = claimed.Lent
		}
	}
}

func (i *instance) answer(assured time.Time) {
	i.Asked = ""
	i.Assured = assured
	i.Handed = i.Handed || i.Lent
}

// assured returns the expiry that a restore would leave to a claim which the archive does not cover.
func (a *archiver) assured(in instance) time.Time {
	if e := a.entries[in.Name]; e.User == in.User {
		return cmp.Or(e.Reserve, e.Expires)
	}
	return cmp.Or(in.Assured, in.Expires)
}

// withholdIllegible keeps the instances from use that have had a user whom the archive does not tell.
func (a *archiver) withholdIllegible(p *poolState) {
	for i := range p.Instances {
		in := &p.Instances[i]
		if _, known := a.uses[in.Name]; a.illegible[in.Name] && !known && !in.Handed && !in.Cold {
			p.withhold(in)
		}
	}
}

// withhold gives an instance to a user who stands for whoever may have had it, until a person releases it.
func (p *poolState) withhold(in *instance) {
	in.tenure = tenure{User: unknownUser(in.Name)}
	in.Handed = true
	slog.Warn("an instance may have had a user who is not known; release it if nobody needs its data", "pool", p.Pool, "instance", in.Name, "user", in.User)
}

func unknownUser(instance string) string { return "unknown-" + instance }

// noteFailure has a pool's state say why its claims are not archived, and tells the log once for each spell.
func (a *archiver) noteFailure(p *poolState) {
	failure := a.failure
	if failure == nil {
		p.Notice = ""
		return
	}
	if p.Notice == "" {
		slog.Warn("claims cannot be committed to the status branch; trying again", "source", p.Source, "pool", p.Pool, "error", failure)
	}
	p.Notice = "a new user waits for an instance to start, and a restore of the cluster could undo a renewal or a release, since claims cannot be committed to the status branch: " + failure.Error()
}
