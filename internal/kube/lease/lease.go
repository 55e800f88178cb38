// Package lease keeps one writer for a source in a cluster, and one leader among
// a daemon's replicas.
//
// The writer's Lease does without client-go's leader election, which cannot refuse
// at once while naming the holder, as the one-shot commands need.
package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
)

const (
	duration = 30 * time.Second
	// renewEvery and giveUpAfter leave the holder time to stop before anyone
	// else may start.
	renewEvery  = 5 * time.Second
	giveUpAfter = 20 * time.Second
	// lateAfter is a time between two renewals that shows the cluster to have been away.
	lateAfter = 2 * renewEvery
	// clockSkew is allowed for where a renewal's time is all there is to go by.
	clockSkew = 30 * time.Second

	daemonAnnotation = "trimtab.dev/daemon"
)

// ErrLost is the cause with which work is cancelled when its Lease is lost.
var ErrLost = errors.New("the writer's Lease was lost")

// HeldError says who holds the Lease.
type HeldError struct {
	Holder string
	Daemon bool
}

func (e *HeldError) Error() string { return "held by " + e.Holder }

// Lease is one party's handle on a Lease.
type Lease struct {
	Client coordinationclient.LeaseInterface
	Name   string
	// Identity is shown to others. A party with the holder's identity resumes
	// the Lease at once.
	Identity string
	// Daemon tells others that waiting for the Lease is pointless.
	Daemon bool
	// Succeeds, if set, ends the identity of a holder that is known to have stopped.
	Succeeds string

	last     *coordinationv1.Lease
	lastSeen time.Time // when last's version was first seen
	renewed  atomic.Pointer[time.Time]
	// late is when the Lease was last renewed late, or found abandoned.
	late atomic.Pointer[time.Time]
}

// Try takes or renews the Lease, or returns a *HeldError.
func (l *Lease) Try(ctx context.Context) error {
	started := time.Now()
	current, err := l.Client.Get(ctx, l.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		current, err = l.Client.Create(ctx, l.claim(&coordinationv1.Lease{}), metav1.CreateOptions{})
	case err != nil:
	case l.heldByOther(current):
		return holderOf(current)
	default:
		l.late.Store(&started) // a holder that could would have deleted it
		current, err = l.Client.Update(ctx, l.claim(current), metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return &HeldError{Holder: "another trimtab that has just started"}
	}
	if err != nil {
		return fmt.Errorf("taking the writer's Lease: %w", err)
	}
	l.last = current
	l.renewed.Store(&started)
	return nil
}

// Holder says who else holds the Lease, or returns nil. It writes nothing.
func (l *Lease) Holder(ctx context.Context) (*HeldError, error) {
	current, err := l.Client.Get(ctx, l.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !l.heldByOther(current) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the writer's Lease: %w", err)
	}
	return holderOf(current), nil
}

func holderOf(current *coordinationv1.Lease) *HeldError {
	return &HeldError{Holder: *current.Spec.HolderIdentity, Daemon: current.Annotations[daemonAnnotation] == "true"}
}

func (l *Lease) heldByOther(current *coordinationv1.Lease) bool {
	if l.last == nil || l.last.ResourceVersion != current.ResourceVersion {
		l.last = current
		l.lastSeen = time.Now()
	}
	holder := ptr.Deref(current.Spec.HolderIdentity, "")
	return holder != "" && holder != l.Identity && (l.Succeeds == "" || !strings.HasSuffix(holder, l.Succeeds)) && time.Since(l.lastSeen) < duration &&
		current.Spec.RenewTime != nil && time.Since(current.Spec.RenewTime.Time) < duration+clockSkew
}

func (l *Lease) claim(current *coordinationv1.Lease) *coordinationv1.Lease {
	next := current.DeepCopy()
	next.Name = l.Name
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, daemonAnnotation, strconv.FormatBool(l.Daemon))
	next.Spec.HolderIdentity = &l.Identity
	next.Spec.LeaseDurationSeconds = new(int32(duration.Seconds()))
	next.Spec.RenewTime = new(metav1.NowMicro())
	return next
}

