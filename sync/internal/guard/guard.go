// Package guard is the one gate before anything destructive. Whatever deletes an
// object, creates it anew, drops or replaces secret data, or scales volumes away is
// a [Step], whether a commit, a rollback, an adoption, an expiry or a teardown asks
// for it. [Gate.Judge] finds the reasons to hold steps, and [Gate.Delete], which
// refuses a step that has not passed, is the engine's only way to delete.
//
// # Adding a hold
//
// A hold is a function that returns a [Reason], with a code for programs and words for people.
// Call it from ofData in deletion.go if it protects data from being deleted or recreated.
// If it concerns a change in place, give its kind a line in updateRules in update.go. Then add
// a case to testdata, and the code to the table in docs/pruning.md. Recording the hold,
// showing it and approving it need no further change.
//
// An object of a kind in updateRules is read before each change, and while its change is
// held no drain begins for its App.
//
// A hold on a deletion can declare a new inventory.HoldCode here, beside its function. A hold
// on a change can use inventory.HoldReplacesData. For a code of its own, declare that in
// inventory/hold.go and list it in Hold.Deletes, by which readers of a record tell the two apart.
package guard

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Intent is what the source, and the person at the command line, have said.
type Intent struct {
	// Declared has each object that some App of the source declares.
	Declared map[inventory.Key][]string
	// UnknownApps cannot be rendered, and so may declare anything.
	UnknownApps []string
	// StuckTaker, if set, says that the App which takes a removed one's place has stopped short.
	StuckTaker string
	// Doubt, if set, is a reason to hold all of the App's deletions.
	Doubt Reason
	// DeleteHook names one that would not have run before the deletions.
	DeleteHook string
	// AcceptsLoss is true where the loss of data has been accepted beforehand.
	AcceptsLoss bool
	// HoldsAll, if set, says why every deletion waits for approval.
	HoldsAll string
	// Teardown is true if a person has asked for the deletions.
	Teardown bool
	// Disposable is true for an App whose data is meant to go with it.
	Disposable bool
	// Leaves, if set, reports whether another App's object is about to be deleted too.
	Leaves func(marker.Owner, inventory.Key) bool
}

// Cluster is what the gate asks of a cluster. A *kube.Client is one.
type Cluster interface {
	Kind(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (kinds.Kind, error)
	Kinds(ctx context.Context, since time.Time) (served []kinds.Kind, unanswered []schema.GroupVersion, err error)
	Get(context.Context, kube.Ref) (*kube.Object, error)
	List(context.Context, kube.Query) (objects []*kube.Object, version string, err error)
	Delete(ctx context.Context, ref kube.Ref, seen metav1.Object) (gone bool, err error)
}

// Gate judges the steps of one App at one moment. It reads each list at most
// once, and Judge is not safe for concurrent use.
type Gate struct {
	Cluster Cluster
	Intent  Intent
	// Concurrency bounds its requests, and Since is how fresh discovery must be.
	Concurrency int
	Since       time.Time

	// doomed holds the objects that go, as far as has been judged.
	doomed map[types.UID]bool
	// doomedAPIs names the APIServices among them.
	doomedAPIs []string
	lists      map[kube.Query]listing
	// volumes has, for each namespace, everything above a claim or volume.
	volumes map[string]volumeOwners
	// users has, for each namespace, what refers to each ConfigMap and Secret.
	users map[string]map[inventory.Key][]item
}

// Dying tells the gate of an object that is being deleted already.
func (g *Gate) Dying(uid types.UID) {
	if g.doomed == nil {
		g.doomed = map[types.UID]bool{}
	}
	g.doomed[uid] = true
}

// Judge gives each step its verdict. It goes from contents to containers, each of
// which depends on what has been decided for the others.
func (g *Gate) Judge(ctx context.Context, steps ...*Step) {
	ordered := slices.Clone(steps)
	slices.SortStableFunc(ordered, func(a, b *Step) int { return rank(a) - rank(b) })
	for _, s := range ordered {
		s.reasons = slices.DeleteFunc(g.reasons(ctx, s), func(r Reason) bool { return r.Text == "" })
		s.judged = true
		if s.Action != Delete || !s.Passed() {
			continue
		}
		g.Dying(s.Live.UID)
		if s.Entry.Kind == "APIService" {
			g.doomedAPIs = append(g.doomedAPIs, s.Entry.Name)
		}
	}
}

func rank(s *Step) int {
	return slices.Index([]string{"ConfigMap", "Secret", kinds.CRD.String(), "Namespace"}, s.kind())
}

func (g *Gate) reasons(ctx context.Context, s *Step) []Reason {
	switch s.Action {
	case Delete:
		return g.ofDeletion(ctx, s)
	case Recreate:
		return g.ofRecreation(ctx, s)
	case Update:
		return g.ofUpdate(ctx, s)
	}
	return g.ofHook(ctx, s)
}

// Delete deletes the object of a step that has passed, provided that it is still
// as it was judged. gone is true only if the server says that it no longer exists.
func (g *Gate) Delete(ctx context.Context, s *Step) (gone bool, err error) {
	if !s.Passed() || s.Action == Update {
		return false, fmt.Errorf("the deletion of %s has not passed the safety checks", s.Entry.Key)
	}
	return g.Cluster.Delete(ctx, s.ref(), s.Live)
}
