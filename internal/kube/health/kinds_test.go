package health

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAWorkloadThatUpdatesOnDeleteNeedsItsPodsReadyAndNotUpdated(t *testing.T) {
	const onDelete = "apiVersion: apps/v1, metadata: {generation: 2}, spec: {replicas: 2, updateStrategy: {type: OnDelete}}"
	cases{
		"no ready pod": {`kind: StatefulSet, status: {observedGeneration: 2, replicas: 2}`, "Progressing: Ready: 0/2"},
		"old pods":     {`kind: StatefulSet, status: {observedGeneration: 2, replicas: 2, readyReplicas: 2}`, "Healthy"},
		"stale":        {`kind: StatefulSet, status: {observedGeneration: 1, replicas: 2, readyReplicas: 2}`, stale},
		"a daemon":     {`kind: DaemonSet, status: {observedGeneration: 2, desiredNumberScheduled: 3, numberReady: 2}`, "Progressing: Ready: 2/3"},
		"old daemons":  {`kind: DaemonSet, status: {observedGeneration: 2, desiredNumberScheduled: 3, numberReady: 3}`, "Healthy"},
	}.check(t, onDelete)
}

func TestASuspendedRunIsHealthyAndHasNotEnded(t *testing.T) {
	for _, kind := range []string{"apiVersion: batch/v1, kind: Job", "apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet"} {
		if got := Of(parse(t, kind, "spec: {suspend: true}"), true); got.State != Healthy || got.HasEnded() {
			t.Errorf("%s: got %+v", kind, got)
		}
		queued := parse(t, kind, "metadata: {labels: {kueue.x-k8s.io/queue-name: gpus}}, spec: {suspend: true}")
		expect(t, Of(queued, true), "Progressing: suspended in the queue gpus")
	}
}

func TestAClaimIsUnplacedUntilItHasAVolumeOrANode(t *testing.T) {
	for fields, want := range map[string]struct{ health, class string }{
		`spec: {storageClassName: lazy}, status: {phase: Pending}`:              {"Progressing: it is not Bound", "lazy"},
		`spec: {storageClassName: lazy, volumeName: v}, status: {phase: Bound}`: {"Healthy", ""},
		`spec: {storageClassName: lazy, volumeName: v}, status: {phase: Lost}`:  {"Degraded: its volume is lost", ""},
		`metadata: {annotations: {` + selectedNode + `: one}}, spec: {storageClassName: lazy}`: {
			"Progressing: it is not Bound, and a pod on the node one waits for it", "",
		},
	} {
		u := parse(t, "apiVersion: v1, kind: PersistentVolumeClaim", fields)
		expect(t, Of(u, true), want.health)
		if got := UnplacedClass(u); got != want.class {
			t.Errorf("%s has the class %q, want %q", fields, got, want.class)
		}
	}
}

func TestACRDWhoseNewNamesAreTakenIsNotHealthy(t *testing.T) {
	cases{"taken": {
		`status: {conditions: [{type: Established, status: "True"}, {type: NamesAccepted, status: "False", reason: ShortNamesConflict}]}`,
		"Degraded: ShortNamesConflict",
	}}.check(t, "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition")
}

func TestRulesComeBeforeTheBuiltInOnesButLeaveKubernetesAlone(t *testing.T) {
	never := func(message string) *Rule {
		rule, err := Compile("false", "", "'"+message+"'")
		testenv.Check(t, err)
		return rule
	}
	rules := Rules{
		schema.GroupKind{Kind: "Job"}:                       never("any group"),
		schema.GroupKind{Kind: "Job", Group: "example.com"}: never("its group"),
		schema.GroupKind{Kind: "ServiceMonitor"}:            never("no built-in rule"),
	}
	for object, want := range map[string]string{
		"apiVersion: example.com/v1, kind: Job":                      "Progressing: its group",
		"apiVersion: example.org/v1, kind: Job":                      "Progressing: any group",
		"apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor": "Progressing: no built-in rule",
		"apiVersion: monitoring.coreos.com/v1, kind: PodMonitor":     "Healthy",
		"apiVersion: batch/v1, kind: Job, spec: {suspend: true}":     "Healthy",
	} {
		expect(t, rules.Of(parse(t, object), true), want)
	}
}

func TestAPausedDeploymentIsNotWaitedOut(t *testing.T) {
	const paused = "apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, paused: true}"
	for counts, want := range map[string]string{
		"replicas: 2, availableReplicas: 2":                     "waiting",
		"replicas: 3, updatedReplicas: 2, availableReplicas: 3": "waiting",
		"replicas: 2, updatedReplicas: 2, availableReplicas: 1": "progressing",
		"replicas: 2, updatedReplicas: 2, availableReplicas: 2": "healthy",
	} {
		if got := verdictOf(Of(parse(t, paused, "status: {"+counts+"}"), true)); got != want {
			t.Errorf("with %s it is %s, want %s", counts, got, want)
		}
	}
}
