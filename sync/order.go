package sync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/ordering"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// phaseDefinitions comes before even the hooks, which need their namespace.
const phaseDefinitions = int(marker.PreSync) - 1

// The stages within a wave. The objects of one stage are applied concurrently,
// and pruning goes through them in reverse.
const (
	stageDefinitions = iota
	stageFoundations
	stageBindings
	stageWorkloads
	// stageCustom follows the workloads, so that an operator outlives the
	// resources whose finalizers it must clear.
	stageCustom
	// stageAdmission is last: a webhook would intercept its own backend.
	stageAdmission
)

func stageOf(kind schema.GroupKind) int {
	if !kinds.BuiltIn(kind.Group) {
		return stageCustom
	}
	switch kind.Kind {
	case "Namespace", "CustomResourceDefinition":
		return stageDefinitions
	case "ResourceQuota", "LimitRange", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass", "NetworkPolicy",
		"ServiceAccount", "Role", "ClusterRole", "ConfigMap", "PersistentVolume":
		return stageFoundations
	case "RoleBinding", "ClusterRoleBinding", "Secret", "Service", "PersistentVolumeClaim":
		return stageBindings
	case "APIService":
		return stageAdmission
	}
	if isAdmission(kind) {
		return stageAdmission
	}
	return stageWorkloads
}

func isAdmission(kind schema.GroupKind) bool { return kind.Group == "admissionregistration.k8s.io" }

// firstOrder places an object before its dependencies are considered.
func firstOrder(o *object, wave int) [3]int {
	stage := stageOf(o.GroupKind())
	if o.Kind != "Namespace" && marker.Confines(o.Kind, o.Name) {
		return [3]int{phaseDefinitions, 0, stage}
	}
	if stage == stageDefinitions && len(o.dependsOn) == 0 && (wave <= 0 || o.Kind == "Namespace") {
		return [3]int{phaseDefinitions, 0, stage}
	}
	return [3]int{int(o.hook.Phase), wave, stage}
}

func compareOrder(a, b [3]int) int { return slices.Compare(a[:], b[:]) }

func sameWave(a, b [3]int) bool { return a[0] == b[0] && a[1] == b[1] }

// order moves each object after those that it depends on, and sorts them.
func order(objects []*object) error {
	o := orderer{byKey: make(map[inventory.Key]*object, len(objects)), done: map[*object]bool{}}
	for _, object := range objects {
		o.byKey[keyOf(object.Object, true)] = object
		o.byKey[keyOf(object.Object, false)] = object
	}
	for _, object := range objects {
		if err := o.place(object); err != nil {
			return err
		}
	}
	for _, last := range filter(objects, func(o *object) bool { return o.last }) {
		last.order = slices.MaxFunc(objects, func(a, b *object) int { return compareOrder(a.order, b.order) }).order
		last.order[2] = max(last.order[2]+1, stageAdmission)
	}
	slices.SortStableFunc(objects, func(a, b *object) int {
		return cmp.Or(compareOrder(a.order, b.order), compareKinds(a.GroupKind(), b.GroupKind()))
	})
	return nil
}

func compareKinds(a, b schema.GroupKind) int {
	switch {
	case a == b:
		return 0
	case ordering.IsLessThan(a, b):
		return -1
	}
	return 1
}

type orderer struct {
	byKey map[inventory.Key]*object
	done  map[*object]bool
	path  []*object
}

func (r *orderer) place(o *object) error {
	if len(o.dependsOn) == 0 || r.done[o] {
		return nil
	}
	if start := slices.Index(r.path, o); start >= 0 {
		var cycle []string
		for _, member := range append(r.path[start:], o) {
			cycle = append(cycle, member.Kind+"/"+member.Name)
		}
		return fmt.Errorf("%s: depends-on forms a cycle: %s; remove one of the dependencies", o.Position, strings.Join(cycle, " -> "))
	}
	r.path = append(r.path, o)
	for _, key := range o.dependsOn {
		dependency := r.byKey[key]
		if dependency == nil {
			continue // it is outside the App, and is only waited for
		}
		if err := r.place(dependency); err != nil {
			return err
		}
		switch {
		case sameWave(dependency.order, o.order):
			o.order[2] = max(o.order[2], dependency.order[2]+1)
		case compareOrder(dependency.order, o.order) > 0:
			return fmt.Errorf("%s: depends-on and the sync waves form a cycle: %s/%s -> %s/%s -> %[2]s/%[3]s; move the dependency to an earlier wave",
				o.Position, o.Kind, o.Name, dependency.Kind, dependency.Name)
		}
	}
	r.path = r.path[:len(r.path)-1]
	r.done[o] = true
	return nil
}
