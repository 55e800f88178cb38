package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// refuse gives a step the fault for a failed request, with the objects that are in its way.
func (c *Checker) refuse(ctx context.Context, s *plan.Step, err error) {
	s.Obstacles = nil
	if !fault.MayBeObstructed(err) {
		s.Fault = c.FaultOf(s, err)
		return
	}
	search := obstacleSearch{c, s, plan.Candidates(c.App, s)}
	s.Obstacles, err = search.run(onWarning(ctx, func(string) {}), err)
	s.Fault = c.FaultOf(s, err)
	switch outside := s.Obstacles.AllOutside(c.App.Name); {
	case s.Obstacles == nil:
		// The server judges from caches, which lag. And a giver may have changed between the refusal and the search.
		if s.Givers != nil || c.Ways.justCleared(s.Key.Kind, err) || s.Deferred && c.Memory.justChanged(s.Key.Kind) {
			s.Fault.Class = fault.Transient
		}
		return
	case outside && s.Obstacles.GiveWay():
		s.Fault.Class = fault.Awaited
	case s.Obstacles[0].Stays:
		s.Fault.Class = fault.Transient
	default:
		s.Fault.Class = fault.Contested
	}
	s.Fault.Obstructed = true
	explanation := "; " + s.Obstacles.Explain(c.App.Name)
	s.Fault.Text += explanation
	s.Fault.Unmasked += explanation
}

// obstacleSearch finds, by reads and dry runs, which of the candidates make the server refuse a step.
type obstacleSearch struct {
	checker    *Checker
	step       *plan.Step
	candidates plan.Obstacles
}

// run also returns the refusal that is worth telling, which may be one that the first has hidden.
func (o obstacleSearch) run(ctx context.Context, refusal error) (plan.Obstacles, error) {
	if !fault.Taken(refusal) {
		return o.suspects(ctx, refusal), refusal
	}
	wanted := o.step.Exclusives()
	if other, thing := plan.Competitor(o.checker.App, o.step, wanted); thing != "" {
		return nil, fmt.Errorf("%w; %s asks for %s too", refusal, other, thing)
	}
	holders, held := o.holders(ctx)
	address := fault.TakenAddress(refusal)
	isAddress := func(what string) bool { return fields.Address(what) == address }
	if holders == nil || address != "" && !slices.ContainsFunc(held, isAddress) {
		return nil, o.withHolder(ctx, refusal, wanted)
	}
	// The server allocates before it validates.
	body := bodyFor(o.step, o.checker.App.Owner(), nil)
	fields.Forgo(o.step.Key.GroupKind().String(), body, held)
	_, err := send(ctx, o.checker.Client.DryRun(), o.step, body)
	if err == nil {
		for i := range holders {
			holders[i].Certain = true
		}
		return holders, refusal
	}
	suspects := o.suspects(ctx, err)
	if suspects == nil {
		return nil, o.withHolder(ctx, err, list.Filter(wanted, func(what string) bool { return !slices.Contains(held, what) }))
	}
	others := list.Filter(holders, func(holder plan.Obstacle) bool { return !slices.Contains(suspects, holder) })
	return append(suspects, others...), err
}

// withHolder has a refusal say which object has one of some things, if it is about that.
func (o obstacleSearch) withHolder(ctx context.Context, refusal error, things []string) error {
	if !fault.Taken(refusal) {
		return refusal
	}
	if holder, thing := o.checker.holderOf(ctx, o.step, things); thing != "" {
		return fmt.Errorf("%w; %s has %s", refusal, holder, thing)
	}
	return refusal
}

// holderOf returns another object that has one of some things which only one can have, and that thing.
func (c *Checker) holderOf(ctx context.Context, s *plan.Step, things []string) (_ inventory.Key, thing string) {
	if len(things) == 0 {
		return inventory.Key{}, ""
	}
	holders := c.othersExclusives(ctx, s)
	for _, what := range things {
		if holder, isHeld := holders[what]; isHeld {
			return holder, what
		}
	}
	return inventory.Key{}, ""
}

// othersExclusives gives the holder of each such thing among the other objects of a step's kind. It looks as far as the App may.
func (c *Checker) othersExclusives(ctx context.Context, s *plan.Step) map[string]inventory.Key {
	objects, _, err := c.Client.List(ctx, kube.Query{Kind: s.Kind, Full: true})
	if apierrors.IsForbidden(err) {
		objects, _, _ = c.Client.List(ctx, kube.Query{Kind: s.Kind, Namespace: s.Key.Namespace, Full: true}) // the server has the last word
	}
	holders := map[string]inventory.Key{}
	for _, object := range objects {
		key := s.Key
		key.Namespace = object.Namespace
		key.Name = object.Name
		for _, what := range fields.Exclusives(key.GroupKind().String(), object.Content().Object) {
			if key != s.Key {
				holders[what] = key
			}
		}
	}
	return holders
}

// addressIsFree refuses a Service whose address another has. No dry run does.
func (c *Checker) addressIsFree(ctx context.Context, s *plan.Step) error {
	_, taken := c.holderOf(ctx, s, list.Filter(s.Exclusives(), func(what string) bool { return fields.Address(what) != "" }))
	if taken == "" {
		return nil
	}
	address := fields.Address(taken)
	cause := field.Invalid(field.NewPath("spec", "clusterIP"), address, "failed to allocate IP "+address+": provided IP is already allocated")
	return apierrors.NewInvalid(s.Key.GroupKind(), s.Key.Name, field.ErrorList{cause})
}

