package live

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// restartedProbes are those of a process that has just begun, in a cluster with one pod. lists counts the lists of pods.
func restartedProbes(t *testing.T, pod corev1.Pod) (_ *Probes, lists *atomic.Int32) {
	lists = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Without a version to watch from, a probe would list again.
		answer := corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
		switch {
		case r.URL.Query().Has("watch"):
			<-r.Context().Done()
		case strings.HasSuffix(r.URL.Path, "/pods"):
			lists.Add(1)
			answer.Items = []corev1.Pod{pod}
		}
		_ = json.NewEncoder(w).Encode(answer) // the client may have gone
	}))
	t.Cleanup(server.Close)
	client, err := kube.New(&rest.Config{Host: server.URL})
	testenv.Check(t, err)
	start := func(watch func(context.Context)) { go watch(t.Context()) }
	return &Probes{Events: &Events{Client: client, Start: start}, Changed: func() {}}, lists
}

// podReadySince has a container that crashed just before then, after a run of some length, unless that is zero.
func podReadySince(since time.Time, lastRun time.Duration) (pod corev1.Pod) {
	container := corev1.ContainerStatus{Name: "main", Ready: true}
	container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since)}
	if lastRun > 0 {
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			Reason: "Error", ExitCode: 7, StartedAt: metav1.NewTime(since.Add(-lastRun)), FinishedAt: metav1.NewTime(since),
		}
	}
	pod.Name = "web-1"
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	return pod
}

func deploymentReadySince(t *testing.T, since time.Time) *observed.Object {
	const manifest = `{"metadata": {"name": "web", "uid": "uid", "resourceVersion": "9", "generation": 2,
		"managedFields": [{"manager": "controller", "subresource": "status", "time": %q}]},
		"spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}},
		"status": {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
			"conditions": [{"type": "Available", "status": "True"}]}}`
	kind := kinds.Kind{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Version: "v1", HasStatus: true}
	object, err := kube.Decode(kind, fmt.Appendf(nil, manifest, since.Format(time.RFC3339)))
	testenv.Check(t, err)
	return (&View{}).observe(kind, object)
}

func TestACrashIsJudgedAlikeAfterARestart(t *testing.T) {
	const brief, never = 50 * time.Second, 0
	key := inventory.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	for name, c := range map[string]struct {
		// changed, healthy and ready are how long ago the workload was changed, the App was first healthy with that, and the pod became ready.
		changed, healthy, ready, lastRun time.Duration
		isRendering                      bool
		want                             string
	}{
		"a crash that was seen before":   {2 * time.Minute, never, time.Second, brief, false, "1 problems, target false, 2 lists"},
		"a crash that nobody saw":        {2 * time.Minute, time.Minute, time.Second, brief, false, "1 problems, target false, 2 lists"},
		"a crash after the timeout":      {time.Hour, 59 * time.Minute, time.Second, brief, false, "1 problems, target true, 2 lists"},
		"a timeout that is not yet read": {2 * time.Minute, time.Minute, time.Second, brief, true, "1 problems, target true, 2 lists"},
		"a crash that is outlived":       {2 * time.Minute, 110 * time.Second, 40 * time.Second, time.Second, false, "0 problems, target true, 1 lists"},
		"a pod that was added":           {2 * time.Minute, time.Minute, time.Second, never, false, "0 problems, target true, 1 lists"},
		"no news since it was healthy":   {time.Minute, time.Second, 5 * time.Second, never, false, "0 problems, target true, 0 lists"},
		"no news for long":               {time.Hour, 59 * time.Minute, 10 * time.Minute, brief, false, "0 problems, target true, 0 lists"},
		"a rollout that goes well":       {-time.Second, never, 0, never, false, "0 problems, target false, 0 lists"},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now()
			a := &work.App{Started: now, Desired: &desired.State{Known: !c.isRendering}, Draft: work.NewDraft(inventory.Record{
				Progress: inventory.Progress{Target: "2"},
				Outputs:  []inventory.OutputRef{{Digest: "2", Healthy: c.healthy != never, HealthyAt: now.Add(-c.healthy)}},
				Entries:  []inventory.Entry{{Key: key, UID: "uid", Change: inventory.Change{Time: now.Add(-c.changed)}}},
			})}
			probes, lists := restartedProbes(t, podReadySince(now.Add(-c.ready), c.lastRun))
			defer probes.Close()
			ready := map[inventory.Key]*observed.Object{key: deploymentReadySince(t, now.Add(-c.ready))}
			for pass := range 2 {
				problems := probes.diagnose(t.Context(), a, nil, ready, func(_ inventory.Key, of Trouble) string { return of.Text })
				got := fmt.Sprintf("%d problems, target %v, %d lists", len(problems), a.Draft.Record.Outputs[0].Healthy, lists.Load())
				if got != c.want {
					t.Errorf("pass %d ends with %s, want %s", pass+1, got, c.want)
				}
			}
		})
	}
}

func TestAChangeOfAnotherObjectCostsNoListOfPods(t *testing.T) {
	now := time.Now()
	a := &work.App{Draft: work.NewDraft(inventory.Record{
		Progress: inventory.Progress{Target: "2"},
		Outputs:  []inventory.OutputRef{{Digest: "2"}, {Digest: "1", Healthy: true, HealthyAt: now}},
	})}
	if mayHaveCrashed(a, inventory.Key{}, deploymentReadySince(t, now.Add(-time.Second)), now) {
		t.Error("a workload is doubted though the App has been healthy since its last status")
	}
}
