package desired_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
)

func TestTheObjectsOfAnApp(t *testing.T) {
	scenario.Run(t, "objects.yaml", func(t *testing.T, w *scenario.World) string {
		target := w.Cache.Desired().Apps["web"]
		if target.Err != nil {
			return fmt.Sprintln("error:", target.Err)
		}
		var out strings.Builder
		for _, stage := range list.Batches(target.Bundle.Objects, func(o *desired.Object) inventory.Order { return o.Order }) {
			var names []string
			for _, o := range stage {
				names = append(names, o.ClusterKey().String())
			}
			fmt.Fprintln(&out, strings.Join(names, ", "))
		}
		for _, notice := range target.Bundle.Notices {
			fmt.Fprintln(&out, "notice:", notice)
		}
		checkStoredWhole(t, w.Source.Builder, target.Bundle)
		return out.String()
	})
}

func checkStoredWhole(t *testing.T, builder desired.Builder, b *desired.Bundle) {
	stored, err := b.Stored()
	testenv.Check(t, err)
	output, spec, err := desired.FromStored(stored)
	testenv.Check(t, err)
	again, err := builder.Bundle(output, spec)
	testenv.Check(t, err)
	if again.Digest != b.Digest {
		t.Errorf("the bundle is another once it has been stored")
	}
}

func TestWhatFollowsFromARevision(t *testing.T) {
	scenario.Run(t, "revisions.yaml", func(_ *testing.T, w *scenario.World) string {
		wanted := w.Cache.Desired()
		var lines []string
		say := func(words ...any) { lines = append(lines, fmt.Sprintln(words...)) }
		for app := range wanted.Apps {
			if needs, err := wanted.Needs(app); err != nil {
				say(app, "cannot be ordered:", err)
			} else if needs != nil || len(wanted.NeededBy(app)) > 0 {
				say(app, "needs", render.AppSpec{DependsOn: needs}.Dependencies(), "and is needed by", wanted.NeededBy(app))
			}
		}
		for giver, takers := range wanted.Moves.Takers {
			say(giver, "gives objects to", takers)
		}
		for app, old := range wanted.Moves.Renamed {
			say(app, "is the new name of", old)
		}
		for app, doubt := range wanted.Doubts {
			say("the deletions of", app, "are in doubt:", doubt.Reason)
		}
		for key, app := range wanted.Withheld {
			if key.Namespace != "" {
				_, mark := wanted.DeclaredMark(key)
				say("the rollback of", app, "leaves out", key, "whose mark is", cmp.Or(mark, "none"))
			}
		}
		slices.Sort(lines)
		return strings.Join(lines, "")
	})
}

// TestTheTurnsOfHooks prints what runs on each occasion, in order.
func TestTheTurnsOfHooks(t *testing.T) {
	scenario.Run(t, "turns.yaml", func(_ *testing.T, w *scenario.World) string {
		b := w.Cache.Desired().Apps["web"].Bundle
		var out strings.Builder
		occasions := []string{marker.Install: "install", marker.Upgrade: "upgrade", marker.Rollback: "rollback", marker.Removal: "removal", marker.Failure: "failure", marker.Testing: "test"}
		for occasion := marker.Install; occasion <= marker.Testing; occasion++ {
			for passed, name := range []string{"before", "with", "after", "last"} {
				phase := marker.PreSync + marker.Phase(passed)
				var hooks []*desired.Object
				for _, o := range b.Objects {
					if turn, due := o.TurnOn(occasion, passed); due && turn.Object.Order.Phase() == int(phase) {
						hooks = append(hooks, turn.Object)
					}
				}
				if occasion >= marker.Removal {
					hooks = b.Aside(occasion, phase).Objects
				}
				for _, hook := range hooks {
					fmt.Fprintf(&out, "%s, %s: %s\n", occasions[occasion], name, hook.Name())
				}
			}
		}
		return out.String()
	})
}
