package statestore

import (
	"maps"
	"slices"
	"testing"
)

func wishOn(day string) string { return `{"by": "somebody", "time": "2026-01-` + day + `T00:00:00Z"}` }

func TestOnlyWishesThatNobodyHasEndedArePutBack(t *testing.T) {
	last := Requests{data: map[string]string{
		"suspend.lost":      wishOn("10"),
		"suspend.again":     wishOn("10"),
		"suspend.resumed":   wishOn("10"),
		"suspend.kept":      wishOn("10"),
		"suspend.removed":   wishOn("02"),
		"rollback.lost":     wishOn("10"),
		"rollback.again":    wishOn("10"),
		"rollback.kept":     wishOn("10"),
		"rollback.replaced": wishOn("10"),
		"resume.lost":       wishOn("08"),
	}}
	current := Requests{data: map[string]string{
		"resume.again":      wishOn("09"),
		"resume.resumed":    wishOn("11"),
		"suspend.kept":      wishOn("12"),
		"rollback.again":    wishOn("09"),
		"rollback.kept":     wishOn("10"),
		"rollback.replaced": wishOn("11"),
		"forgotten":         wishOn("03"),
	}}
	got := slices.Sorted(maps.Keys(last.lostFrom(current)))
	if !slices.Equal(got, []string{"rollback.again", "rollback.lost", "suspend.again", "suspend.lost"}) {
		t.Errorf("%q are put back", got)
	}
}

func TestAResumptionByASlowClockStillEndsASuspension(t *testing.T) {
	suspended := Requests{data: map[string]string{"suspend.web": `{"by": "somebody", "time": "2999-01-01T00:00:00Z"}`}}
	resumption := Wish{By: "somebody else", Time: suspended.nextTime("web")}
	resumed := Requests{data: map[string]string{"resume.web": *resumption.encode()}}
	if lost := suspended.lostFrom(resumed); len(lost) > 0 {
		t.Errorf("%q is put back", lost)
	}
}

func TestCopiesAreOfOneConfigMapAndGoWithTheirWishes(t *testing.T) {
	c := &Client{Copies: Copies(t.TempDir())}
	c.Copies.keep("one", map[string]*string{"suspend.web": new(wishOn("10")), "suspend.db": new(wishOn("10"))})
	c.Copies.keep("one", map[string]*string{"suspend.db": nil, "resume.db": new(wishOn("11"))})
	if got := c.WithCopies(Requests{uid: "one"}).data; !maps.Equal(got, map[string]string{"suspend.web": wishOn("10")}) {
		t.Errorf("the copies add %q", got)
	}
	if got := c.WithCopies(Requests{uid: "another"}).data; len(got) > 0 {
		t.Errorf("another ConfigMap gets %q", got)
	}
}
