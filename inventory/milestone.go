package inventory

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Milestone marks the last time that an App started a Job or hook, or had its Restraint
// changed. Copies of it are kept outside the cluster, where a restore of etcd does not
// reach, so one that is later than the record's shows that the cluster has gone back.
// It reads KEY.PLACE-MILLISECONDS+RESTRAINT, with the Key and Place of its Era.
type Milestone string

// Milestones are those of a source's Apps, by name.
type Milestones map[string]Milestone

// Restraint is what keeps an App from following its source, or "".
type Restraint string

// The restraints.
const (
	RestraintSuspension Restraint = "suspension"
	RestraintRollback   Restraint = "rollback"
)

// Restraint returns the stronger one, if the App has both.
func (r Rollout) Restraint() Restraint {
	switch {
	case !r.Suspension.Time.IsZero():
		return RestraintSuspension
	case r.Pin.To != "":
		return RestraintRollback
	}
	return ""
}

// Era is the time for which a state namespace keeps one key.
type Era struct {
	// Key tells it from every other.
	Key string
	// Place is the same for all eras of one state namespace of one cluster, or "" if it is not known.
	Place string
	Began time.Time
}

// Concerns reports whether the era's records should know of a milestone. They should of their
// own, and of one that was passed in their place since they began, which a restore has undone.
func (e Era) Concerns(m Milestone) bool {
	era, _, _ := strings.Cut(string(m), "-")
	key, place, _ := strings.Cut(era, ".")
	return key == e.Key || place != "" && place == e.Place && m.unixMilli() >= e.Began.UnixMilli()
}

// Next returns a later Milestone. It is at the given time, or else the first after this one.
func (m Milestone) Next(era Era, at time.Time, restraint Restraint) Milestone {
	next := fmt.Sprintf("%s.%s-%d+%s", era.Key, era.Place, max(at.UnixMilli(), m.unixMilli()+1), restraint)
	return Milestone(strings.TrimSuffix(next, "+"))
}

// Restraint is the one that Next was given.
func (m Milestone) Restraint() Restraint {
	_, restraint, _ := strings.Cut(string(m), "+")
	return Restraint(restraint)
}

// After reports whether it is later than another, or than none.
func (m Milestone) After(other Milestone) bool { return m.unixMilli() > other.unixMilli() }

// OrLater returns the other one if that is later.
func (m Milestone) OrLater(other Milestone) Milestone {
	if other.After(m) {
		return other
	}
	return m
}

func (m Milestone) unixMilli() int64 {
	stamp, _, _ := strings.Cut(string(m), "+")
	_, digits, _ := strings.Cut(stamp, "-")
	at, _ := strconv.ParseInt(digits, 10, 64) // what has no time comes before all else
	return at
}
