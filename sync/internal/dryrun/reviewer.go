package dryrun

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/rollout"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Reviewer is a dry pass over one App that a change affects. The App's draft must have been loaded.
type Reviewer struct {
	App      *work.App
	Requests state.Requests
	Planner  *apply.Planner
	Checker  *apply.Checker
	Assessor *apply.Assessor
	Drains   *rollout.DrainRequest

	// before is nil for a new App, and after for one that is removed.
	before, after *version
	// blind is true if nothing live may be shown, and nothing that the server says.
	blind  bool
	result diff.Plan
}

// errUnanswered means that a review should be tried again.
var errUnanswered = errors.New("the cluster did not answer a dry run")

// run's error is no fault of the change.
func (r *Reviewer) run(ctx context.Context, before, after *version) (diff.Plan, error) {
	record := &r.App.Draft.Record
	r.before = before
	r.after = after
	r.blind = before.isPartial() || after.isPartial() || slices.ContainsFunc(record.Entries, isSensitive)
	r.result.App = r.App.Name
	if record.Err != nil {
		return r.result, record.Err
	}
	var steps plan.Steps
	if after != nil {
		if !r.renders() {
			return r.result, nil
		}
		r.result.Notices = r.notices(ctx)
		p := r.Planner.Plan(ctx, after.bundle())
		if err := r.changes(ctx, p); err != nil {
			return r.result, err
		}
		steps = p.Steps
	}
	err := r.removals(ctx, steps)
	return r.result, err
}

func (r *Reviewer) renders() bool {
	failure := r.after.target.Err
	failedBefore := failure != nil && r.before != nil && r.before.target.Err != nil && r.before.target.Err.Error() == failure.Error()
	if failedBefore && r.blind {
		r.result.Notices = []string{"it is not checked: with or without the change, it cannot be rendered without its secrets: " + failure.Error()}
		return false
	}
	r.result.Err = whyUnusable(r.App, r.after.target)
	return r.result.Err == nil
}

func (r *Reviewer) notices(ctx context.Context) []string {
	a := r.App
	notices := slices.Concat(r.after.bundle().Notices, r.after.notices)
	if base := r.before.bundle(); base != nil {
		if base.Digest == r.after.target.Digest && !reflect.DeepEqual(r.before.target.App.Spec, r.after.target.App.Spec) {
			notices = append(notices, "its settings change, and its objects do not")
		}
		// From here on, the base is taken to be what runs.
		a.Draft.Record.Progress.Target = base.Digest
		a.Draft.Record.Outputs = []inventory.OutputRef{{Digest: base.Digest, Hooks: base.HooksDigest}}
		a.Memory.Stored = base
	}
	notices = append(notices, drainNotices(ctx, r.Drains)...)
	if _, suspended := r.Requests.Suspension(a.Name); suspended {
		notices = append(notices, "it is suspended, so nothing would change until it is resumed")
	}
	if r.blind {
		notices = append(notices, "it reads something that a pull request does not get, so it is compared with the base branch and not with the cluster")
	}
	return notices
}

func (r *Reviewer) changes(ctx context.Context, p *plan.Plan) error {
	touched := p.Steps.Where(func(s *plan.Step) bool {
		was := r.before.bundle().Object(s.Key)
		return was == nil || was.Digest != s.Object.Digest || s.Fault != nil && s.Fault.Own
	})
	if name, _ := r.Checker.NamespaceToCreate(ctx, r.after.bundle(), p.Steps); name != "" { // the dry runs report an error
		p.Missing[name] = true
	}
	trials := check(ctx, r.Checker, p, touched.Where(func(s *plan.Step) bool { return writes(s) && r.whyUnchecked(s) == "" }), nil)
	touched.AwaitWay()
	homeless := touched.Where(func(s *plan.Step) bool { return s.Deferred && p.Missing[s.Key.Namespace] })
	parallel.Each(r.App.Source.Concurrency, homeless, func(s *plan.Step) { r.tryElsewhere(ctx, s) })
	var faults []*fault.Fault
	for _, s := range touched {
		switch {
		case s.Fault.Is(fault.Transient):
			return errUnanswered
		case s.Fault.Stops():
			faults = append(faults, r.explain(s))
		default:
			r.result.Changes = append(r.result.Changes, r.changeOf(ctx, s, trials[s]))
		}
	}
	if f := fault.Join(faults); f != nil {
		r.result.Err = errors.New(f.Text)
	}
	return nil
}

// tryElsewhere validates an object whose namespace is yet to be made, by a dry
// run in the source's default one. Only what is wrong with it anywhere counts.
func (r *Reviewer) tryElsewhere(ctx context.Context, s *plan.Step) {
	moved := *s
	moved.Key.Namespace = r.App.Source.Settings.Namespace
	err := r.Checker.Creatable(ctx, &moved)
	if (apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)) && !fault.RefusedByAdmission(err) {
		s.Fault = r.Checker.FaultOf(&moved, err)
		s.Fault.Text = strings.Replace(s.Fault.Text, moved.Describe(""), s.Describe(""), 1)
	}
}

// isForeign is false for an object that the base declares, and that another tool deploys for a source which is only observed.
func (r *Reviewer) isForeign(s *plan.Step) bool {
	if !s.Exists() || s.Live.Owner == r.App.Owner() {
		return false
	}
	return !r.App.Source.Observes || s.Live.Owner != marker.Owner{} || r.before.bundle().Object(s.Key) == nil
}

