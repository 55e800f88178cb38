package sync

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// reviewer is a dry pass over one App that a change affects.
type reviewer struct {
	*pass
	// before is nil for a new App, and after for one that is removed.
	before, after *version
	result        diff.Plan

	was map[inventory.Key]*object
	// blind is true if nothing live may be shown, and nothing that the server says.
	blind bool
}

// errUnanswered means that a review should be tried again.
var errUnanswered = errors.New("the cluster did not answer a dry run")

// run fills in the result. Its error is no fault of the change.
func (r *reviewer) run(ctx context.Context) error {
	if err := errors.Join(r.load(ctx), r.draft.Err); err != nil {
		return err
	}
	r.was = r.before.objects()
	r.blind = r.before != nil && r.before.Partial || r.after != nil && r.after.Partial ||
		slices.ContainsFunc(r.draft.Entries, func(entry inventory.Entry) bool { return entry.Sensitive })
	var steps []*step
	if r.after != nil {
		if !r.renders() {
			return nil
		}
		r.notices(ctx)
		pl := r.plan(ctx, r.after.bundle)
		steps = pl.steps
		if !r.changes(ctx, pl) {
			return errUnanswered
		}
	}
	return r.removals(ctx, steps)
}

func (r *reviewer) renders() bool {
	if r.after.err != nil && r.blind && r.before != nil && r.before.err != nil && r.before.err.Error() == r.after.err.Error() {
		r.result.Notices = []string{"it is not checked: with or without the change, it cannot be rendered without its secrets: " + r.after.err.Error()}
		return false
	}
	r.result.Err = r.after.err
	if r.result.Err == nil {
		_, r.result.Err = r.world.needs(r.app)
	}
	return r.result.Err == nil
}

func (r *reviewer) notices(ctx context.Context) {
	notices := slices.Clone(r.after.bundle.notices)
	if r.before != nil && r.before.bundle != nil {
		if r.before.digest == r.after.digest && !reflect.DeepEqual(r.before.app.Spec, r.after.app.Spec) {
			notices = append(notices, "its settings change, and its objects do not")
		}
		r.draft.Progress.Target = r.before.digest
		r.draft.Outputs = []inventory.OutputRef{{Digest: r.before.digest}}
		r.stored = r.before.bundle
	}
	if apps, _ := r.toDrain(ctx, r.after.bundle); apps != nil { // an error is the sync's to report
		notices = append(notices, "the change would drain "+wording.FirstFew(apps))
	}
	if _, suspended := r.requests.Suspension(r.app); suspended {
		notices = append(notices, "it is suspended, so nothing would change until it is resumed")
	}
	if r.blind {
		notices = append(notices, "it reads something that a pull request does not get, so it is compared with the base branch and not with the cluster")
	}
	r.result.Notices = notices
}

// changes returns false if the server could not be asked.
func (r *reviewer) changes(ctx context.Context, pl *plan) (answered bool) {
	touched := filter(pl.steps, func(s *step) bool {
		return r.was[s.key] == nil || r.was[s.key].digest != s.digest || s.fault != nil && s.fault.own
	})
	if name, _ := r.namespaceToCreate(ctx, pl, r.after.bundle); name != "" { // the dry runs report an error
		pl.missing[name] = true
	}
	trials := map[*step]*trial{}
	r.check(ctx, pl, filter(touched, func(s *step) bool { return s.fault == nil && s.verb > verbAwait && r.unchecked(s) == "" }), func(s *step, t *trial) {
		r.lock.Lock()
		defer r.lock.Unlock()
		trials[s] = t
	})
	each(r.cluster.options.Concurrency, filter(touched, func(s *step) bool { return s.deferred && pl.missing[s.key.Namespace] }), func(s *step) { r.tryElsewhere(ctx, s) })
	var faults []*fault
	for _, s := range touched {
		switch {
		case s.fault != nil && s.fault.class == passing:
			return false
		case s.fault != nil && s.fault.class != awaited:
			faults = append(faults, r.explain(s))
		default:
			r.result.Changes = append(r.result.Changes, r.changeOf(ctx, s, trials[s]))
		}
	}
	if f := joinFaults(faults); f != nil {
		r.result.Err = errors.New(f.text)
	}
	return true
}

// tryElsewhere validates an object whose namespace is yet to be made, by a dry
// run in the source's default one. Only what is wrong with it anywhere counts.
func (r *reviewer) tryElsewhere(ctx context.Context, s *step) {
	moved := *s
	moved.key.Namespace = r.settings.Namespace
	if err := r.creatable(ctx, &moved); (apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)) && !refusedByPolicy(err) && !strings.Contains(err.Error(), "denied the request") {
		s.fault = r.faultOf(&moved, err)
		s.fault.text = strings.Replace(s.fault.text, moved.describe(""), s.describe(""), 1)
	}
}

