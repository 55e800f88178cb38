package inventory

import (
	"testing"
	"time"
)

func TestWhichMilestonesConcernAnEra(t *testing.T) {
	known := Era{Key: "k1", Place: "here", Began: time.UnixMilli(1000)}
	placeless := Era{Key: "k1", Began: time.UnixMilli(1000)}
	for name, c := range map[string]struct {
		era       Era
		milestone Milestone
		want      bool
	}{
		"its own":                        {known, "k1.here-2000", true},
		"its own, by a slow clock":       {known, "k1.here-900", true},
		"its own, with fewer rights":     {known, "k1.-2000+rollback", true},
		"its own, with more rights":      {placeless, "k1.here-2000", true},
		"a later era's":                  {known, "k2.here-2000+suspension", true},
		"an earlier era's":               {known, "k0.here-999", false},
		"another cluster's":              {known, "k2.there-2000", false},
		"another key's in unknown place": {placeless, "k2.-2000", false},
		"none":                           {known, "", false},
	} {
		if got := c.era.Concerns(c.milestone); got != c.want {
			t.Errorf("%s: Concerns(%q) is %t", name, c.milestone, got)
		}
	}
}

func TestTheNextMilestoneIsLaterWhateverTheClockSays(t *testing.T) {
	era, restraint := Era{Key: "k1", Place: "here"}, Restraint{Suspended: true, RolledBack: true}
	for _, last := range []Milestone{"", "k1.here-1", "k2.here-99999999999999+rollback"} {
		next := last.Next(era, time.UnixMilli(1000), restraint)
		if !next.After(last) || last.After(next) || !era.Concerns(next) || next.Restraint() != restraint {
			t.Errorf("%q is followed by %q", last, next)
		}
	}
}
