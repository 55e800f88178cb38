package health

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// parse reads the members of a YAML mapping as a client would: whole numbers are int64.
func parse(t *testing.T, members ...string) *unstructured.Unstructured {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + strings.Join(members, ", ") + "}"))
	testenv.Check(t, err)
	var u unstructured.Unstructured
	testenv.Check(t, kubejson.Unmarshal(encoded, &u.Object))
	return &u
}

func expect(t *testing.T, got Result, want string) {
	t.Helper()
	if text := strings.TrimSuffix(got.State.String()+": "+got.Message, ": "); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

type cases map[string]struct{ yaml, want string }

func (v cases) check(t *testing.T, header string) {
	for name, c := range v {
		t.Run(name, func(t *testing.T) { expect(t, Of(parse(t, header, c.yaml), true), c.want) })
	}
}

const (
	widget = "apiVersion: example.com/v1, kind: Widget, metadata: {name: w, generation: 2}"
	stale  = "Progressing: its controller has not seen the latest change"
)

func TestAJobIsFollowedToItsEnd(t *testing.T) {
	cases{
		"new":       {`status: {}`, "Progressing: 0 active, 0 succeeded, 0 failed"},
		"running":   {`status: {active: 1, succeeded: 2, failed: 3}`, "Progressing: 1 active, 2 succeeded, 3 failed"},
		"suspended": {`spec: {suspend: true}, status: {}`, "Healthy"},
		"complete":  {`status: {failed: 1, conditions: [{type: Complete, status: "True"}]}`, "Healthy"},
		"failed": {`status: {conditions: [{type: Failed, status: "True", message: backoff limit reached}]}`,
			"Degraded: failed: backoff limit reached"},
		"suspended once complete": {`spec: {suspend: true}, status: {conditions: [{type: Complete, status: "True"}]}`, "Healthy"},
		"conditions that are false": {`status: {active: 1, conditions: [{type: Failed, status: "False"}, {type: Complete, status: "False"}]}`,
			"Progressing: 1 active, 0 succeeded, 0 failed"},
	}.check(t, "apiVersion: batch/v1, kind: Job")
}

func TestAPodGivesItsOwnReason(t *testing.T) {
	const ready = `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
	cases{
		"ready":             {`spec: {restartPolicy: Always}, ` + ready, "Healthy"},
		"ready, but to end": {`spec: {restartPolicy: Never}, ` + ready, "Progressing: running"},
		"not ready":         {`spec: {restartPolicy: Always}, status: {phase: Running}`, "Progressing: running"},
		"succeeded":         {`status: {phase: Succeeded}`, "Healthy"},
		"failed":            {`status: {phase: Failed}`, "Degraded: failed"},
		"starting": {`status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}`,
			"Progressing: pending"},
		"unschedulable": {`status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no node fits}]}`,
			"Progressing: Unschedulable: no node fits"},
		"no image": {`status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: not found}}}]}`,
			"Progressing: container app: ErrImagePull: not found"},
		"crashing init container": {`status: {phase: Pending,
			initContainerStatuses: [{name: setup, state: {waiting: {reason: CrashLoopBackOff}}}],
			containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]}`,
			"Progressing: container setup: CrashLoopBackOff"},
		"killed, without the program's own text": {`status: {phase: Failed,
			initContainerStatuses: [{name: setup, state: {terminated: {reason: Completed, exitCode: 0}}}],
			containerStatuses: [{name: app, state: {terminated: {reason: OOMKilled, exitCode: 137, message: private}}}]}`,
			"Degraded: container app: OOMKilled, exit code 137"},
		"being deleted": {`metadata: {deletionTimestamp: "2025-01-01T00:00:00Z"},
			status: {phase: Running, containerStatuses: [{name: app, state: {terminated: {reason: Error, exitCode: 143}}}]}`,
			"Progressing: running"},
	}.check(t, "apiVersion: v1, kind: Pod")
}

func TestADeploymentIsHealthyOnceItsLatestSpecIsRolledOut(t *testing.T) {
	const rolledOut = `replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}]`
	cases{
		"rolled out": {`status: {observedGeneration: 2, ` + rolledOut + `}`, "Healthy"},
		"stale": {`status: {observedGeneration: 1, ` + rolledOut + `}`,
			"Progressing: Deployment generation is 2, but latest observed generation is 1"},
		"rolling": {`status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1}`, "Progressing: Updated: 1/2"},
		"over quota": {`status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`,
			"Progressing: exceeded quota"},
		"no longer over quota": {`status: {observedGeneration: 2, replicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`,
			"Progressing: Replicas: 1/2"},
		"past its deadline": {`status: {observedGeneration: 2, replicas: 2, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`,
			"Degraded: Progress deadline exceeded"},
	}.check(t, "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 2}")
}

func TestAnAPIServiceIsHealthyWhenAvailable(t *testing.T) {
	cases{
		"available":   {`status: {conditions: [{type: Available, status: "True"}]}`, "Healthy"},
		"unavailable": {`status: {conditions: [{type: Available, status: "False", message: no endpoints}]}`, "Progressing: not available: no endpoints"},
	}.check(t, "apiVersion: apiregistration.k8s.io/v1, kind: APIService")
}

func TestACustomResourceIsJudgedByItsLatestConditions(t *testing.T) {
	cases{
		"no status":     {`spec: {}`, "Progressing: no controller has reported its status yet"},
		"empty status":  {`status: {}`, "Progressing: no controller has reported its status yet"},
		"no conditions": {`status: {size: 3}`, "Healthy"},
		"ready":         {`status: {observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, "Healthy"},
		"not ready":     {`status: {conditions: [{type: Ready, status: "False", message: issuing}]}`, "Progressing: issuing"},
		"no reason":     {`status: {conditions: [{type: Ready, status: "False"}]}`, "Progressing: Ready is False"},
		"stalled":       {`status: {conditions: [{type: Stalled, status: "True", message: no issuer}]}`, "Degraded: no issuer"},
		"stale status": {`status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`,
			stale + " (generation 2, observed generation 1)"},
		"stale condition": {`status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, stale + " (generation 2, observed generation 1)"},
	}.check(t, widget)
}

func TestAKindWithoutAStatusIsHealthyIfItExists(t *testing.T) {
	expect(t, Of(parse(t, widget), false), "Healthy")
}

func TestAStatusThatCannotBeReadIsUnknown(t *testing.T) {
	if got := Of(parse(t, widget, "status: {conditions: ready}"), true); got.State != Unknown || got.Message == "" {
		t.Errorf("got %+v, want Unknown with a reason", got)
	}
}
