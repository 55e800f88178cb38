package sync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// Diff returns what Apply would do, from server-side dry runs. It writes
// nothing and needs no Lease.
func (c *Cluster) Diff(ctx context.Context, job Job) ([]diff.Plan, error) {
	snapshot, err := job.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	e, err := c.dryEngine(ctx, mode{only: job.only()}, job)
	if err != nil {
		return nil, err
	}
	defer e.close()
	survey := e.newSurvey(0)
	err = e.takeOnce(ctx, survey, snapshot)
	survey.close()
	if err != nil || ctx.Err() != nil {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	return e.plans(ctx), context.Cause(ctx)
}

func (c *Cluster) dryEngine(ctx context.Context, m mode, job Job) (*engine, error) {
	records, err := c.store.Records(ctx, job.SourceName(), m.locked(job.SourceName()))
	if err != nil {
		return nil, err
	}
	if err := job.checkBinding(records); err != nil {
		return nil, err
	}
	key, err := c.state.Key(ctx)
	if err != nil {
		return nil, err
	}
	requests, err := c.state.AllRequests(ctx)
	if err != nil {
		return nil, err
	}
	m.dry = true
	e, err := c.newEngine(ctx, m, job, key, records)
	if err != nil {
		return nil, err
	}
	if err := e.heedCopies(ctx, requests[e.name]); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// rereadState brings a dry engine up to what has been written since it was opened.
func (e *engine) rereadState(ctx context.Context) error {
	records, err := e.cluster.store.Records(ctx, e.name, e.locked(e.name))
	if err != nil {
		return err
	}
	requests, err := e.cluster.state.AllRequests(ctx)
	if err != nil {
		return err
	}
	e.milestones.resume(requests[e.name])
	for _, record := range records {
		if known := e.record(record.App); known == nil || known.Version() != record.Version() {
			e.setRecord(record.App, record)
		}
	}
	return nil
}

func (e *engine) plans(ctx context.Context) []diff.Plan {
	e.mu.Lock()
	names := e.appNames()
	e.mu.Unlock()
	plans := make([]diff.Plan, len(names))
	slots := make([]*diff.Plan, len(names))
	for i, name := range names {
		plans[i].App, slots[i] = name, &plans[i]
	}
	each(e.cluster.options.Concurrency, slots, func(plan *diff.Plan) {
		if p := newWorker(e, plan.App).begin(); p.load(ctx) == nil {
			_, plan.Err = p.followPin(ctx)
		}
	})
	each(e.cluster.options.Concurrency, slots, func(plan *diff.Plan) {
		plan.Err = cmp.Or(plan.Err, newWorker(e, plan.App).begin().foresee(ctx, plan))
	})
	return plans
}

// foresee is a pass that stops short of every write.
func (p *pass) foresee(ctx context.Context, result *diff.Plan) error {
	if err := errors.Join(p.load(ctx), p.draft.Err); err != nil {
		return err
	}
	var steps []*step
	if p.target != nil {
		if p.target.err != nil {
			return p.target.err
		}
		if _, err := p.world.needs(p.app); err != nil {
			return err
		}
		result.Notices = slices.Concat(p.target.bundle.notices, p.foreseeRecovery(ctx), p.foreseeDelays(ctx))
		pl := p.plan(ctx, p.target.bundle)
		result.Changes = p.foreseeSteps(ctx, pl)
		if pl.fault() != nil {
			return pl.fault().err()
		}
		steps = pl.steps
		if i := slices.IndexFunc(steps, func(s *step) bool { return s.held() && pl.needs(s, false) }); i >= 0 {
			result.Notices = append(result.Notices, "all of its change would wait for that of "+steps[i].key.String())
		}
	}
	p.markDoubts(steps)
	removals := p.assess(ctx, steps, p.leaving(steps))
	p.recordHolds(removals)
	var failures []error
	for _, r := range removals {
		failures = append(failures, r.err)
		if action := r.fate.action(); action == event.Pruned {
			result.Changes = append(result.Changes, p.change(ctx, r.Key, action, "", essence(r.live), nil))
		} else if action != "" {
			result.Changes = append(result.Changes, diff.Change{Object: r.Key, Action: action, Reason: r.reason})
		}
	}
	if p.target != nil && len(p.entries) == 0 && p.emptyMessage() != "" {
		return errors.New(p.emptyMessage())
	}
	return errors.Join(failures...)
}

func (p *pass) foreseeSteps(ctx context.Context, pl *plan) (changes []diff.Change) {
	if name, _ := p.namespaceToCreate(ctx, pl, p.target.bundle); name != "" { // the dry runs report an error
		pl.missing[name] = true
		changes = append(changes, p.change(ctx, namespaceKey(name), event.Created, "", nil, kube.NamespaceBody(name)))
	}
	trials := map[*step]*trial{}
	p.check(ctx, pl, filter(pl.steps, func(s *step) bool { return s.fault == nil && s.verb > verbAwait }), func(s *step, t *trial) {
		t.result = p.afterTakeOver(ctx, s, t)
		s.hold = cmp.Or(s.hold, p.holdOn(ctx, s, t))
		p.lock.Lock()
		defer p.lock.Unlock()
		trials[s] = t
	})
	for _, s := range pl.steps {
		if hold := p.entries[s.key].Hold; hold.Code == inventory.HoldMayHaveRun {
			s.hold = standingHold(s, hold)
		}
		body := func() map[string]any { return s.body(p.owner(p.app)) }
		switch t := trials[s]; {
		case s.held() && t != nil && t.live != nil && t.result != nil:
			changes = append(changes, p.change(ctx, s.key, event.Held, s.hold.Reason, essence(t.live), essence(t.result)))
		case s.held():
			changes = append(changes, diff.Change{Object: s.key, Action: event.Held, Reason: s.hold.Reason})
		case s.deferred || s.verb == verbAwait || s.fault != nil && s.fault.class == awaited:
			s.fault = nil
			changes = append(changes, p.foreseeUnchecked(ctx, s, body())...)
		case t == nil:
		case t.result != nil && (t.live == nil || !sameContent(t.live, t.result)):
			reason := ""
			if s.adopt {
				tool, _, _ := strings.Cut(s.live.tool, " (") // the rest is live content
				reason = "it is taken over from " + tool
			}
			changes = append(changes, p.change(ctx, s.key, actionOf(s), reason, essence(t.live), essence(t.result)))
		case t.result == nil:
			changes = append(changes, p.change(ctx, s.key, event.Recreated, "", essence(t.live), body()))
		}
	}
	return changes
}

const uncheckedYet = "not checked by the server, as it needs something else applied first"

// foreseeUnchecked shows the manifest itself, where the server cannot say yet
// what it would make of it.
func (p *pass) foreseeUnchecked(ctx context.Context, s *step, body map[string]any) []diff.Change {
	if s.live == nil {
		return []diff.Change{p.change(ctx, s.key, event.Created, uncheckedYet, nil, body)}
	}
	live, _ := p.client.Get(ctx, s.ref()) // without it the whole manifest shows
	return []diff.Change{p.change(ctx, s.key, event.Configured, uncheckedYet, essence(live), body)}
}

// afterTakeOver corrects a dry run for the fields that would be taken over and
// so removed. The server fills in again those that are only defaults.
func (p *pass) afterTakeOver(ctx context.Context, s *step, t *trial) *kube.Object {
	if t.live == nil || t.result == nil || s.verb == verbRelabel || !s.adopt && !s.live.intricate {
		return t.result
	}
	content := t.result.Content()
	fields.StripTakenOver(content.Object, &t.live.ObjectMeta, &t.result.ObjectMeta, s.adopt)
	for field, marks := range map[string]map[string]string{"labels": t.live.Labels, "annotations": t.live.Annotations} {
		for key := range marks {
			if s.adopt && marker.IsTracking(key) {
				unstructured.RemoveNestedField(content.Object, "metadata", field, key)
			}
		}
	}
	if corrected, err := p.client.DryRun().Replace(ctx, s.ref(), content.Object); err == nil {
		return corrected
	}
	return t.result
}

// change takes the live object and what it would become, and masks them.
func (p *pass) change(ctx context.Context, key inventory.Key, action event.Action, reason string, before, after map[string]any) diff.Change {
	was := mask.Version{Content: before}
	is := mask.Version{Content: after}
	if p.target != nil {
		is.From = traced(p.target.bundle.byKey()[key])
	}
	if before != nil {
		was.From = lastApplied(ctx, p, key, marker.OwnerOf(&unstructured.Unstructured{Object: before}))
	}
	mask.Versions(was, is, p.scrubbed)
	return newChange(key, action, reason, before, after)
}

// lastApplied returns the manifest that a live object came from. Where that is
// not known and may have held secret values, nothing of the object is public.
func lastApplied(ctx context.Context, p *pass, key inventory.Key, owner marker.Owner) mask.Object {
	record := &p.draft
	entry, recorded := p.entry(key)
	if owner != p.owner(p.app) && owner != (marker.Owner{}) {
		// It moves here, and only the App that has it knows what is in it.
		record = cmp.Or(p.record(owner.App), &inventory.Record{})
		entry, recorded = record.Entry(key)
		entry.Sensitive = entry.Sensitive || !recorded || owner != p.owner(owner.App)
	}
	if !recorded || len(record.Outputs) == 0 {
		return mask.Object{Sensitive: entry.Sensitive}
	}
	stored, err := p.restore(ctx, record.Outputs[0])
	if err != nil {
		return mask.Object{Sensitive: true}
	}
	p.stored = stored // for the next object, and so that its values are known
	o := stored.byKey()[key]
	if entry.Sensitive && (o == nil || o.digest != entry.Digest) {
		return mask.Object{Sensitive: true}
	}
	return traced(o)
}

// newChange takes objects that have been masked.
func newChange(key inventory.Key, action event.Action, reason string, before, after map[string]any) diff.Change {
	text := func(content map[string]any) string {
		if content == nil {
			return ""
		}
		encoded, _ := yaml.Marshal(content) // it was decoded from JSON
		return string(encoded)
	}
	return diff.Change{Object: key, Action: action, Reason: reason, Before: text(before), After: text(after)}
}

// foreseeRecovery goes through what follows the loss of a record, and tells if it would hold the App.
func (p *pass) foreseeRecovery(ctx context.Context) (notices []string) {
	_, _ = p.noticeLoss(ctx, p.resolve(ctx, p.target.bundle)) // the plan reports an error
	if !p.draft.Progress.Lost {
		return nil
	}
	if blocked, _ := p.recoverRecord(ctx, p.target.bundle); blocked != nil {
		notices = append(notices, blocked.message)
	}
	return notices
}

// foreseeDelays tells what stands between the plan and its being carried out.
func (p *pass) foreseeDelays(ctx context.Context) (notices []string) {
	if suspended := cmp.Or(p.suspension(), p.awaitSuspendedGivers(inventory.Pending)); suspended != nil {
		notices = append(notices, "nothing is changed while it is "+suspended.message)
	}
	if p.target.pin != nil {
		notices = append(notices, "it is compared with "+p.target.pin.Revision+", as it was "+p.pinMessage())
	}
	if apps, _ := p.toDrain(ctx, p.target.bundle); apps != nil { // an error is the sync's to report
		notices = append(notices, "the change would drain "+wording.FirstFew(apps))
	}
	return notices
}
