package plan_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
)

// TestPlans prints the verb of each step, and the fate of each object that has left the App.
func TestPlans(t *testing.T) {
	scenario.Run(t, "plans_*.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		var out strings.Builder
		var steps plan.Steps
		if a.Bundle() != nil {
			p := w.Plan(a)
			steps = p.Steps
			for _, s := range steps {
				fmt.Fprintln(&out, describe(s))
			}
			if plan.NeedsOwnNamespace(a, a.Bundle(), steps) {
				fmt.Fprintln(&out, "its namespace is created first")
			}
			plan.Accept(a, p)
		} else {
			plan.MarkDoubts(a, nil)
		}
		for _, entry := range plan.Leaving(a, steps) {
			kind, _ := scenario.KindOf(entry.GroupKind().WithVersion(""))
			fate, reason := plan.FateOf(a, plan.Leaver{Entry: entry, Kind: kind, Live: w.Metadata(entry.Key)})
			fmt.Fprintln(&out, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", fate, entry.Key, cmp.Or(reason, doubtOf(entry))), ": "))
		}
		if taker := plan.UnfinishedTaker(a); taker != nil {
			fmt.Fprintln(&out, "deletions wait:", taker.Message)
		}
		return out.String()
	})
}

func describe(s *plan.Step) string {
	text := fmt.Sprint(s.Verb, " ", s.Key)
	switch {
	case s.Fault.Is(fault.Awaited):
		return "defer " + s.Fault.Text
	case s.Fault != nil:
		return "refuse " + s.Fault.Text
	case s.Held():
		return text + ", held: " + s.Hold.Reason
	case s.Adopt:
		return text + ", adopting it"
	}
	return text
}

func doubtOf(entry inventory.Entry) string {
	if entry.Doubt.Reason == "" {
		return ""
	}
	return "in doubt, as " + entry.Doubt.Reason
}

// TestReads prints the objects that a pass must read, since no watch shows them, and whether it must save the record before it writes.
func TestReads(t *testing.T) {
	scenario.Run(t, "requests.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		p := w.Plan(a)
		var out strings.Builder
		for _, stage := range plan.Unseen(a, p.Steps).Stages() {
			for _, s := range stage {
				fmt.Fprintln(&out, "read", s.Key)
			}
		}
		if urgent, _ := plan.Accept(a, p); urgent {
			fmt.Fprintln(&out, "save the record first")
		}
		return cmp.Or(out.String(), "nothing\n")
	})
}

// TestWaves prints how far one pass gets.
func TestWaves(t *testing.T) {
	scenario.Run(t, "waves.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		w.Apply(a)
		var out strings.Builder
		for _, entry := range a.Draft.Sorted() {
			if entry.UID != "" {
				fmt.Fprintln(&out, strings.Join(strings.Fields(fmt.Sprintln("applied", entry.Key, entry.Run.Result, entry.Mark)), " "))
			}
		}
		fmt.Fprintln(&out, cmp.Or(a.Progress.Waiting.Text, "all is applied"))
		return out.String()
	})
}

// TestBodies prints what is sent to the server.
func TestBodies(t *testing.T) {
	scenario.Run(t, "bodies.yaml", func(t *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		body, err := yaml.Marshal(w.Plan(a).Steps[0].Body(a.Owner()))
		testenv.Check(t, err)
		return string(body)
	})
}

// TestHooks prints every write of a change, in order.
func TestHooks(t *testing.T) {
	scenario.Run(t, "hooks.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		w.Apply(a)
		return strings.Join(append(w.Writes, cmp.Or(a.Progress.Waiting.Text, "all is applied")), "\n") + "\n"
	})
}

// TestRemovals prints what becomes of the delete hooks of an App that has left the source, or of a chart that has left its App.
func TestRemovals(t *testing.T) {
	scenario.Run(t, "deletehooks.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		plan.NoteHeirs(a)
		if a.Removed() {
			plan.MarkDoubts(a, nil)
		} else {
			w.Apply(a)
		}
		switch {
		case plan.DueUninstalls(a) != nil:
			return "they run\n"
		case plan.PassedOverHook(a) != "":
			return "deletions are held, as " + plan.PassedOverHook(a) + " does not run\n"
		}
		return "they do not run, and hold nothing\n"
	})
}

// TestReleases prints the hooks that a change runs, where it leaves the App's releases, and what becomes of the objects that it drops.
func TestReleases(t *testing.T) {
	scenario.Run(t, "releases.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		plan.HeedSync(a, string(w.Case.Given))
		if blocked := plan.AwaitRunningHook(a, w.Observe); blocked != nil {
			return blocked.Message + "\n"
		}
		w.Apply(a)
		lines := list.Filter(w.Writes, func(write string) bool { return strings.Contains(write, "Job/") })
		for _, release := range a.Draft.Record.Releases.Charts {
			if release.Departure.Left {
				lines = append(lines, release.Name+" has left")
				continue
			}
			standing, _ := desired.StandingIn(a.Draft.Current(), release.Name)
			lines = append(lines, fmt.Sprintf("%s is at %d, and goes on at %d", release.Name, standing.Now.Number, standing.Next.Number))
		}
		for _, entry := range plan.Leaving(a, w.Plan(a).Steps) {
			fate, reason := plan.FateOf(a, plan.Leaver{Entry: entry, Live: w.Metadata(entry.Key)})
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", fate, entry.Key, cmp.Or(reason, doubtOf(entry))), ": "))
		}
		return strings.Join(lines, "\n") + "\n"
	})
}

// TestAsides prints the steps of the pre-delete hooks of a removed App, and the hooks that run if it then returns.
func TestAsides(t *testing.T) {
	scenario.Run(t, "asides.yaml", func(t *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		stored, err := storage.Outputs{App: a, Store: w.Outputs}.Last(t.Context())
		testenv.Check(t, err)
		var out strings.Builder
		for _, s := range plan.Aside(a, w.Resolve(a, stored.Aside(marker.Removal, marker.PreSync)), "change-removal-web").Steps {
			fmt.Fprintln(&out, describe(s))
		}
		plan.NoteUninstall(a, a.Draft.Sorted())
		w.Save(a)
		w.Publish(w.Case.Before[0], 3)
		w.Apply(w.Pass(w.Case.App))
		fmt.Fprintln(&out, "on its return:", cmp.Or(strings.Join(w.Writes, ", "), "nothing"))
		return out.String()
	})
}