// Hold renews the Lease, which Try has taken, for as long as work runs, and
// then releases it. If the Lease is lost, work's context is cancelled and Hold
// returns ErrLost once work has stopped.
func (l *Lease) Hold(ctx context.Context, work func(context.Context) error) error {
	working, stopWork := context.WithCancelCause(ctx)
	defer stopWork(nil)
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	lost := make(chan bool)
	go func() {
		kept := l.keep(renewing)
		if !kept {
			stopWork(ErrLost)
		}
		lost <- !kept
	}()
	err := work(kube.WithFence(context.WithValue(working, heldKey{}, l), l.lapsed))
	stopRenewing()
	if <-lost {
		return ErrLost
	}
	l.release(ctx)
	return err
}

type heldKey struct{}

// LastOutage returns the last time at which the Lease that some work runs under has shown the cluster to be
// away, or zero. Renewals are the only steady requests, so they alone tell a server that hangs from a quiet one.
func LastOutage(working context.Context) time.Time {
	l, isHeld := working.Value(heldKey{}).(*Lease)
	switch {
	case !isHeld:
		return time.Time{}
	case l.isLate():
		return time.Now()
	}
	return ptr.Deref(l.late.Load(), time.Time{})
}

func (l *Lease) isLate() bool { return time.Since(*l.renewed.Load()) > lateAfter }

func (l *Lease) lapsed() error {
	if time.Since(*l.renewed.Load()) >= giveUpAfter {
		return ErrLost
	}
	return nil
}

// keep renews until ctx ends, and returns false if it could not.
func (l *Lease) keep(ctx context.Context) bool {
	for pause := renewEvery; await.Sleep(ctx, pause); {
		attempt, cancel := context.WithDeadline(ctx, l.renewed.Load().Add(giveUpAfter))
		err := l.renew(attempt)
		cancel()
		if errors.Is(err, ErrLost) || l.lapsed() != nil {
			return false
		}
		pause = renewEvery
		if err != nil {
			pause = time.Second
		}
	}
	return true
}

// renew returns ErrLost unless the Lease has been this party's all along. One that
// was deleted, or taken back in time by a restore, has kept nobody out.
func (l *Lease) renew(ctx context.Context) error {
	started := time.Now()
	current, err := l.Client.Update(ctx, l.claim(l.last), metav1.UpdateOptions{})
	if err != nil {
		// A renewal that was cut short may have gone through.
		current, err = l.Client.Get(ctx, l.Name, metav1.GetOptions{})
		if kube.Absent(err) || err == nil && !continues(current, l.last) {
			return ErrLost
		}
		if err != nil {
			return err
		}
		current, err = l.Client.Update(ctx, l.claim(current), metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	if current.UID != l.last.UID { // the update of a missing Lease creates it
		return ErrLost
	}
	if l.isLate() {
		l.late.Store(new(time.Now()))
	}
	l.last = current
	l.renewed.Store(&started)
	return nil
}

// continues reports whether current is last, or a later renewal of it.
func continues(current, last *coordinationv1.Lease) bool {
	return current.UID == last.UID && ptr.Equal(current.Spec.HolderIdentity, last.Spec.HolderIdentity) && !current.Spec.RenewTime.Before(last.Spec.RenewTime)
}

// Alive reports whether somebody is renewing the Lease, which takes until the next
// renewal to see. It writes nothing.
func (l *Lease) Alive(ctx context.Context) (bool, error) {
	var first *coordinationv1.Lease
	for {
		current, err := l.Client.Get(ctx, l.Name, metav1.GetOptions{})
		if kube.Absent(err) {
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("reading the writer's Lease: %w", err)
		}
		first = cmp.Or(first, current)
		if current.ResourceVersion != first.ResourceVersion {
			return true, nil
		}
		if !l.heldByOther(current) {
			return false, nil
		}
		if !await.Sleep(ctx, time.Second) {
			return false, context.Cause(ctx)
		}
	}
}

// release deletes the Lease. If that fails, it expires.
func (l *Lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		// A renewal that was cut short may have gone through.
		current, err := l.Client.Get(ctx, l.Name, metav1.GetOptions{})
		if err != nil || ptr.Deref(current.Spec.HolderIdentity, "") != l.Identity {
			return
		}
		if err := l.Client.Delete(ctx, l.Name, *metav1.NewRVDeletionPrecondition(current.ResourceVersion)); !apierrors.IsConflict(err) {
			return
		}
	}
}
