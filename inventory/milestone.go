package inventory

import (
	"fmt"
	"strings"
	"time"
)

// Milestone marks the last time that an App started a Job or hook, was rolled back or was
// suspended. Copies of it are kept outside the cluster, where a restore of etcd does not
// reach, so one that is later than the record's shows that the cluster has gone back.
type Milestone string

// Next returns a later Milestone. era tells this state namespace from any other.
func (m Milestone) Next(era string) Milestone {
	at := time.Now().UnixMilli()
	var last int64
	_, _ = fmt.Sscanf(string(m), era+"-%d", &last) // one of another era counts for nothing
	return Milestone(fmt.Sprintf("%s-%d", era, max(at, last+1)))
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
