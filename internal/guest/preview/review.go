package preview

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

// review is what merging a pull request would do.
type review struct {
	// key is what the reviewer's keyOf returned when it was made.
	key   string
	plans []clusterPlan
	// conflicts are files, and away the clusters that could not be asked.
	conflicts, away []string
	// previewed are the Apps that should have a preview. undeclared is true if that is not known.
	previewed  []string
	undeclared bool
	// premature are those for which only the pull request turns previews on.
	premature []string
	// failure is why it is not whole, and should be made again.
	failure error
	// written is its text, once that has been asked for.
	written string
}

// clusterPlan is that of an App in one cluster, or with no App an error of the source as a whole.
type clusterPlan struct {
	plan diff.Plan
	// cluster is empty if the source has only one.
	cluster string
}

func (r *review) apps() (names []string) {
	for _, p := range r.plans {
		if p.plan.App != "" {
			names = append(names, p.plan.App)
		}
	}
	names = append(names, r.previewed...)
	slices.Sort(names)
	return slices.Compact(names)
}

// failsWith reports whether the plan of an App has an error of that text.
func (r *review) failsWith(app, message string) bool {
	return slices.ContainsFunc(r.plans, func(p clusterPlan) bool {
		return p.plan.App == app && p.plan.Err != nil && p.plan.Err.Error() == message
	})
}

func (r *review) verdict() checks.Verdict {
	var counts tally
	for _, p := range r.plans {
		counts.add(p.plan.Changes)
		if p.plan.Err != nil {
			return checks.Verdict{Outcome: forge.Failure, Text: p.plan.Err.Error()}
		}
	}
	switch {
	case r.away != nil:
		return checks.Verdict{Outcome: forge.Pending, Text: "waiting for the cluster " + r.away[0]}
	case len(r.plans) == 0:
		return checks.Verdict{Outcome: forge.Success, Text: "no App is affected"}
	}
	return checks.Verdict{Outcome: forge.Success, Text: wording.Count(len((&review{plans: r.plans}).apps()), "App") + ": " + counts.String()}
}
