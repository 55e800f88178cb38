package inventory

import (
	"fmt"
	"strings"
	"time"
)

// Milestone marks the last time that an App started a Job or hook, or had its Restraint
// changed. Copies of it are kept outside the cluster, where a restore of etcd does not
// reach, so one that is later than the record's shows that the cluster has gone back.
type Milestone string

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

// Next returns a later Milestone. era tells this state namespace from any other.
func (m Milestone) Next(era string, restraint Restraint) Milestone {
	at := time.Now().UnixMilli()
	var last int64
	_, _ = fmt.Sscanf(string(m), era+"-%d", &last) // one of another era counts for nothing
	next := fmt.Sprintf("%s-%d+%s", era, max(at, last+1), restraint)
	return Milestone(strings.TrimSuffix(next, "+"))
}

// Restraint is the one that Next was given.
func (m Milestone) Restraint() Restraint {
	_, restraint, _ := strings.Cut(string(m), "+")
	return Restraint(restraint)
}

// Era is the one that Next was given.
func (m Milestone) Era() string {
	era, _, _ := strings.Cut(string(m), "-")
	return era
}

// After reports whether it is later than another of its era, or than none.
func (m Milestone) After(other Milestone) bool {
	return m > other && (other == "" || m.Era() == other.Era())
}
