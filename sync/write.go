package sync

import (
	"context"
	"errors"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// perform carries out steps concurrently, and leaves each one done or with its fault.
func (p *pass) perform(ctx context.Context, steps []*step) {
	steps = filter(steps, func(s *step) bool { return !s.held() })
	if err := p.announceRuns(ctx, steps); err != nil {
		for _, s := range steps {
			s.fault = passingFault(err)
			p.retractRun(s)
		}
		return
	}
	each(p.cluster.options.Concurrency, steps, func(s *step) {
		if s.verb.repairs() && p.backingOff(s.key) {
			return
		}
		write := func() error { return p.write(p.withWarnings(ctx, s), s) }
		if err := p.inTurn(ctx, s.view, s.key, write); err != nil {
			s.fault = p.faultOf(s, err)
			s.webhook = failedWebhook(err)
			p.retractRun(s)
		}
	})
}

var errChanged = errors.New("it changed while it was being applied")

// liveFor returns the whole live object where an apply must start from it. As
// a rule it need not, and an object costs one request.
func (p *pass) liveFor(ctx context.Context, s *step, always bool) (*kube.Object, error) {
	if s.live == nil {
		return nil, nil
	}
	// The gate needs it. A webhook may also quote a Secret's live values, which must be known to be masked.
	if !always && !guard.JudgesUpdates(s.GroupKind()) && s.verb == verbUpdate && !s.adopt && !s.live.intricate && len(s.ignore) == 0 &&
		(len(s.live.lasting) == 0 || !fields.Lacks(s.Content().Object, s.live.lasting)) {
		return nil, nil
	}
	live, err := p.client.Get(ctx, s.ref())
	if err == nil && (live == nil || marker.OwnerOf(live) != s.live.owner) {
		err = errChanged
	}
	if live != nil && s.Kind == "Secret" {
		s.liveSecret.AddObject(live.Content().Object)
	}
	return live, err
}

// bodyFor is a step's body with what it must keep of live, which may be nil.
func (p *pass) bodyFor(s *step, live *kube.Object) map[string]any {
	body := s.body(p.owner(p.app))
	if live == nil {
		if s.live != nil && s.live.namesAccount {
			fields.StateAccount(body, s.GroupKind().String())
		}
		return body
	}
	ownership := fields.Read(s.Kind, &live.ObjectMeta)
	if ownership.NamesAccount(s.GroupKind().String()) {
		fields.StateAccount(body, s.GroupKind().String())
	}
	lasting := ownership.Lasting()
	carries := len(s.ignore) > 0 || fields.Lacks(body, lasting)
	fields.Carry(body, live.Content().Object, lasting, s.ignore)
	// An ignore rule over the labels must not disown the object.
	for key, value := range p.owner(p.app).Labels() {
		_ = unstructured.SetNestedField(body, value, "metadata", "labels", key) // they are a mapping
	}
	if carries {
		(&unstructured.Unstructured{Object: body}).SetResourceVersion(live.ResourceVersion)
	}
	return body
}

func (p *pass) write(ctx context.Context, s *step) error {
	live, err := p.liveFor(ctx, s, false)
	switch {
	case err != nil:
		return err
	case s.verb == verbRelabel:
		return p.relabel(ctx, s, live)
	case s.verb == verbRerun:
		return p.recreate(ctx, s, p.judged(ctx, guard.DeleteRun, s, live))
	}
	s.hold = p.updateHold(ctx, s, live)
	if s.held() {
		p.hold(s.key, s.hold)
		return nil
	}

	if err := p.createHome(ctx, s); err != nil {
		return err
	}
	before := live
	live, err = p.takeOver(ctx, s, live)
	if err != nil {
		return err
	}
	body := p.bodyFor(s, live)
	if s.vanishes && s.live != nil {
		// If it has ended just now, the apply must not create it again.
		(&unstructured.Unstructured{Object: body}).SetUID(types.UID(s.live.uid))
	}
	if s.verb == verbCompare && live == before {
		if would, err := p.client.DryRun().Apply(ctx, s.ref(), body); err == nil && sameContent(live, would) {
			p.settle(s, live, "")
			return nil
		}
	}
	result, err := p.client.Write().Apply(ctx, s.ref(), body)
	if mendable(s, err) {
		return p.overcome(ctx, s, err)
	}
	if err == nil && s.live != nil && !kinds.BuiltIn(s.Group) && fields.Nulled(body, result.Content().Object) {
		result, err = p.client.Write().Apply(ctx, s.ref(), p.bodyFor(s, result))
	}
	if err != nil {
		return err
	}
	if s.verb.repairs() && before != nil && sameContent(before, result) || s.live != nil && s.live.version == result.ResourceVersion {
		p.settle(s, result, "")
		return nil
	}
	p.noteRepair(s, before)
	p.settle(s, result, actionOf(s))
	return nil
}

func actionOf(s *step) event.Action {
	switch {
	case s.verb.repairs():
		return event.Repaired
	case s.live == nil:
		return event.Created
	}
	return event.Configured
}

// settle records that a step's object is as it should be.
func (p *pass) settle(s *step, result *kube.Object, action event.Action) {
	changed := s.verb.changes()
	s.live = p.key.observe(s.kind, result)
	s.verb = verbNone
	s.view.wrote(s.key, s.live)
	p.edit(s.key, func(entry *inventory.Entry) {
		entry.UID = s.live.uid
		entry.Digest = s.digest
		entry.Fingerprint = s.live.fingerprint
		entry.AppliedAt = s.live.appliedAt
		if !s.isIdleHook() {
			entry.Hold = inventory.Hold{}
		}
		entry.WasSensitive = !s.Sensitive && (entry.Sensitive || entry.WasSensitive) && makesPods(s.kind)
		entry.Run = inventory.Run{ID: s.live.runID}
		entry.Sensitive = s.Sensitive
		s.describeData(entry)
		p.changed = p.changed || changed
		if action == event.Configured {
			p.changedAt[s.Kind] = time.Now()
		}
	})
	p.noteRun(s)
	if action != "" {
		p.emit(event.Event{App: p.app, Object: s.key, Action: action})
	}
}

// takeOver moves to trimtab the fields that editors own, and on adoption those
// of other tools, whose tracking marks it removes. It returns live itself if
// there is nothing to do.
func (p *pass) takeOver(ctx context.Context, s *step, live *kube.Object) (*kube.Object, error) {
	if live == nil {
		return nil, nil
	}
	patch := takeOverPatch(s, live)
	if patch.ManagedFields == nil && len(patch.Labels)+len(patch.Annotations) == 0 {
		return live, nil
	}
	return p.client.Write().PatchMetadata(ctx, s.ref(), patch)
}

func takeOverPatch(s *step, live *kube.Object) kube.MetadataPatch {
	patch := withoutTracking(live, s.adopt)
	patch.ManagedFields = fields.Read(s.Kind, &live.ObjectMeta).TakeOver(s.adopt)
	return patch
}

func withoutTracking(live *kube.Object, adopt bool) kube.MetadataPatch {
	removals := func(marks map[string]string) map[string]*string {
		removed := map[string]*string{}
		for key := range marks {
			if adopt && marker.IsTracking(key) {
				removed[key] = nil
			}
		}
		return removed
	}
	return kube.MetadataPatch{ResourceVersion: live.ResourceVersion, Labels: removals(live.Labels), Annotations: removals(live.Annotations)}
}

func (p *pass) relabelPatch(s *step, live *kube.Object) kube.MetadataPatch {
	patch := takeOverPatch(s, live)
	for key, value := range p.owner(p.app).Labels() {
		patch.Labels[key] = &value
	}
	return patch
}

// relabel takes an object whose content is not to be changed.
func (p *pass) relabel(ctx context.Context, s *step, live *kube.Object) error {
	result, err := p.client.Write().PatchMetadata(ctx, s.ref(), p.relabelPatch(s, live))
	if err != nil {
		return err
	}
	p.settle(s, result, event.Configured)
	if s.isRunHook() && s.runID != "" && s.live.runID != s.runID {
		s.verb = verbRerun
		return p.recreate(ctx, s, p.judged(ctx, guard.DeleteRun, s, result))
	}
	return nil
}

func sameContent(a, b *kube.Object) bool { return reflect.DeepEqual(essence(a), essence(b)) }

// essence is an object without what the server keeps for itself.
func essence(object *kube.Object) map[string]any {
	if object == nil {
		return nil
	}
	content := object.Content().Object
	delete(content, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	return content
}
