package sync

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

const noReplicas = "has(self.status.observedGeneration) && self.status.?replicas.orValue(0) == 0"

// drainRules come after an App's own.
var drainRules = []render.DrainRule{
	{Group: "apps", Kind: "Deployment", Path: "/spec/replicas", Value: []byte("0"), Until: noReplicas},
	{Group: "apps", Kind: "StatefulSet", Path: "/spec/replicas", Value: []byte("0"), Until: noReplicas},
	{Group: "batch", Kind: "CronJob", Path: "/spec/suspend", Value: []byte("true"), Until: "self.?status.?active.orValue([]).size() == 0"},
	{Group: "numaflow.numaproj.io", Kind: "Pipeline", Path: "/spec/lifecycle/desiredPhase", Value: []byte(`"Paused"`), Until: "self.status.phase == 'Paused'"},
}

// drainee is one object that is drained, or was.
type drainee struct {
	inventory.Entry
	rule render.DrainRule
	ref  kube.Ref
	live *kube.Object
}

// askers returns the Apps that want this one drained, with the IDs of their requests.
func (p *pass) askers() (apps, ids []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.drains)) {
		if slices.Contains(p.drains[name].Apps, p.app) {
			apps = append(apps, name)
			ids = append(ids, p.drains[name].ID)
		}
	}
	return apps, ids
}

// drain keeps the App drained for as long as any other asks, and returns nil if none does.
func (p *pass) drain(ctx context.Context) *blockage {
	apps, ids := p.askers()
	p.draft.Rollout.DrainedFor = nil
	// A removed App still drains what the Apps that take it over have yet to take.
	takers := p.world.moves.takers[p.app]
	if apps == nil || p.world.removed(p.app) && takers == nil {
		return nil
	}
	// Without its spec, it cannot know all that there is to drain.
	straggler := errors.New("its spec is not known")
	if p.world.removed(p.app) || p.target != nil && p.target.app.Err == nil {
		straggler = p.drainObjects(ctx)
	}
	if straggler != nil {
		p.again(time.Second) // no watch shows a pod that is ending
		return &blockage{inventory.Applying, p.safe(fmt.Sprintf("draining for the App %s: %v", apps[0], straggler)), true}
	}
	p.draft.Rollout.DrainedFor = ids
	return &blockage{inventory.Drained, "drained until the change of " + strings.Join(apps, " and ") + " is healthy", true}
}

// drainObjects returns nil once every object is seen to be drained.
func (p *pass) drainObjects(ctx context.Context) error {
	rules := p.rollout().Drain
	fresh := false
	for _, taker := range p.world.moves.takers[p.app] {
		rules = slices.Concat(rules, p.world.apps[taker].app.Spec.Rollout.Drain)
	}
	rules = slices.Concat(rules, drainRules)
	var open []*drainee
	var first error
	for _, entry := range p.sortedEntries() {
		i := slices.IndexFunc(rules, func(r render.DrainRule) bool {
			return r.Kind == entry.Kind && cmp.Or(r.Group, entry.Group) == entry.Group
		})
		if i < 0 || p.knownDrained(ctx, entry.Key) {
			continue
		}
		d := &drainee{Entry: entry, rule: rules[i]}
		if err := p.readDrainee(ctx, d); err != nil {
			return err
		}
		if d.live == nil {
			continue
		}
		if d.losesVolumes() {
			first = fmt.Errorf("%s is not scaled down, as that would delete its volumes; set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain", d.Key)
			continue
		}
		open = append(open, d)
		if d.Drain.Path == "" {
			var value any
			_ = json.Unmarshal(d.rule.Value, &value) // it was decoded from JSON
			d.Drain = cmp.Or(drainOf(d.live), inventory.Drain{Path: d.rule.Path, Value: asJSON(value), Earlier: fieldAt(d.live, d.rule.Path)})
			p.entries[d.Key] = d.Entry
			fresh = true
		}
	}
	if fresh {
		p.setStatus(inventory.Status{Phase: inventory.Applying, Health: inventory.Progressing})
		if err := p.save(ctx); err != nil {
			return err
		}
	}
	for _, d := range open {
		if err := p.drainObject(ctx, d); err != nil && first == nil {
			first = fmt.Errorf("%s: %w", d.Key, err)
		}
	}
	return first
}

func (d *drainee) losesVolumes() bool {
	var drained map[string]any
	_ = kubejson.Unmarshal([]byte(asJSON(patchOf(d.rule.Path, string(d.rule.Value)))), &drained) // it was encoded from one
	return guard.ScaledAway(d.live.Content().Object, drained) != nil
}

// drainOf reads the annotation of an object that is drained.
func drainOf(object *kube.Object) (drain inventory.Drain) {
	text, drained := object.Annotations[marker.DrainAnnotation]
	if !drained || json.Unmarshal([]byte(text), &drain) != nil || !strings.HasPrefix(drain.Path, "/") || !json.Valid([]byte(drain.Earlier)) {
		return inventory.Drain{}
	}
	return drain
}

func (p *pass) knownDrained(ctx context.Context, key inventory.Key) bool {
	found := p.serveKey(ctx, key)
	if found.err != nil {
		return false
	}
	live := found.view.get(key)
	return live != nil && live.fingerprint == p.drained[key]
}

