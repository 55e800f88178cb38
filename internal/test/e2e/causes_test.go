package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// report writes an Event about an object, as a kubelet or a controller would.
func (e *env) report(name, about, reason, message string) {
	e.Helper()
	subject := e.get(about)
	e.create(object("v1", "Event", name, fmt.Sprintf("involvedObject: {kind: %s, namespace: $NS, name: %s, uid: %s}\nreason: %s\nmessage: %q\nfirstTimestamp: %q",
		subject.GetKind(), subject.GetName(), subject.GetUID(), reason, message, time.Now().Format(time.RFC3339))))
}

func (e *env) podNameOf(label string) string {
	e.Helper()
	e.eventually("there is one pod of "+label, func() bool { return len(e.pods("app="+label)) == 1 })
	return "Pod/" + e.pods("app=" + label)[0].Name
}

func readsEvents(r sandbox.Request) bool { return r.Object.Resource == "events" && !r.Writes() }

func writesRecordOf(apps ...string) func(sandbox.Request) bool {
	return func(r sandbox.Request) bool {
		return r.Writes() && slices.ContainsFunc(apps, func(app string) bool { return strings.HasPrefix(r.Object.Name, "trimtab.app."+app+".") })
	}
}

func TestACauseInEventsIsShownWhileItLastsAndOnlyUnhealthyAppsAskForIt(t *testing.T) {
	e := setUp(t)
	requests := e.countRequests()
	r, daemon := e.serving(files{"trimtab.yaml": folders, "fine/a.yaml": stay})
	e.reaches("fine", "Synced Healthy")
	e.idle()
	e.none("for a healthy App", requests.matching(readsEvents))

	pending := sandbox.StateAnnotation + ": pending"
	r.push(files{
		"web/a.yaml":   workload{name: "web", state: "pending"}.deployment(),
		"claim/a.yaml": claim(annotated("claim", pending), "storageClassName: none"),
		"pod/a.yaml":   object("v1", "Pod", annotated("pod", pending), "spec: {containers: [{name: main, image: image}]}"),
	})
	e.reaches("claim", "Progressing", `storageclass.storage.k8s.io "none" not found`)
	pod := e.podNameOf("web")
	e.report("mount", pod, "FailedMount", `secret "key" not found`)
	e.reaches("web", "Progressing", "Available: 0/1; pod web-", `secret "key" not found`)
	e.appears("Pod/pod")
	e.report("network", "Pod/pod", "FailedCreatePodSandBox", "no IP addresses available")
	e.reaches("pod", "Progressing", "no IP addresses available")
	lists := requests.matching(func(q sandbox.Request) bool { return readsEvents(q) && q.Verb == "list" })
	if len(lists) != 1 {
		t.Errorf("the Apps of one namespace listed its Events %d times, want once", len(lists))
	}

	// Neither a repeat nor a restart takes the cause out of the record.
	e.idle()
	requests = e.countRequests()
	e.patch("Event/mount", "kubelet", fmt.Sprintf(`{"count": 2, "lastTimestamp": %q}`, time.Now().Format(time.RFC3339)))
	e.idle()
	e.stop(daemon)
	e.run(r.URL)
	e.eventually("Events are asked for", func() bool { return len(requests.matching(readsEvents)) > 0 })
	e.idle()
	e.none("for the same causes", requests.matching(writesRecordOf("web", "pod", "claim")))

	e.report("pulling", pod, "Pulling", "Pulling image")
	e.eventually("the cause has passed", func() bool { return !strings.Contains(e.state("web"), "not found") })
	if len(requests.matching(writesRecordOf("web"))) == 0 {
		t.Error("the audit log does not show the record's change")
	}
	e.steer("app=web", "ready")
	e.reaches("web", "Synced Healthy")
}

func TestAnAccountThatMayNotReadEventsStillGetsThePodsOwnReason(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "create", "role", "deployer", "--verb=*", "--resource=deployments.apps,pods")
	e.kubectl("", "create", "rolebinding", "deployer", "--role=deployer", "--serviceaccount=$NS:deployer")
	e.configure("sources: [{name: src, serviceAccount: $NS/deployer, directory: {path: ../src}}]")
	e.write(files{"a.yaml": workload{name: "web", state: "pending"}.deployment()})
	requests := e.countRequests()
	e.daemon()
	e.report("mount", e.podNameOf("web"), "FailedMount", `secret "key" not found`)
	e.eventually("Events are asked for", func() bool { return len(requests.matching(readsEvents)) > 0 })
	e.idle()
	testenv.Lacks(t, e.state("src"), "not found", "forbidden")
	e.steer("app=web", "crash-loop")
	e.reaches("src", "Synced Degraded", "CrashLoopBackOff")
	if asked := requests.matching(readsEvents); len(asked) != 1 {
		t.Errorf("after a refusal, it went on asking: %s", asked)
	}
}
