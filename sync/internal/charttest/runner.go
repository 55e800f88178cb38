// Package charttest runs the tests of an App's charts on a person's word, as helm test does.
// Their objects get no owner, and no record knows of them, so it needs no Lease.
package charttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// Check refuses an App that cannot be tested as it stands.
func Check(record *inventory.Record) error {
	switch phase := record.Status.Phase; {
	case record.Err != nil:
		return record.Err
	case record.Terms.Home != "":
		return errors.New(record.App + " is a preview or an instance of a pool, and those have no tests")
	case !record.AppliedWhole() || phase == inventory.Applying || phase == inventory.Deleting:
		return fmt.Errorf("%s is not applied whole, so it cannot be tested; see trimtab status %[1]s", record.App)
	case record.Progress.Edition < render.Edition:
		return fmt.Errorf("%s was last synced by an earlier release of trimtab, which kept no tests; sync it first", record.App)
	}
	return nil
}

// Runner runs the tests of one stored output.
type Runner struct {
	Client *kube.Client
	Bundle *desired.Bundle
	// Owner is the App's. An object of any other is never replaced.
	Owner marker.Owner
	// Ended is told of each Pod or Job, with "" for one that has passed.
	Ended func(test inventory.Key, failure string)
}

// pollEvery is how often a test that runs is looked at.
const pollEvery = 250 * time.Millisecond

// errFailed means that a test has failed, of which Ended has been told.
var errFailed = errors.New("a test has failed")

var errTaken = errors.New("an object of that name exists, and is no test of this App; delete it, or rename the test")

// made is an object that the runner has created.
type made struct {
	hook *desired.Object
	ref  kube.Ref
}

// Run creates the tests one by one, and stops at the first that fails. It then heeds their delete policies.
func (r Runner) Run(ctx context.Context) (err error) {
	var spent []made
	for _, hook := range r.Bundle.Aside(marker.Testing, marker.Test).Objects {
		var test made
		test, err = r.run(ctx, hook)
		if err == nil && hook.Hook.DeleteOnSuccess || errors.Is(err, errFailed) && hook.Hook.DeleteOnFailure {
			spent = append(spent, test)
		}
		if err != nil {
			break
		}
	}
	for _, test := range slices.Backward(spent) {
		err = errors.Join(err, r.explain(test.hook, r.delete(ctx, test)))
	}
	return err
}

func (r Runner) run(ctx context.Context, hook *desired.Object) (made, error) {
	test, err := r.create(ctx, hook)
	if err != nil || !desired.Runs(hook.Manifest.GroupKind()) || hook.Unawaited {
		return test, r.explain(hook, err)
	}
	ending, err := r.await(ctx, test.ref)
	if err != nil {
		return test, r.explain(hook, err)
	}
	if ending.State != health.Healthy {
		r.Ended(hook.Key(), r.Bundle.Secrets().Scrub(cmp.Or(ending.Message, "it has not succeeded")))
		return test, errFailed
	}
	r.Ended(hook.Key(), "")
	return test, nil
}

// explain names the test, and masks what the server quotes of it. It returns nil for nil.
func (r Runner) explain(hook *desired.Object, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTaken):
		return fmt.Errorf("%s: %s: %w", hook.Manifest.Position, hook.Name(), err)
	case hook.Manifest.Sensitive && apierrors.ReasonForError(err) != "":
		return fmt.Errorf("%s: %s: the server answers %s; its words may quote secret values", hook.Manifest.Position, hook.Name(), apierrors.ReasonForError(err))
	}
	return fmt.Errorf("%s: %s: %s", hook.Manifest.Position, hook.Name(), r.Bundle.Secrets().Scrub(err.Error()))
}

// create replaces the last run of a hook. One of another kind is changed in place, unless the App keeps it.
func (r Runner) create(ctx context.Context, hook *desired.Object) (made, error) {
	kind, err := r.Client.Kind(ctx, hook.Manifest.GroupVersionKind, time.Time{})
	if err != nil {
		return made{}, err
	}
	step := plan.Step{Object: hook, Kind: kind, Key: desired.KeyOf(hook.Manifest, kind.Namespaced)}
	test := made{hook, kube.Ref{Kind: kind, Namespace: step.Key.Namespace, Name: step.Key.Name}}
	earlier, err := r.Client.Get(ctx, test.ref)
	switch {
	case err != nil:
		return test, err
	case earlier == nil:
	case !marker.IsHelmHook(earlier) || marker.OwnerOf(earlier) != r.Owner && marker.OwnerOf(earlier) != (marker.Owner{}):
		return test, errTaken
	case desired.Runs(kind.GroupKind):
		if err := r.delete(ctx, test); err != nil {
			return test, err
		}
	case marker.OwnerOf(earlier) == r.Owner && !hook.Hook.DeleteOnSuccess:
		return test, nil
	}
	body := unstructured.Unstructured{Object: step.Body(r.Owner)}
	body.SetLabels(hook.Manifest.Content().GetLabels())
	_, err = r.Client.Write().Apply(ctx, test.ref, body.Object)
	return test, err
}

// delete returns once the object is gone, or the gate has kept it.
func (r Runner) delete(ctx context.Context, test made) error {
	return wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		object, err := r.Client.Get(ctx, test.ref)
		if object == nil || object.DeletionTimestamp != nil {
			return object == nil, err
		}
		gate := &guard.Gate{Cluster: r.Client, Concurrency: 1}
		key := desired.KeyOf(test.hook.Manifest, test.ref.Kind.Namespaced)
		step := &guard.Step{Action: guard.DeleteRun, Entry: inventory.Entry{Key: key}, Kind: test.ref.Kind, Live: object}
		gate.Judge(ctx, step)
		if !step.Passed() {
			return true, nil
		}
		gone, err := gate.Delete(ctx, step)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return gone, err
	})
}

// await returns how a Pod or Job has ended. One that is cut short by ctx has failed.
func (r Runner) await(ctx context.Context, ref kube.Ref) (result health.Result, err error) {
	err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		object, err := r.Client.Get(ctx, ref)
		switch {
		case err != nil:
			return false, err
		case object == nil:
			result = health.Result{State: health.Unknown, Message: "it is gone, and nobody saw how it ended"}
		default:
			result = health.Of(object.Content(), true)
		}
		return result.HasEnded() || object == nil, nil
	})
	if err != nil && ctx.Err() != nil {
		return health.Result{State: health.Degraded, Message: strings.TrimSuffix("it has not ended in time: "+result.Message, ": ")}, nil
	}
	return result, err
}
