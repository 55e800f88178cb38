package plan

import (
	"cmp"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// hasRun reports whether a Job or hook has had its run and is gone.
func hasRun(s *Step, entry inventory.Entry) bool {
	gone := s.Live == nil || s.Live.Deleting && s.Live.RunID == s.RunID
	return s.RunID != "" && entry.Run.ID == s.RunID && gone
}

// noteRun records how a step's Job or hook has ended.
func noteRun(a *work.App, s *Step) {
	entry, recorded := a.Draft.Lookup(s.Key)
	if !recorded || s.RunID == "" {
		return
	}
	if run := runOf(a, s, entry.Run); run != entry.Run {
		a.Draft.Edit(s.Key, func(entry *inventory.Entry) { entry.Run = run })
	}
}

// runOf updates a run from the last state seen of its object.
func runOf(a *work.App, s *Step, run inventory.Run) inventory.Run {
	if run.ID == s.RunID && run.Result != "" {
		return run
	}
	if last := cmp.Or(s.Live, s.Ending); last != nil && last.RunID == s.RunID {
		run = inventory.Run{ID: s.RunID}
		var result health.Result
		if !s.Object.Unawaited {
			result = a.Target.Judge(last)
		}
		if result.HasEnded() {
			run.Result = inventory.Health(result.State.String())
			run.Message = a.Safe(result.Message)
		}
	}
	if s.Live == nil && run.ID == s.RunID && run.Result == "" {
		run.Result = inventory.Unknown
		run.Message = "it is gone, and nobody saw how it ended"
		if !run.Aside() {
			run.Message += "; change it to run it again"
		}
	}
	return run
}

// passOverJob keeps a rollback from running a Job again. It completed when its output
// was healthy. What is known of a later run under its name stays, for when the rollback ends.
func passOverJob(a *work.App, s *Step) {
	a.Progress.PassedOver = append(a.Progress.PassedOver, s.Key)
	if !a.Draft.Has(s.Key) && s.Live == nil {
		entry := s.NewEntry()
		entry.Run = inventory.Run{ID: s.RunID, Result: inventory.Healthy}
		a.Draft.Set(entry)
	}
	s.RunID = ""
}