// holders returns the candidates that have something which the step asks for and only one can have, and those things.
func (o obstacleSearch) holders(ctx context.Context) (holders plan.Obstacles, held []string) {
	kind := o.step.Key.GroupKind().String()
	wanted := o.step.Exclusives()
	for _, candidate := range list.Filter(o.candidates, o.isOfSameKind) {
		object := o.read(ctx, candidate)
		if object == nil {
			continue
		}
		var kept []string
		if candidate.Stays {
			kept = fields.Exclusives(kind, plan.Next(o.checker.App, candidate.App, candidate.Key).Manifest.Content().Object)
		}
		given := list.Filter(fields.Exclusives(kind, object.Content().Object), func(what string) bool {
			return slices.Contains(wanted, what) && !slices.Contains(kept, what)
		})
		if len(given) > 0 {
			holders = append(holders, candidate)
			held = append(held, given...)
		}
	}
	return holders, held
}

// suspects returns the candidates that may be the cause of a refusal. Nothing but their deletion would tell.
func (o obstacleSearch) suspects(ctx context.Context, refusal error) plan.Obstacles {
	isNamed := func(candidate plan.Obstacle) bool {
		return fault.RefusedByAdmission(refusal) && o.isOfSameKind(candidate) && candidate.Key.Name != o.step.Key.Name && fault.Names(refusal, candidate.Key.Name)
	}
	for _, isSuspect := range []func(plan.Obstacle) bool{
		func(candidate plan.Obstacle) bool { return !candidate.Stays && o.isRefuser(ctx, candidate, refusal) },
		func(candidate plan.Obstacle) bool {
			// A name may be any word, which is too little to let a refused commit begin.
			return isNamed(candidate) && (!candidate.Stays || o.isRival(ctx, candidate, refusal))
		},
		func(candidate plan.Obstacle) bool { return !candidate.Stays && o.isRival(ctx, candidate, refusal) },
	} {
		found := list.Filter(o.candidates, func(candidate plan.Obstacle) bool { return isSuspect(candidate) && o.read(ctx, candidate) != nil })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// isRefuser reports whether a candidate is itself the quota, limit range, policy or webhook that refuses.
func (o obstacleSearch) isRefuser(ctx context.Context, candidate plan.Obstacle, refusal error) bool {
	key := candidate.Key
	switch {
	case key.Group == "" && key.Kind == "LimitRange":
		return key.Namespace == o.step.Key.Namespace && fault.LiftedBy(key.Kind, refusal)
	case key.Group == "" && key.Kind == "ResourceQuota":
		return key.Namespace == o.step.Key.Namespace && fault.LiftedBy(key.Kind, refusal) && fault.Names(refusal, key.Name)
	case !desired.IsAdmission(key.GroupKind()) || !fault.RefusedByAdmission(refusal):
		return false
	case fault.LiftedBy(key.Kind, refusal):
		return strings.Contains(refuser.FindString(refusal.Error()), "'"+key.Name+"'")
	}
	object := o.read(ctx, candidate)
	return object != nil && slices.ContainsFunc(webhooksOf(object.Content()), func(name string) bool {
		return strings.Contains(refuser.FindString(refusal.Error()), `"`+name+`"`)
	})
}

// isRival reports whether a candidate shares a full quota with the step, or whether admission
// would take the step's manifest under the candidate's name, and so objects to there being two.
func (o obstacleSearch) isRival(ctx context.Context, candidate plan.Obstacle, refusal error) bool {
	if !o.isOfSameKind(candidate) {
		return false
	}
	if !fault.RefusedByAdmission(refusal) {
		return fault.OverQuota(refusal) && candidate.Key.Namespace == o.step.Key.Namespace
	}
	object := o.read(ctx, candidate)
	if object == nil {
		return false
	}
	renamed := unstructured.Unstructured{Object: o.step.Body(o.checker.App.Owner())}
	renamed.SetName(candidate.Key.Name)
	renamed.SetNamespace(candidate.Key.Namespace)
	_, err := o.checker.Client.DryRun().Apply(ctx, kube.Ref{Kind: o.step.Kind, Namespace: object.Namespace, Name: object.Name}, renamed.Object)
	return err == nil || fault.RefusedBySchema(err)
}

func (o obstacleSearch) isOfSameKind(candidate plan.Obstacle) bool {
	return candidate.Key.GroupKind() == o.step.Key.GroupKind()
}

// read returns nil for a candidate that is gone, cannot be read, or would not be deleted.
func (o obstacleSearch) read(ctx context.Context, candidate plan.Obstacle) *kube.Object {
	c, key := o.checker, candidate.Key
	kind, err := c.Client.Kind(ctx, key.GroupKind().WithVersion(""), c.App.Started)
	if err != nil {
		return nil
	}
	object, _ := c.Client.Get(ctx, kube.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name}) // the next attempt looks again
	if object == nil {
		return nil
	}
	owner := marker.OwnerOf(object)
	// One that stays may still have the labels of the App that it moves from.
	mayChange := candidate.Stays && c.App.Source.Has(owner)
	mayGo := owner == c.App.Source.Owner(candidate.App) && marker.Keep(object) == ""
	if !mayChange && !mayGo {
		return nil
	}
	return object
}
