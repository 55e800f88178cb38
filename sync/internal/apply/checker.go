package apply

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Checker asks the server, by dry runs, what steps would do. It writes nothing.
type Checker struct {
	App     *work.App
	Client  *kube.Client
	Guard   guard.Guard
	Outputs storage.Outputs
	Log     *eventlog.Log
	Memory  *Memory
	Ways    *Ways
}

// Trial is what a dry run says a step would do.
type Trial struct {
	// Live is nil where the step did not need it, or the object is absent.
	Live *kube.Object
	// Result is nil where the object would be created afresh.
	Result *kube.Object

	// final is true if Result needs no correction for what would be taken over.
	final bool
}

// checkChanges dry-runs a plan's changes, so that a bad commit is refused before any of it
// is applied. A lone change is its own check, unless other Apps are drained for it.
func (c *Checker) checkChanges(ctx context.Context, p *plan.Plan, drains bool) *fault.Fault {
	unchecked := p.Steps.Where(func(s *plan.Step) bool { return s.Verb.Changes() && !c.Memory.isChecked(s) })
	isLone := len(p.Pending) == 1 && len(unchecked) == 1 && unchecked[0].Verb != plan.Rerun
	if isLone && !drains && p.Steps.Fault() == nil {
		return nil
	}
	c.Check(ctx, p, unchecked, func(s *plan.Step, _ *Trial) { c.Memory.noteChecked(s) })
	unchecked.AwaitWay()
	// An object that could not be checked may be a bad one.
	if unchecked.Any(func(s *plan.Step) bool { return s.Fault != nil && !s.Fault.Is(fault.Awaited) }) {
		return p.Steps.Fault()
	}
	return nil
}

// Check tries some steps of a plan concurrently. Each ends up deferred, with a fault, or passed to tried.
func (c *Checker) Check(ctx context.Context, p *plan.Plan, steps plan.Steps, tried func(*plan.Step, *Trial)) {
	parallel.Each(c.App.Source.Concurrency, steps, func(s *plan.Step) {
		crd := s.Bundle.Kinds[s.Key.GroupKind()].CRD
		s.Deferred = p.Missing[s.Key.Namespace] || p.Pending[crd]
		if s.Deferred {
			return
		}
		var trial *Trial
		err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
			trial, err = c.try(ctx, s)
			return err
		})
		switch {
		case err == nil:
			tried(s, trial)
		case fault.UnreachableWebhook(err) || p.MayLift(err):
			s.Deferred = true
		default:
			c.refuse(ctx, s, err)
			// In a real sync, another App's deletions may come first.
			if c.App.Source.DryRun && (s.Obstacles.AllOutside(c.App.Name) || s.Obstacles.AreApproved(c.App)) {
				s.AwaitWay()
			}
		}
	})
}

