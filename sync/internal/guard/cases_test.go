package guard_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
)

// given is what the gate is asked. Objects are in the namespace web, and each has its name as its UID.
type given struct {
	Cluster []map[string]any
	// Delete and Recreate name objects, and Update is what one is to become.
	Delete   []string
	Recreate string
	Update   map[string]any
	// Forbidden is a kind that may not be listed.
	Forbidden string
	Intent    guard.Intent
}

// cluster answers the gate from the objects of a case.
type cluster struct {
	objects   map[inventory.Key]*kube.Object
	forbidden string
}

func (c cluster) add(t *testing.T, short map[string]any) {
	u := scenario.Manifest(short)
	kind, _ := scenario.KindOf(u.GroupVersionKind())
	if kind.Namespaced {
		u.SetNamespace("web")
	}
	u.SetUID(types.UID(u.GetName()))
	encoded, err := u.MarshalJSON()
	testenv.Check(t, err)
	key := inventory.Key{Group: kind.Group, Kind: kind.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}
	c.objects[key], err = kube.Decode(kind, encoded)
	testenv.Check(t, err)
}

func (c cluster) keys() []inventory.Key {
	return slices.SortedFunc(maps.Keys(c.objects), inventory.Key.Compare)
}

func (cluster) Kind(_ context.Context, gvk schema.GroupVersionKind, _ time.Time) (kinds.Kind, error) {
	return scenario.KindOf(gvk)
}

func (c cluster) Kinds(context.Context, time.Time) (served []kinds.Kind, _ []schema.GroupVersion, _ error) {
	for _, key := range c.keys() {
		kind, _ := scenario.KindOf(key.GroupKind().WithVersion("v1"))
		served = append(served, kind)
	}
	return slices.Compact(served), nil, nil
}

func (c cluster) Get(_ context.Context, ref kube.Ref) (*kube.Object, error) {
	return c.objects[inventory.Key{Group: ref.Kind.Group, Kind: ref.Kind.Kind, Namespace: ref.Namespace, Name: ref.Name}], nil
}

func (c cluster) List(_ context.Context, q kube.Query) (found []*kube.Object, _ string, _ error) {
	if q.Kind.Kind == c.forbidden {
		return nil, "", errors.New(q.Kind.Resource + " may not be listed")
	}
	for _, key := range c.keys() {
		if key.GroupKind() == q.Kind.GroupKind {
			found = append(found, c.objects[key])
		}
	}
	return found, "", nil
}

func (cluster) Delete(context.Context, kube.Ref, metav1.Object) (bool, error) {
	return false, errors.New("judging deletes nothing")
}

func TestHolds(t *testing.T) {
	scenario.Each(t, "*.yaml", func(t *testing.T, c scenario.Case) string {
		g := scenario.Given[given](t, c)
		in := cluster{objects: map[inventory.Key]*kube.Object{}, forbidden: g.Forbidden}
		for _, short := range g.Cluster {
			in.add(t, short)
		}
		var steps []*guard.Step
		for _, key := range in.keys() {
			kind, _ := scenario.KindOf(key.GroupKind().WithVersion("v1"))
			step := &guard.Step{Entry: inventory.Entry{Key: key}, Kind: kind, Live: in.objects[key]}
			if text := c.Entries[key.String()]; text != nil {
				testenv.Check(t, json.Unmarshal(text, &step.Entry))
			}
			switch {
			case g.Update["kind"] == key.Kind && g.Update["name"] == key.Name:
				step.Action = guard.Update
				step.Desired = withWholeNumbers(t, g.Update)
			case g.Recreate == key.String():
				step.Action = guard.Recreate
			case !slices.Contains(g.Delete, key.String()):
				continue
			}
			steps = append(steps, step)
		}
		(&guard.Gate{Cluster: in, Intent: g.Intent, Concurrency: 1}).Judge(t.Context(), steps...)
		var out strings.Builder
		for _, step := range steps {
			if step.Passed() {
				fmt.Fprintln(&out, step.Entry.Key, "passes")
			} else {
				fmt.Fprintf(&out, "%s is held (%s): %s\n", step.Entry.Key, step.Hold().Code, step.Hold().Reason)
			}
		}
		return out.String()
	})
}

// withWholeNumbers decodes a manifest as the engine does.
func withWholeNumbers(t *testing.T, short map[string]any) (content map[string]any) {
	encoded, err := scenario.Manifest(short).MarshalJSON()
	testenv.Check(t, err)
	testenv.Check(t, kubejson.Unmarshal(encoded, &content))
	return content
}
