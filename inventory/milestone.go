package inventory

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Milestone marks the last time that an App started a Job or hook, or had its Restraint
// changed. Copies of it are kept outside the cluster, where a restore of etcd does not
// reach, so one that is later than the record's shows that the cluster has gone back.
// It reads KEY.PLACE-MILLISECONDS, after its Era, and then +suspension and +rollback as they apply.
type Milestone string

// Trace is a copy of an App's last Milestone, with the objects that the App then had.
type Trace struct {
	App       string    `json:"app"`
	Milestone Milestone `json:"milestone"`
	Objects   []Key     `json:"objects,omitempty"`
}

// Traces keeps copies of the milestones outside the cluster, where they show a restore of etcd.
// Its methods are called from many goroutines.
type Traces interface {
	// Fetch reads the copies that are kept elsewhere. For a source that is new to the cluster, it does without those that are away.
	Fetch(ctx context.Context, isNew bool) error
	// Known returns those that are at hand, and those that have been fetched.
	Known() []Trace
	// Keep takes the place of an App's own copy. One with no milestone removes it.
	Keep(Trace)
	// KeepOnly takes the place of all, once the records have what the fetched ones show.
	KeepOnly([]Trace)
}

// WholeSource stands for the App in the Trace of a source. That one's milestone is the last time
// that the source protected an object from deletion.
const WholeSource = "_source"

// Trace returns what is kept of the record outside the cluster.
func (r *Record) Trace() Trace {
	trace := Trace{App: r.App, Milestone: r.Progress.Milestone}
	for _, entry := range r.Entries {
		trace.Objects = append(trace.Objects, entry.Key)
	}
	return trace
}

// Restraint is what keeps an App from following its source.
type Restraint struct {
	Suspended, RolledBack bool
}

const suspensionMark, rollbackMark = "suspension", "rollback"

// Restraint counts a rollback that a restore has undone, until a person has been told.
func (r *Record) Restraint() Restraint {
	return Restraint{
		Suspended:  !r.Rollout.Suspension.Time.IsZero(),
		RolledBack: r.Rollout.Pin.To != "" || r.Progress.LostRollback,
	}
}

// Era is the time for which a state namespace keeps one key.
type Era struct {
	// Key tells it from every other.
	Key string
	// Place is the same for all eras of one state namespace of one cluster, or "" if it is not known.
	Place string
	// Began is in whole seconds. A milestone of that very second may be earlier, and in doubt counts as later.
	Began time.Time
}

// Concerns reports whether the era's records should know of a milestone. They should of their
// own, and of one that was passed in their place since they began, which a restore has undone.
func (e Era) Concerns(m Milestone) bool {
	return m.era().Key == e.Key || e.SharesPlace(m) && !m.Time().Before(e.Began)
}

// SharesPlace reports whether a milestone is known to be of the era's state namespace and cluster.
func (e Era) SharesPlace(m Milestone) bool {
	other := m.era()
	return other.Key == e.Key || other.Place != "" && other.Place == e.Place
}

// Next returns a later Milestone. It is at the given time, or else the first after this one.
func (m Milestone) Next(era Era, at time.Time, restraint Restraint) Milestone {
	parts := []string{fmt.Sprintf("%s.%s-%d", era.Key, era.Place, max(at.UnixMilli(), m.Time().UnixMilli()+1))}
	if restraint.Suspended {
		parts = append(parts, suspensionMark)
	}
	if restraint.RolledBack {
		parts = append(parts, rollbackMark)
	}
	return Milestone(strings.Join(parts, "+"))
}

// Restraint is the one that Next was given.
func (m Milestone) Restraint() Restraint {
	parts := strings.Split(string(m), "+")
	return Restraint{Suspended: slices.Contains(parts, suspensionMark), RolledBack: slices.Contains(parts, rollbackMark)}
}

// Time is when it was passed. For none, that is the start of 1970.
func (m Milestone) Time() time.Time {
	stamp, _, _ := strings.Cut(string(m), "+")
	_, digits, _ := strings.Cut(stamp, "-")
	milliseconds, _ := strconv.ParseInt(digits, 10, 64)
	return time.UnixMilli(milliseconds)
}

// After reports whether it is later than another, or than none.
func (m Milestone) After(other Milestone) bool { return m.Time().After(other.Time()) }

// OrLater returns the other one if that is later.
func (m Milestone) OrLater(other Milestone) Milestone {
	if other.After(m) {
		return other
	}
	return m
}

// SharesPlace reports whether the two are known to be of one state namespace of one cluster.
func (m Milestone) SharesPlace(other Milestone) bool { return m.era().SharesPlace(other) }

// era lacks its beginning.
func (m Milestone) era() Era {
	era, _, _ := strings.Cut(string(m), "-")
	key, place, _ := strings.Cut(era, ".")
	return Era{Key: key, Place: place}
}
