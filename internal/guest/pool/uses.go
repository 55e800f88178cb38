package pool

import (
	"log/slog"
	"maps"
	"time"
)

// usesLast is how long an instance is remembered once it is gone.
const usesLast = 30 * 24 * time.Hour

// use is what a restore of etcd must not undo of an instance that has had a user. None of it is ever taken back.
type use struct {
	Name string `json:"name"`
	Pool string `json:"pool,omitempty"`
	tenure
	// Gone is when it left the ledger, if it has.
	Gone time.Time `json:"gone,omitzero"`
}

// uses goes by the names of instances. Those are drawn at random, so it cannot mistake another cluster's.
type uses map[string]use

// mend gives a pool back the claims, renewals and releases that it has lost.
func (u uses) mend(p *poolState) {
	for i := range p.Instances {
		in := &p.Instances[i]
		known, used := u[in.Name]
		switch {
		case !used, in.User == "" && in.Retired:
		case in.User == known.User:
			in.catchUp(known.tenure)
		default:
			slog.Warn("the ledger had lost the use of an instance, as in a restore, and it is put back", "pool", p.Pool, "instance", in.Name)
			in.tenure = known.tenure
			in.Handed = true
		}
	}
	u.freeSecondClaims(p)
}

// freeSecondClaims ends the waiting claims of users who have got their own instance back.
func (u uses) freeSecondClaims(p *poolState) {
	has := map[string]bool{}
	for _, in := range p.Instances {
		if _, used := u[in.Name]; used && in.living() && !in.Lent {
			has[in.User] = true
		}
	}
	for i := range p.Instances {
		in := &p.Instances[i]
		if _, used := u[in.Name]; !used && !in.Handed && !in.Lent && has[in.User] {
			*in = instance{Name: in.Name, Template: in.Template, tenure: tenure{Retired: in.Retired}}
		}
	}
}

// note takes the state of a pool once it is stored.
func (u uses) note(p poolState) {
	listed := map[string]bool{}
	for _, in := range p.Instances {
		listed[in.Name] = true
		if _, used := u[in.Name]; used || in.User != "" {
			u[in.Name] = use{Name: in.Name, Pool: p.Pool, tenure: in.tenure}
		}
	}
	for name, known := range u {
		if known.Pool != p.Pool || listed[name] || !known.Gone.IsZero() {
			continue
		}
		known.Gone = time.Now().UTC().Truncate(time.Second)
		if known.Retired {
			known.Pool = ""
			known.tenure = tenure{Retired: true}
		}
		u[name] = known
	}
	u.forgetOld()
}

func (u uses) forgetOld() {
	maps.DeleteFunc(u, func(_ string, known use) bool { return !known.Gone.IsZero() && time.Since(known.Gone) > usesLast })
}