// readDrainee leaves live nil for an object that is absent, or no longer this App's.
func (p *pass) readDrainee(ctx context.Context, d *drainee) (err error) {
	found := p.serveKey(ctx, d.Key)
	d.ref = (kube.Ref{Kind: found.kind, Namespace: d.Namespace, Name: d.Name})
	err = found.err
	if err == nil {
		d.live, err = p.client.Get(ctx, d.ref)
	}
	if err != nil && !errors.Is(err, kinds.ErrNoKind) {
		return fmt.Errorf("%s: %w", d.Key, err)
	}
	if d.live != nil && marker.OwnerOf(d.live) != p.owner(p.app) {
		d.live = nil
	}
	return nil
}

func (p *pass) drainObject(ctx context.Context, d *drainee) error {
	if fieldAt(d.live, d.Drain.Path) != d.Drain.Value {
		if err := p.patchDrainee(ctx, d, patchOf(d.Drain.Path, d.Drain.Value), new(asJSON(d.Drain)), event.Drained); err != nil {
			return err
		}
	}
	rule, err := health.Compile(d.rule.Until, "", "")
	if err != nil {
		return err
	}
	if rule.Judge(d.live.Content()).State != health.Healthy {
		return errors.New("it is not drained yet")
	}
	// A workload's status does not count the pods that are still finishing their work.
	if selector := podSelector(d.live.Content()); d.Group == "apps" && selector != "" {
		pods, _, err := p.client.List(ctx, kube.Query{Kind: kinds.Pod, Namespace: d.Namespace, Labels: selector, Fields: "status.phase!=Succeeded,status.phase!=Failed"})
		for _, pod := range pods {
			if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind != "Job" && strings.HasPrefix(owner.Name, d.Name) {
				return fmt.Errorf("its pod %s has not ended", pod.Name)
			}
		}
		if err != nil {
			return err
		}
	}
	p.drained[d.Key] = p.key.observe(d.ref.Kind, d.live).fingerprint
	return nil
}

// resume gives each drained field its earlier value, unless a change of the App has just set another.
func (p *pass) resume(ctx context.Context) {
	clear(p.drained)
	for _, entry := range p.sortedEntries() {
		// It may have been drained in another App, or under a record that is lost.
		if found := p.serveKey(ctx, entry.Key); entry.Drain.Path == "" && found.err == nil {
			if live := found.view.get(entry.Key); live != nil && live.owner == p.owner(p.app) {
				entry.Drain = live.drain
			}
		}
		if entry.Drain.Path == "" {
			continue
		}
		if _, err := p.resumeObject(ctx, entry); err != nil {
			p.blocked = &blockage{inventory.Drained, p.safe("it cannot be resumed yet: " + err.Error()), false}
			p.again(time.Second)
			return
		}
		p.again(0)
	}
}

// resumeObject returns the object as it is afterwards, if it is still the App's.
func (p *pass) resumeObject(ctx context.Context, entry inventory.Entry) (*kube.Object, error) {
	d := &drainee{Entry: entry}
	err := p.readDrainee(ctx, d)
	if err == nil && d.live != nil {
		patch := map[string]any{}
		if fieldAt(d.live, d.Drain.Path) == d.Drain.Value && d.Drain.Earlier != d.Drain.Value {
			patch = patchOf(d.Drain.Path, d.Drain.Earlier)
		}
		if _, marked := d.live.Annotations[marker.DrainAnnotation]; marked || len(patch) > 0 {
			err = p.patchDrainee(ctx, d, patch, nil, event.Resumed)
		}
	}
	if err == nil {
		// The next pass holds it to its manifest again.
		p.edit(entry.Key, func(entry *inventory.Entry) {
			entry.Drain = inventory.Drain{}
			entry.Fingerprint = ""
		})
	}
	return d.live, err
}

// patchOf returns the merge patch that sets a field to a value, which is JSON.
func patchOf(pointer, value string) map[string]any {
	var patch any = json.RawMessage(value)
	for _, step := range slices.Backward(fields.Steps(pointer)) {
		patch = map[string]any{step: patch}
	}
	return patch.(map[string]any)
}

// patchDrainee sends a patch, and in the same write sets the drain's annotation, or with nil removes it.
func (p *pass) patchDrainee(ctx context.Context, d *drainee, patch map[string]any, annotation *string, action event.Action) error {
	body := unstructured.Unstructured{Object: patch}
	body.SetUID(d.live.UID)
	var value any
	if annotation != nil {
		value = *annotation
	}
	if err := unstructured.SetNestedField(patch, value, "metadata", "annotations", marker.DrainAnnotation); err != nil {
		return err
	}
	view := p.serveKey(ctx, d.Key).view
	return p.inTurn(ctx, view, d.Key, func() error {
		result, err := p.client.Write().Patch(ctx, d.ref, patch)
		if err != nil {
			return err
		}
		d.live = result
		view.wrote(d.Key, p.key.observe(d.ref.Kind, result))
		p.emit(event.Event{App: p.app, Object: d.Key, Action: action})
		return nil
	})
}

// fieldAt returns a field as JSON, which is null if it is absent.
func fieldAt(object *kube.Object, pointer string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Content().Object, fields.Steps(pointer)...)
	return asJSON(value)
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
