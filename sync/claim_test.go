package sync

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
)

func configMapNamed(name string) *object {
	return &object{Object: render.Object{GroupVersionKind: configMapKind, Namespace: "web", Name: name}}
}

// declaring returns an App that renders a ConfigMap of each name.
func declaring(names ...string) *target {
	t := &target{bundle: &bundle{}}
	for _, name := range names {
		t.bundle.objects = append(t.bundle.objects, configMapNamed(name))
	}
	return t
}

func unrenderable() *target { return &target{err: errors.New("it cannot be rendered")} }

func sibling(app string) marker.Owner {
	return marker.Owner{Origin: webOwner.Origin, Source: webOwner.Source, App: app}
}

// contest is one object that some Apps of a source declare. The source also
// has the Apps "bystander", "broken" and "slow", and has lost "removed".
type contest struct {
	rivals, recorded []string
	live             *observed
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
	apps := map[string]*target{"bystander": declaring("other"), "broken": unrenderable(), "slow": {}}
	for _, app := range c.rivals {
		apps[app] = declaring("prize")
	}
	w, prize := new(world).next(statement{settled: true, apps: apps}, nil), configMapNamed("prize")
	for _, app := range c.rivals {
		s := &step{object: prize, key: keyOf(prize.Object, true), live: c.live}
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
		c.live = oneOf(t, "live", nil, &observed{}, &observed{owner: sibling("bystander")}, &observed{owner: sibling("removed")})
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
		c.live = &observed{owner: sibling(owner), tool: oneOf(t, "tool", "", "Helm")}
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
		c.live = &observed{owner: owner, tool: oneOf(t, "tool", "", "Helm")}
		c.refusesAll(t, "elsewhere")
	})
}

func TestAnObjectIsNotTakenFromAnAppThatMayStillDeclareIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		c.live = &observed{owner: sibling(oneOf(t, "owner", "broken", "slow"))}
		c.refusesAll(t, c.live.owner.App)
	})
}

func TestAnotherToolsObjectIsTakenOnlyWithAdopt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawContest(t)
		c.live = (&observed{tool: "Helm"})
		if !c.adopt {
			c.refusesAll(t, "Helm")
		} else if winners, _ := c.settle(); len(winners) != 1 {
			t.Fatalf("%q may adopt it", winners)
		}
	})
}
