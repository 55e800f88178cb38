package sync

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
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// trial is what a dry run says a step would do.
type trial struct {
	// live is nil where the step did not need it, or the object is absent.
	live *kube.Object
	// result is nil where the object would be created afresh.
	result *kube.Object
}

// try runs a step without effect.
func (p *pass) try(ctx context.Context, s *step) (*trial, error) {
	ctx = p.withWarnings(ctx, s)
	live, err := p.liveFor(ctx, s, p.dry)
	if err != nil {
		return nil, err
	}
	t := &trial{live: live}
	dry := p.client.DryRun()
	switch s.verb {
	case verbRelabel:
		t.result, err = dry.PatchMetadata(ctx, s.ref(), p.relabelPatch(s, live))
	case verbRerun:
		err = p.creatable(ctx, s)
	default:
		t.result, err = dry.Apply(ctx, s.ref(), p.bodyFor(s, live))
		if mendable(s, err) {
			t, _, err = p.findWay(ctx, s, err)
		}
	}
	return t, err
}

// mendable reports whether a refusal may be about the live object, not the manifest.
func mendable(s *step, err error) bool { return s.live != nil && apierrors.IsInvalid(err) }

// findWay looks, without effect, for a way past the refusal of an update. It
// returns a replacement for the live object, after which the apply will work,
// or none if the object must be recreated and that was asked for.
func (p *pass) findWay(ctx context.Context, s *step, refusal error) (t *trial, replacement map[string]any, err error) {
	t = &trial{}
	t.live, err = p.liveFor(ctx, s, true)
	if err != nil {
		return nil, nil, err
	}
	var complaints []string
	for _, cause := range causesOf(refusal) {
		complaints = append(complaints, cause.Field)
	}
	replacement = t.live.Content().Object
	if fields.Mend(replacement, p.bodyFor(s, t.live), complaints) {
		// The server may fill in again what was taken out, which mends nothing.
		t.result, err = p.client.DryRun().Replace(ctx, s.ref(), replacement)
		if !apierrors.IsInvalid(err) && (err != nil || !sameContent(t.live, t.result)) {
			return t, replacement, err
		}
	}

	// What can be created but not applied is an immutable change. No wording
	// of the server's tells that from an ordinary validation error.
	switch err := p.creatable(ctx, s); {
	case err != nil && classify(err) == passing:
		return nil, nil, err
	case err != nil || refusedByPolicy(refusal) || strings.Contains(refusal.Error(), "denied the request"):
		return nil, nil, refusal
	case !s.force:
		return nil, nil, fmt.Errorf(`%w; this cannot change in place: to have the object deleted and created again, annotate it trimtab.dev/force: "true"`, shortened{refusal})
	}
	return &trial{live: t.live}, nil, nil
}

// shortened leaves out the values in a refusal, which for a pod template fill a screen.
type shortened struct{ error }

func (s shortened) Unwrap() error { return s.error }

func (s shortened) Error() string {
	var parts []string
	for _, cause := range causesOf(s.error) {
		message, _, _ := strings.Cut(cause.Message, "\n")
		if cause.Type == metav1.CauseTypeFieldValueInvalid {
			message = strings.TrimSpace(message[strings.LastIndex(message, ": ")+1:])
		}
		parts = append(parts, cause.Field+": "+message)
	}
	return strings.Join(parts, "; ")
}

// creatable checks a manifest as if its object did not exist. The server
// validates before it finds that the name is taken.
func (p *pass) creatable(ctx context.Context, s *step) error {
	_, err := p.client.DryRun().Create(ctx, s.ref(), s.body(p.owner(p.app)))
	causes := causesOf(err)
	// A Service's own ports and addresses are taken too.
	if apierrors.IsAlreadyExists(err) || len(causes) > 0 && !slices.ContainsFunc(causes, func(c metav1.StatusCause) bool {
		return !strings.Contains(c.Message, "already allocated")
	}) {
		return nil
	}
	return err
}

// overcome gets past the refusal of an update, if findWay can.
func (p *pass) overcome(ctx context.Context, s *step, refusal error) error {
	t, replacement, err := p.findWay(ctx, s, refusal)
	if err != nil {
		return err
	}
	if replacement == nil {
		return p.recreateUnlessHeld(ctx, s, t.live)
	}
	if _, err = p.client.Write().Replace(ctx, s.ref(), replacement); err != nil {
		return err
	}
	// Its controller answers that at once. To give up on the conflict would have the
	// replacement repaired as drift, and the same race run again.
	var live *kube.Object
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		live, err = p.liveFor(ctx, s, true)
		if err == nil {
			live, err = p.takeOver(ctx, s, live)
		}
		if err == nil {
			live, err = p.client.Write().Apply(ctx, s.ref(), p.bodyFor(s, live))
		}
		return err
	})
	if err == nil {
		p.noteRepair(s, t.live)
		p.settle(s, live, actionOf(s))
	}
	return err
}

func (p *pass) recreateUnlessHeld(ctx context.Context, s *step, live *kube.Object) error {
	if s.live.owner != p.owner(p.app) {
		return errors.New("it would have to be recreated, but is not this App's yet; adopt it unchanged first")
	}
	judged := p.judged(ctx, guard.Recreate, s, live)
	if !judged.Passed() {
		s.hold = judged.Hold()
		p.hold(s.key, s.hold)
		return nil
	}
	return p.recreate(ctx, s, judged)
}

// recreate deletes an object, and creates it once it is gone.
func (p *pass) recreate(ctx context.Context, s *step, judged *guard.Step) error {
	if p.superseded() {
		return errChanged
	}
	gone, err := p.gate().Delete(ctx, judged)
	if err != nil {
		return err
	}
	s.verb = verbAwait
	if !gone {
		return nil
	}
	s.view.deleted(s.key, string(judged.Live.UID))
	s.live = nil
	s.verb = verbCreate
	if s.vanishes {
		p.again(0) // which records the run before it starts
		return nil
	}
	result, err := p.client.Write().Apply(ctx, s.ref(), p.bodyFor(s, nil))
	if err == nil {
		p.settle(s, result, event.Recreated)
	}
	return err
}