func (r *reviewer) foreign(s *step) bool { return s.live != nil && s.live.owner != r.owner(r.app) }

// unchecked says why a step gets no dry run.
func (r *reviewer) unchecked(s *step) string {
	switch {
	case r.foreign(s):
		return "it exists and is not this App's, so it is neither shown nor checked"
	case r.after.Guessed != nil && r.after.Guessed(s.Object):
		return "not checked by the server, as it has values that a pull request does not get"
	}
	return ""
}

func (r *reviewer) explain(s *step) *fault {
	switch {
	case s.fault.own:
	case r.foreign(s):
		return &fault{class: s.fault.class, text: s.describe("it exists, and belongs to another App or tool")}
	case r.blind && s.view != nil:
		return &fault{class: s.fault.class, text: s.describe("the server refuses it; its answer may quote secret values, so run trimtab diff to see it")}
	}
	return s.fault
}

// manifestOf gives an object as it is rendered, or nil.
func manifestOf(o *object, key inventory.Key) map[string]any {
	if o == nil {
		return nil
	}
	content := o.Content()
	content.SetNamespace(key.Namespace)
	return content.Object
}

// changeOf takes nil for a step that was not tried.
func (r *reviewer) changeOf(ctx context.Context, s *step, t *trial) diff.Change {
	before := manifestOf(r.was[s.key], s.key)
	after := manifestOf(s.object, s.key)
	action := event.Configured
	reason := r.unchecked(s)
	switch {
	case s.live == nil && (before == nil || !r.blind):
		action = event.Created
		before = nil
	case r.foreign(s) && s.live.owner.Source != r.name:
		action = event.Adopted
	case t == nil || s.live == nil:
	case t.result == nil && s.verb != verbRerun:
		action = event.Recreated
		reason = r.quiet(r.holdOn(ctx, s, t).Reason)
		if reason != "" {
			action = event.Held
		}
	case t.result == nil:
		action = event.Recreated
	// Whether a guess equals a live Secret's value would show in its masks.
	case !r.blind && s.Kind != "Secret" && t.live != nil:
		before = essence(t.live)
		after = essence(r.afterTakeOver(ctx, s, t))
	}
	// Whether a Secret's change is held would also tell a guess from the live value.
	if t != nil && t.result != nil && s.Kind != "Secret" {
		if hold := r.holdOn(ctx, s, t); hold.Reason != "" {
			action = event.Held
			reason = r.quiet(hold.Reason)
		}
	}
	if reason == "" && (s.deferred || s.fault != nil) {
		reason = uncheckedYet
	}
	return r.masked(s.key, action, reason, before, after)
}

// quiet cuts the server's words from the reason of a hold.
func (r *reviewer) quiet(reason string) string {
	for _, failure := range []string{"could not be completed", "cannot be checked"} {
		if before, _, found := strings.Cut(reason, failure); found && r.blind {
			return before + failure
		}
	}
	return reason
}

func (r *reviewer) removals(ctx context.Context, steps []*step) error {
	r.draft.Settings = r.settings // a change of them is not the pull request's
	r.markDoubts(steps)
	shown := map[inventory.Key]bool{}
	for _, removal := range r.assess(ctx, steps, r.leaving(steps)) {
		shown[removal.Key] = true
		if removal.err != nil {
			return errUnanswered
		}
		if action := removal.fate.action(); action != "" {
			if action == event.Held && removal.code == inventory.HoldInUse {
				action = event.Pruned
				removal.reason = "once no pod uses it"
			}
			before := manifestOf(r.was[removal.Key], removal.Key)
			if action != event.Pruned {
				before = nil
			}
			r.result.Changes = append(r.result.Changes, r.masked(removal.Key, action, r.quiet(removal.reason), before, nil))
		}
	}
	if r.before == nil || r.before.bundle == nil || !r.blind {
		return nil
	}
	// A name that follows from a secret value is another one in the cluster.
	for _, o := range r.before.bundle.objects {
		if key := keyOf(o.Object, true); !shown[key] && !shown[keyOf(o.Object, false)] && len(r.world.declared[key]) == 0 {
			r.result.Changes = append(r.result.Changes, r.masked(key, event.Pruned, "not checked, as its real name is not known", manifestOf(o, key), nil))
		}
	}
	return nil
}

// masked is change for a review, which knows the manifests of both sides.
func (r *reviewer) masked(key inventory.Key, action event.Action, reason string, before, after map[string]any) diff.Change {
	was := mask.Version{Content: before, From: traced(r.was[key])}
	is := mask.Version{Content: after, From: traced(r.after.objects()[key])}
	mask.Versions(was, is, r.scrubbed)
	return newChange(key, action, reason, before, after)
}
