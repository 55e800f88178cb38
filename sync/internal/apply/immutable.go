package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// mendable reports whether a refusal may be about the live object, not the manifest.
func mendable(s *plan.Step, err error) bool {
	return s.Exists() && apierrors.IsInvalid(err) && !fault.Taken(err)
}

// findWay looks, without effect, for a way past the refusal of an update. It
// returns a replacement for the live object, after which the apply will work,
// or none if the object must be recreated and that was asked for.
func (c *Checker) findWay(ctx context.Context, s *plan.Step, refusal error) (_ *Trial, replacement map[string]any, _ error) {
	object, err := c.read(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	var complaints []string
	for _, cause := range fault.Causes(refusal) {
		complaints = append(complaints, cause.Field)
	}
	replacement = object.Content().Object
	if fields.Mend(replacement, updateOf(s, c.App.Owner(), object).Whole(), complaints) {
		// The server may fill in again what was taken out, which mends nothing.
		result, err := c.Client.DryRun().Replace(ctx, live.RefOf(s), replacement)
		if !apierrors.IsInvalid(err) && (err != nil || !live.SameContent(object, result)) {
			return &Trial{Live: object, Result: result}, replacement, err
		}
	}
	// What can be created but not applied is an immutable change. No wording
	// of the server's tells that from an ordinary validation error.
	switch err := c.Creatable(ctx, s); {
	case err != nil && fault.Classify(err) == fault.Transient:
		return nil, nil, err
	case err != nil && !fault.Taken(err) || fault.RefusedByAdmission(refusal):
		return nil, nil, refusal
	case !s.Object.Force:
		return nil, nil, fmt.Errorf("%w; this cannot change in place: %s", shortened{refusal}, remedyFor(s, complaints))
	case err != nil:
		return nil, nil, err
	}
	return &Trial{Live: object}, nil, nil
}

// remedyFor says how to get past an immutable field. It never advises deleting what holds data.
func remedyFor(s *plan.Step, complaints []string) string {
	isOfVersion := func(field string) bool { return strings.HasPrefix(field, "status.storedVersions") }
	switch {
	case slices.ContainsFunc(complaints, isOfVersion):
		return "keep the version with served: false until its objects have been migrated, and status.storedVersions no longer lists it"
	case s.HoldsData():
		return "restore the field in the manifest, or declare a new object under another name and move the data there"
	}
	return `to have the object deleted and created again, annotate it trimtab.dev/force: "true"`
}

// shortened leaves out the values in a refusal, which for a pod template fill a screen.
type shortened struct{ refusal error }

func (s shortened) Unwrap() error { return s.refusal }

func (s shortened) Error() string {
	var parts []string
	for _, cause := range fault.Causes(s.refusal) {
		message, _, _ := strings.Cut(cause.Message, "\n")
		if cause.Type == metav1.CauseTypeFieldValueInvalid {
			message = strings.TrimSpace(message[strings.LastIndex(message, ": ")+1:])
		}
		parts = append(parts, cause.Field+": "+message)
	}
	return strings.Join(parts, "; ")
}

// overcome gets past the refusal of an update, if findWay can.
func (w *Writer) overcome(ctx context.Context, s *plan.Step, refusal error) error {
	trial, replacement, err := w.Checker.findWay(ctx, s, refusal)
	if err != nil {
		return err
	}
	if replacement == nil {
		return w.recreateUnlessHeld(ctx, s, trial.Live)
	}
	if _, err := w.Client.Write().Replace(ctx, live.RefOf(s), replacement); err != nil {
		return err
	}
	// Its controller answers that at once. To give up on the conflict would have the
	// replacement repaired as drift, and the same race run again.
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := w.Checker.read(ctx, s)
		if err != nil {
			return err
		}
		object, err = w.takeOver(ctx, s, object)
		if err != nil {
			return err
		}
		result, err := send(ctx, w.Client.Write(), s, bodyFor(s, w.App.Owner(), object))
		if err != nil {
			return err
		}
		w.noteRepair(s, trial.Live)
		w.settle(s, result, ActionOf(s))
		return nil
	})
}

func (w *Writer) recreateUnlessHeld(ctx context.Context, s *plan.Step, object *kube.Object) error {
	if s.Live.Owner != w.App.Owner() {
		return errors.New("it would have to be recreated, but is not this App's yet; adopt it unchanged first")
	}
	judged := w.Guard.Recreate(ctx, s, object)
	if judged.Passed() {
		return w.recreate(ctx, s, judged)
	}
	s.Hold = judged.Hold()
	w.App.Draft.Hold(s.Key, s.Hold)
	return nil
}

// recreate deletes an object, and creates it once it is gone.
func (w *Writer) recreate(ctx context.Context, s *plan.Step, judged *guard.Step) error {
	if w.Fence.News.Superseded() {
		return errChanged
	}
	gone, err := w.Guard.Gate().Delete(ctx, judged)
	if err != nil {
		return err
	}
	if !gone {
		s.Verb = plan.Await
		return nil
	}
	w.Reader.WatchOf(s).Deleted(s.Key, judged.Live.UID)
	s.Live = nil
	s.Verb = plan.Create
	if s.Object.Vanishes {
		w.App.Next.Within(0) // the next pass records the run before it starts
		return nil
	}
	result, err := send(ctx, w.Client.Write(), s, bodyFor(s, w.App.Owner(), nil))
	if err == nil {
		w.settle(s, result, event.Recreated)
	}
	return err
}