func (c *Checker) try(ctx context.Context, s *plan.Step) (*Trial, error) {
	ctx = c.withWarnings(ctx, s)
	var object *kube.Object
	var err error
	if c.App.Source.DryRun || needsWhole(s) {
		object, err = c.read(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	trial := &Trial{Live: object}
	switch {
	case s.Verb == plan.Relabel && !s.ReplacesRun():
		trial.Result, err = c.Client.DryRun().PatchMetadata(ctx, live.RefOf(s), relabelPatch(s, c.App.Owner(), object))
	case s.Verb == plan.Rerun || s.Verb == plan.Relabel || s.Recreates(c.App.Owner()):
		err = c.Creatable(ctx, s)
	default:
		trial, err = c.tryApply(ctx, s, object)
		if mendable(s, err) {
			trial, _, err = c.findWay(ctx, s, err)
		}
	}
	return trial, err
}

// tryApply dry-runs the apply of a step. object is the live one, where that was needed.
func (c *Checker) tryApply(ctx context.Context, s *plan.Step, object *kube.Object) (trial *Trial, err error) {
	trial = &Trial{Live: object}
	if err := c.vet(s, object); err != nil {
		return trial, err
	}
	entries, err := c.mendOwnership(ctx, s, object)
	switch {
	case err != nil:
	case entries != nil:
		trial.final = true
		trial.Result, err = c.tryWithOwnership(ctx, s, object, entries)
	default:
		trial.Result, err = send(ctx, c.Client.DryRun(), s, bodyFor(s, c.App.Owner(), object))
	}
	return trial, err
}

// vet refuses a change that the server would accept without making it, and tells of a value that is passed over.
func (c *Checker) vet(s *plan.Step, object *kube.Object) error {
	if object == nil {
		return nil
	}
	update := updateOf(s, c.App.Owner(), object)
	if update.Notice != "" {
		c.Log.Once(event.Notice, s.Describe(c.scrub(s, update.Notice)))
	}
	if update.StaysHeadless() {
		cause := field.Invalid(field.NewPath("spec", "clusterIP"), "", "a headless Service cannot get an address")
		return apierrors.NewInvalid(s.Key.GroupKind(), s.Key.Name, field.ErrorList{cause})
	}
	return nil
}

var errChanged = errors.New("it changed while it was being applied")

// read returns the whole of a step's live object, or nil if it has none.
func (c *Checker) read(ctx context.Context, s *plan.Step) (*kube.Object, error) {
	if s.Live == nil {
		return nil, nil
	}
	object, err := c.Client.Get(ctx, live.RefOf(s))
	if err == nil && (object == nil || marker.OwnerOf(object) != s.Live.Owner) {
		err = errChanged
	}
	if object != nil && s.Key.Kind == "Secret" {
		s.LiveSecret.AddObject(object.Content().Object)
	}
	return object, err
}

// Creatable checks a manifest as if its object did not exist. The server
// validates before it finds that the name is taken.
func (c *Checker) Creatable(ctx context.Context, s *plan.Step) error {
	body := s.Body(c.App.Owner())
	fields.DropNulls(body) // as the apply would, if it were refused for them
	_, err := c.Client.DryRun().Create(ctx, live.RefOf(s), body)
	// What the object itself has, such as a Service's ports, is taken too.
	if fault.Taken(err) {
		object, readErr := c.read(ctx, s)
		if object == nil {
			return cmp.Or(readErr, err)
		}
		kind := s.Key.GroupKind().String()
		fields.Forgo(kind, body, fields.Exclusives(kind, object.Content().Object))
		_, err = c.Client.DryRun().Create(ctx, live.RefOf(s), body)
	}
	if err == nil || apierrors.IsAlreadyExists(err) || s.Exists() && fault.OneTooMany(err) {
		return c.addressIsFree(ctx, s)
	}
	return err
}

// AfterTakeOver corrects a trial's result for the fields that would be taken over and
// so removed. The server fills in again those that are only defaults.
func (c *Checker) AfterTakeOver(ctx context.Context, s *plan.Step, t *Trial) *kube.Object {
	if t.Live == nil || t.Result == nil || t.final || s.Verb == plan.Relabel || isIdle(takeOverPatch(s, c.App.Owner(), t.Live)) {
		return t.Result
	}
	content := t.Result.Content()
	updateOf(s, c.App.Owner(), t.Live).Strip(content.Object, &t.Result.ObjectMeta)
	for name, marks := range map[string]map[string]string{"labels": t.Live.Labels, "annotations": t.Live.Annotations} {
		for key := range trackingMarks(s, marks) {
			unstructured.RemoveNestedField(content.Object, "metadata", name, key)
		}
	}
	corrected := t.Result
	// Without the correction, the result is still the server's.
	_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		result, err := c.Client.DryRun().Replace(ctx, live.RefOf(s), content.Object)
		if err == nil {
			corrected = result
		} else if latest, _ := c.read(ctx, s); latest != nil {
			content.SetResourceVersion(latest.ResourceVersion)
		}
		return err
	})
	return corrected
}

// Agrees reports whether applying a step would change only trimtab's own marks, or end a drain.
func (c *Checker) Agrees(ctx context.Context, s *plan.Step) (bool, error) {
	object, err := c.read(ctx, s)
	if err != nil {
		return false, err
	}
	s.RunID = s.Live.RunID
	s.Stamp = s.Live.Stamp
	trial, err := c.tryApply(ctx, s, object)
	if err != nil {
		return false, err
	}
	bare := func(of *kube.Object) map[string]any {
		content := c.withoutOwnLabels(of)
		if s.Live.Drain.Path != "" {
			unstructured.RemoveNestedField(content, fields.Steps(s.Live.Drain.Path)...)
		}
		return content
	}
	return reflect.DeepEqual(bare(object), bare(c.AfterTakeOver(ctx, s, trial))), nil
}

// withoutOwnLabels is an object's essence, less the labels that name its App. It returns nil for nil.
func (c *Checker) withoutOwnLabels(object *kube.Object) map[string]any {
	content := live.Essence(object)
	for label := range c.App.Owner().Labels() {
		unstructured.RemoveNestedField(content, "metadata", "labels", label)
	}
	return content
}

// NamespaceToCreate returns a bundle's own namespace if its steps need it,
// it does not exist, and no manifest of the source declares it.
func (c *Checker) NamespaceToCreate(ctx context.Context, b *desired.Bundle, steps plan.Steps) (string, error) {
	if !plan.NeedsOwnNamespace(c.App, b, steps) {
		return "", nil
	}
	found, err := c.Client.Get(ctx, kube.Ref{Kind: kinds.Namespace, Name: b.Spec.Namespace})
	// Without the right to read namespaces, the apply itself will tell.
	if found != nil || apierrors.IsForbidden(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return b.Spec.Namespace, nil
}