// whyUnchecked says why a step gets no dry run, or returns "".
func (r *Reviewer) whyUnchecked(s *plan.Step) string {
	switch guessed := r.after.rendered.Guessed; {
	case r.isForeign(s):
		return "it exists and is not this App's, so it is neither shown nor checked"
	case guessed != nil && guessed(s.Object.Manifest):
		return "not checked by the server, as it has values that a pull request does not get"
	}
	return ""
}

func (r *Reviewer) explain(s *plan.Step) *fault.Fault {
	switch {
	case s.Fault.Own:
	case r.isForeign(s):
		return &fault.Fault{Class: s.Fault.Class, Text: s.Describe("it exists, and belongs to another App or tool")}
	case r.blind && s.Served:
		return &fault.Fault{Class: s.Fault.Class, Text: s.Describe("the server refuses it; its answer may quote secret values, so run trimtab diff to see it")}
	}
	return s.Fault
}

// manifestOf gives an object as it is rendered, or nil for nil.
func manifestOf(o *desired.Object, key inventory.Key) map[string]any {
	if o == nil {
		return nil
	}
	content := o.Manifest.Content()
	content.SetNamespace(key.Namespace)
	return content.Object
}

// changeOf takes nil for a step that was not tried.
func (r *Reviewer) changeOf(ctx context.Context, s *plan.Step, t *apply.Trial) diff.Change {
	before := manifestOf(r.before.bundle().Object(s.Key), s.Key)
	after := manifestOf(s.Object, s.Key)
	change := diff.Change{Object: s.Key, Action: event.Configured, Reason: r.whyUnchecked(s)}
	// Whether a guess equals a live Secret's value would show in its masks, and in whether its change is held.
	isSecret := s.Key.Kind == "Secret"
	var hold inventory.Hold
	switch {
	case s.Live == nil && (before == nil || !r.blind):
		change.Action = event.Created
		before = nil
	case r.isForeign(s) && s.Live.Owner.Source != r.App.Source.Name:
		change.Action = event.Adopted
	case t == nil || s.Live == nil:
	case t.Result == nil:
		change.Action = event.Recreated
		hold = r.Checker.HoldOn(ctx, s, t)
	case r.App.Source.Observes:
		// No record says whether what the other tool has applied has secret values.
	case !r.blind && !isSecret && t.Live != nil:
		before = live.Essence(t.Live)
		after = live.Essence(r.Checker.AfterTakeOver(ctx, s, t))
	}
	if t != nil && t.Result != nil && !isSecret {
		hold = r.Checker.HoldOn(ctx, s, t)
	}
	if hold.Reason != "" {
		change.Action = event.Held
		change.Reason = r.quiet(hold.Reason)
	}
	if change.Reason == "" && (s.Deferred || s.Fault != nil) {
		change.Reason = uncheckedYet
	}
	return r.showing(change, before, after)
}

// quiet cuts the server's words from the reason of a hold.
func (r *Reviewer) quiet(reason string) string {
	for _, failure := range []string{"could not be completed", "cannot be checked"} {
		if before, _, found := strings.Cut(reason, failure); found && r.blind {
			return before + failure
		}
	}
	return reason
}

func (r *Reviewer) removals(ctx context.Context, steps plan.Steps) error {
	a := r.App
	a.Draft.Record.Settings = a.Source.Settings // a change of them is not the pull request's
	removals := assessLeaving(ctx, r.Assessor, steps)
	r.result.Notices = append(r.result.Notices, deleteHookNotices(a, removals)...)
	base := r.before.bundle()
	shown := map[inventory.Key]bool{}
	for _, removal := range removals {
		if removal.Err != nil {
			return errUnanswered
		}
		key := removal.Entry.Key
		shown[key] = true
		change := diff.Change{Object: key, Action: actions[removal.Fate], Reason: r.quiet(removal.Reason)}
		if change.Action == event.Held && removal.Code == inventory.HoldInUse {
			change.Action = event.Pruned
			change.Reason = "once no pod uses it"
		}
		switch change.Action {
		case "":
		case event.Pruned:
			r.result.Changes = append(r.result.Changes, r.showing(change, manifestOf(base.Object(key), key), nil))
		default:
			r.result.Changes = append(r.result.Changes, change)
		}
	}
	if base == nil || !r.blind && !a.Source.Observes {
		return nil
	}
	// A name that follows from a secret value is another one in the cluster.
	reason := "not checked, as its real name is not known"
	if a.Source.Observes {
		reason = "if the tool that deploys it prunes"
	}
	for _, o := range base.Objects {
		if key := o.Key(); !shown[key] && !shown[o.ClusterKey()] && !a.Desired.IsDeclared(key) {
			change := diff.Change{Object: key, Action: event.Pruned, Reason: reason}
			r.result.Changes = append(r.result.Changes, r.showing(change, manifestOf(o, key), nil))
		}
	}
	return nil
}

// showing adds two versions of its object to a change, masked by the manifests of both sides.
func (r *Reviewer) showing(change diff.Change, before, after map[string]any) diff.Change {
	was := mask.Version{Content: before, From: r.before.bundle().Object(change.Object).Traced()}
	is := mask.Version{Content: after, From: r.after.bundle().Object(change.Object).Traced()}
	return masked(r.App, change, was, is)
}
