package desired

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// vertex is an object in a graph of dependencies. It is named after its index.
type vertex struct {
	kind  schema.GroupVersionKind
	phase marker.Phase
	wave  int
	needs []int
}

var (
	namespaceKind = schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}
	webhookKind   = schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"}
	orderedKinds  = []schema.GroupVersionKind{
		namespaceKind, configMapKind, podKind, jobKind, webhookKind,
		{Version: "v1", Kind: "Service"}, {Group: "example.com", Version: "v1", Kind: "Widget"},
	}
)

// drawGraph returns vertices that need only earlier ones, which are in no later wave.
func drawGraph(t *rapid.T) []vertex {
	graph := make([]vertex, rapid.IntRange(2, 12).Draw(t, "objects"))
	phase, wave := marker.PreSync, -1
	for i := range graph {
		switch oneOf(t, "step", "none", "none", "none", "wave", "phase") {
		case "wave":
			wave++
		case "phase":
			if phase < marker.PostSync {
				phase, wave = phase+1, -1
			}
		}
		graph[i] = vertex{kind: oneOf(t, "kind", orderedKinds...), phase: phase, wave: wave}
		if i > 0 {
			graph[i].needs = rapid.SliceOfN(rapid.IntRange(0, i-1), 0, 3).Draw(t, "needs")
		}
	}
	return graph
}

// objectsOf returns new objects, by index and shuffled.
func objectsOf(t *rapid.T, graph []vertex) (indexed, shuffled []*Object) {
	for i, v := range graph {
		rendered := render.Object{GroupVersionKind: v.kind, Namespace: "web", Name: fmt.Sprint("o", i), Position: fmt.Sprint("all.yaml:", i+1)}
		indexed = append(indexed, &Object{Manifest: rendered, Hook: marker.Hook{Turns: []marker.Turn{{Occasion: marker.Install, Phase: v.phase}}}})
	}
	for i, o := range indexed {
		for _, need := range graph[i].needs {
			kind := graph[need].kind
			o.DependsOn = append(o.DependsOn, KeyOf(indexed[need].Manifest, kind != namespaceKind && kind != webhookKind))
		}
		o.Order = firstOrder(o, graph[i].wave)
	}
	return indexed, rapid.Permutation(indexed).Draw(t, "input")
}

func mustOrder(t *rapid.T, objects []*Object) {
	if err := order(objects); err != nil {
		t.Fatal(err)
	}
}

func TestEveryObjectIsInALaterStageThanItsDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := drawGraph(t)
		indexed, sorted := objectsOf(t, graph)
		mustOrder(t, sorted)
		for i, o := range indexed {
			if !slices.Contains(sorted, o) {
				t.Fatalf("%s was lost", o.Manifest.Name)
			}
			for _, need := range graph[i].needs {
				if d := indexed[need]; slices.Compare(d.Order[:], o.Order[:]) >= 0 || slices.Index(sorted, d) > slices.Index(sorted, o) {
					t.Fatalf("%s at %v does not follow %s at %v", o.Manifest.Name, o.Order, d.Manifest.Name, d.Order)
				}
			}
		}
	})
}

// Objects of one kind in one stage are applied together, and may swap places.
func TestStagesDoNotDependOnTheOrderOfTheInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := drawGraph(t)
		first, firstSorted := objectsOf(t, graph)
		second, secondSorted := objectsOf(t, graph)
		mustOrder(t, firstSorted)
		mustOrder(t, secondSorted)
		for i := range graph {
			if first[i].Order != second[i].Order {
				t.Fatalf("%s is at %v or at %v", first[i].Manifest.Name, first[i].Order, second[i].Order)
			}
			if a, b := firstSorted[i], secondSorted[i]; a.Order != b.Order || a.Manifest.Kind != b.Manifest.Kind {
				t.Fatalf("place %d goes to a %s at %v or to a %s at %v", i, a.Manifest.Kind, a.Order, b.Manifest.Kind, b.Order)
			}
		}
	})
}

func TestADependencyOutsideTheAppMovesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := drawGraph(t)
		without, sorted := objectsOf(t, graph)
		mustOrder(t, sorted)
		with, sorted := objectsOf(t, graph)
		for _, o := range with {
			o.DependsOn = append(o.DependsOn, inventory.Key{Kind: "ConfigMap", Namespace: "elsewhere", Name: "o0"})
		}
		mustOrder(t, sorted)
		for i, o := range with {
			if o.Order != without[i].Order {
				t.Fatalf("%s moved from %v to %v", o.Manifest.Name, without[i].Order, o.Order)
			}
		}
	})
}

func TestACycleIsAnErrorThatPrintsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := drawGraph(t)
		for i := range graph {
			graph[i].phase, graph[i].wave = marker.Sync, 0
		}
		ring := rapid.SliceOfNDistinct(rapid.IntRange(0, len(graph)-1), 1, len(graph), rapid.ID).Draw(t, "ring")
		for i, member := range ring {
			graph[member].needs = append(graph[member].needs, ring[(i+1)%len(ring)])
		}
		indexed, shuffled := objectsOf(t, graph)
		text := fmt.Sprint(order(shuffled))
		_, rest, _ := strings.Cut(text, "forms a cycle: ")
		printed, _, _ := strings.Cut(rest, ";")
		var cycle []int
		for member := range strings.SplitSeq(printed, " -> ") {
			cycle = append(cycle, slices.IndexFunc(indexed, func(o *Object) bool { return o.Manifest.Kind+"/"+o.Manifest.Name == member }))
		}
		if len(cycle) < 2 || slices.Contains(cycle, -1) || cycle[0] != cycle[len(cycle)-1] || !strings.HasPrefix(text, indexed[cycle[0]].Manifest.Position+":") {
			t.Fatalf("the error does not print a cycle and where it starts: %s", text)
		}
		for i, need := range cycle[1:] {
			if !slices.Contains(graph[cycle[i]].needs, need) {
				t.Fatalf("o%d does not depend on o%d: %s", cycle[i], need, text)
			}
		}
	})
}

func TestADependencyInALaterWaveIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := append(drawGraph(t), vertex{kind: configMapKind, phase: marker.PostSync, wave: 100})
		late := len(graph) - 1
		graph = append(graph, vertex{kind: podKind, wave: rapid.IntRange(-1, 200).Draw(t, "wave"), needs: []int{late}})
		_, shuffled := objectsOf(t, graph)
		want := fmt.Sprintf("Pod/o%d -> ConfigMap/o%d -> Pod/o%[1]d", late+1, late)
		if err := order(shuffled); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an error with %s", err, want)
		}
	})
}
