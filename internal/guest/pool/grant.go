package pool

import (
	"cmp"
	"log/slog"
	"time"
)

// grant answers the claims that no restore of etcd can give to another user, and the releases that none
// can undo or whose book has a Notice. The book must have been mended. canStart says whether the template is known.
func (a *archivist) grant(b *book, canStart bool) {
	b.Asked = ""
	for i := range b.Instances {
		in := &b.Instances[i]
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
			fresh := b.add()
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
func (a *archivist) assured(in instance) time.Time {
	if e := a.entries[in.Name]; e.User == in.User {
		return cmp.Or(e.Reserve, e.Expires)
	}
	return cmp.Or(in.Assured, in.Expires)
}

// withholdIllegible keeps the instances from use that have had a user whom the archive does not tell.
func (a *archivist) withholdIllegible(b *book) {
	for i := range b.Instances {
		in := &b.Instances[i]
		if _, known := a.uses[in.Name]; a.illegible[in.Name] && !known && !in.Handed && !in.Cold {
			b.withhold(in)
		}
	}
}

// withhold gives an instance to a user who stands for whoever may have had it, until a person releases it.
func (b *book) withhold(in *instance) {
	in.tenure = tenure{User: unknownUser(in.Name)}
	in.Handed = true
	slog.Warn("an instance may have had a user who is not known; release it if nobody needs its data", "pool", b.Pool, "instance", in.Name, "user", in.User)
}

func unknownUser(instance string) string { return "unknown-" + instance }
