package desired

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
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// PhaseDefinitions comes before even the hooks, which need their namespace.
const PhaseDefinitions = int(marker.PreSync) - 1

// The stages within a wave. The objects of one stage are applied concurrently,
// and pruning goes through them in reverse.
const (
	stageDefinitions = iota
	stageFoundations
	stageBindings
	stageWorkloads
	// StageCustom follows the workloads, so that an operator outlives the
	// resources whose finalizers it must clear.
	StageCustom
	// StageAdmission is last: a webhook would intercept its own backend.
	StageAdmission
)

func stageOf(kind schema.GroupKind) int {
	if !kinds.BuiltIn(kind.Group) {
		return StageCustom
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
		return StageAdmission
	}
	if IsAdmission(kind) {
		return StageAdmission
	}
	return stageWorkloads
}

// IsAdmission is true for the configurations of webhooks and policies.
func IsAdmission(kind schema.GroupKind) bool { return kind.Group == "admissionregistration.k8s.io" }

// OrderOf places an object of which only the kind is known.
func OrderOf(kind schema.GroupKind) inventory.Order {
	stage := stageOf(kind)
	if stage == stageDefinitions {
		return inventory.Order{PhaseDefinitions, 0, stage}
	}
	return inventory.Order{0, 0, stage}
}

// firstOrder places an object before its dependencies are considered.
func firstOrder(o *Object, wave int) inventory.Order {
	stage := stageOf(o.Manifest.GroupKind())
	isNamespace := o.Manifest.Kind == "Namespace"
	confines := !isNamespace && marker.Confines(o.Manifest.Kind, o.Manifest.Name)
	defines := stage == stageDefinitions && len(o.DependsOn) == 0 && (wave <= 0 || isNamespace)
	if confines || defines {
		return inventory.Order{PhaseDefinitions, 0, stage}
	}
	phase := marker.Sync
	if phases := o.Hook.Phases(changes...); phases != nil {
		phase = phases[0]
	}
	return inventory.Order{int(phase), wave, stage}
}

// order moves each object after those that it depends on, and sorts them.
func order(objects []*Object) error {
	sorter := dependencySorter{byKey: indexObjects(objects), done: map[*Object]bool{}}
	for _, o := range objects {
		if err := sorter.place(o); err != nil {
			return err
		}
	}
	for _, last := range list.Filter(objects, func(o *Object) bool { return o.last }) {
		latest := slices.MaxFunc(objects, func(a, b *Object) int { return a.Order.Compare(b.Order) }).Order
		last.Order = latest.AtStage(max(latest.Stage()+1, StageAdmission))
	}
	slices.SortStableFunc(objects, func(a, b *Object) int {
		return cmp.Or(a.Order.Compare(b.Order), compareKinds(a.Manifest.GroupKind(), b.Manifest.GroupKind()))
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

type dependencySorter struct {
	byKey map[inventory.Key]*Object
	done  map[*Object]bool
	path  []*Object
}

func (d *dependencySorter) place(o *Object) error {
	if len(o.DependsOn) == 0 || d.done[o] {
		return nil
	}
	name := func(o *Object) string { return o.Manifest.Kind + "/" + o.Manifest.Name }
	if start := slices.Index(d.path, o); start >= 0 {
		var cycle []string
		for _, member := range append(d.path[start:], o) {
			cycle = append(cycle, name(member))
		}
		return fmt.Errorf("%s: depends-on forms a cycle: %s; remove one of the dependencies", o.Manifest.Position, strings.Join(cycle, " -> "))
	}
	d.path = append(d.path, o)
	for _, key := range o.DependsOn {
		dependency := d.byKey[key]
		if dependency == nil {
			continue // it is outside the App, and is only waited for
		}
		if err := d.place(dependency); err != nil {
			return err
		}
		switch {
		case dependency.Order.SameWave(o.Order):
			o.Order = o.Order.AtStage(max(o.Order.Stage(), dependency.Order.Stage()+1))
		case dependency.Order.Compare(o.Order) > 0:
			return fmt.Errorf("%s: depends-on and the sync waves form a cycle: %s -> %s -> %[2]s; move the dependency to an earlier wave",
				o.Manifest.Position, name(o), name(dependency))
		}
	}
	d.path = d.path[:len(d.path)-1]
	d.done[o] = true
	return nil
}
