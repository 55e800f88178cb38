package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

func configMapNamed(name string) *desired.Object {
	return &desired.Object{Manifest: render.Object{GroupVersionKind: configMapKind, Namespace: "web", Name: name}}
}

// declaring returns an App that renders a ConfigMap of each name.
func declaring(names ...string) *desired.Target {
	t := &desired.Target{Bundle: &desired.Bundle{}}
	for _, name := range names {
		t.Bundle.Objects = append(t.Bundle.Objects, configMapNamed(name))
	}
	return t
}

func unrenderable() *desired.Target { return &desired.Target{Err: errors.New("it cannot be rendered")} }

func sibling(app string) marker.Owner {
	return marker.Owner{Origin: webOwner.Origin, Source: webOwner.Source, App: app}
}

// contest is one object that some Apps of a source declare. The source also
// has the Apps "bystander", "broken" and "slow", and has lost "removed".
type contest struct {
	rivals, recorded []string
	live             *observed.Object
	adopt            bool
}

func drawContest(t *rapid.T) contest {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	return contest{
		rivals:   rapid.SliceOfNDistinct(names, 1, 4, rapid.ID).Draw(t, "rivals"),
		recorded: rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(t, "recorded"),
		adopt:    rapid.Bool().Draw(t, "adopt"),
	}
}

// settle returns the rivals that may have the object, and what the others are told.
func (c contest) settle() (winners, refusals []string) {
	apps := map[string]*desired.Target{"bystander": declaring("other"), "broken": unrenderable(), "slow": {}}
	for _, app := range c.rivals {
		apps[app] = declaring("prize")
	}
	w, prize := new(desired.State).Next(desired.Statement{Settled: true, Apps: apps}, nil), configMapNamed("prize")
	for _, app := range c.rivals {
		s := &Step{Object: prize, Key: prize.Key(), Live: c.live}
		if refusal := claim(s, sibling(app), w, c.adopt, func(app string) bool { return slices.Contains(c.recorded, app) }); refusal == "" {
			winners = append(winners, app)
		} else {
			refusals = append(refusals, refusal)
		}
	}
	return winners, refusals
}

func (c contest) refusesAll(t *rapid.T, naming string) {
	winners, refusals := c.settle()
	if len(winners) > 0 || !slices.ContainsFunc(refusals, func(refusal string) bool { return strings.Contains(refusal, naming) }) {
		t.Fatalf("%q may have it, and the rest are told %q; want all refused because of %s", winners, refusals, naming)
	}
}

func TestExactlyOneOfTheAppsThatDeclareAnObjectMayHaveIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		c.live = oneOf(t, "live", nil, &observed.Object{}, &observed.Object{Owner: sibling("bystander")}, &observed.Object{Owner: sibling("removed")})
		winners, refusals := c.settle()
		if len(winners) != 1 {
			t.Fatalf("%q may have it", winners)
		}
		hadIt := func(app string) bool { return slices.Contains(c.recorded, app) }
		if slices.ContainsFunc(c.rivals, hadIt) && !hadIt(winners[0]) {
			t.Fatalf("%s may have it, though %q have recorded it", winners[0], c.recorded)
		}
		for _, refusal := range refusals {
			if !strings.Contains(refusal, "the App "+winners[0]+" ") {
				t.Fatalf("%q does not name %s", refusal, winners[0])
			}
		}
	})
}

func TestAnAppKeepsAnObjectThatItOwnsAndStillDeclares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		owner := oneOf(t, "owner", c.rivals...)
		c.live = &observed.Object{Owner: sibling(owner), Tool: oneOf(t, "tool", "", "Helm")}
		if winners, _ := c.settle(); !slices.Equal(winners, []string{owner}) {
			t.Fatalf("%q may have what %s owns", winners, owner)
		}
	})
}

func TestAnObjectOfAnotherOriginOrSourceIsNeverTaken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		owner := sibling(oneOf(t, "app", "a", "b", "removed"))
		*oneOf(t, "difference", &owner.Origin, &owner.Source) = "elsewhere"
		c.live = &observed.Object{Owner: owner, Tool: oneOf(t, "tool", "", "Helm")}
		c.refusesAll(t, "elsewhere")
	})
}

func TestAnObjectIsNotTakenFromAnAppThatMayStillDeclareIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		c.live = &observed.Object{Owner: sibling(oneOf(t, "owner", "broken", "slow"))}
		c.refusesAll(t, c.live.Owner.App)
	})
}

func TestAnotherToolsObjectIsTakenOnlyWithAdopt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		c.live = (&observed.Object{Tool: "Helm"})
		if !c.adopt {
			c.refusesAll(t, "Helm")
		} else if winners, _ := c.settle(); len(winners) != 1 {
			t.Fatalf("%q may adopt it", winners)
		}
	})
}
