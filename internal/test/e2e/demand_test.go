package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/catalog/demand"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// asJSON runs trimtab with -o json, checks its exit code, and decodes standard output.
func asJSON[T any](e *env, code int, args ...string) (value T) {
	e.Helper()
	var progress strings.Builder
	cmd := e.command(append(args, "-o", "json")...)
	cmd.Stderr = &progress
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &value); err != nil || cmd.ProcessState.ExitCode() != code {
		e.Fatalf("trimtab %q exited %d, want %d (%v):\n%s%s", args, cmd.ProcessState.ExitCode(), code, err, out, &progress)
	}
	return value
}

func (e *env) finds(want string, flags ...string) {
	e.Helper()
	var names []string
	for _, app := range asJSON[catalog.Listing](e, 0, append([]string{"list"}, flags...)...).Apps {
		names = append(names, app.Name)
	}
	if got := strings.Join(names, " "); got != want {
		e.Errorf("list %q finds %q, want %q", flags, got, want)
	}
}

func (e *env) steps(d demand.Deployed, apply, register demand.Outcome, changes int) {
	e.Helper()
	if d.Apply.Outcome != apply || d.Register.Outcome != register || len(d.Apply.Changes)+len(d.Register.Changes) != changes {
		e.Fatalf("the deploy gave %+v, want %s and %s with %d changes", d, apply, register, changes)
	}
}

func TestDeployDiscoverAndTeardown(t *testing.T) {
	e := setUp(t)
	web := []string{"deploy", "pr-1-web", "--image=web:1", "--port=80", "--owner=ci"}
	e.steps(asJSON[demand.Deployed](e, 0, append(web, "--dry-run")...), demand.Planned, demand.Planned, 2)
	e.absent("Deployment.apps/pr-1-web", "Namespace/$NS-state")
	first := asJSON[demand.Deployed](e, 0, append(web, "--wait")...)
	e.steps(first, demand.Succeeded, demand.Succeeded, 2)
	e.contains(first.URL+" "+string(first.Health), "http://pr-1-web.$NS.svc:80 Healthy")
	uid, requests := e.uid("Deployment.apps/pr-1-web"), e.countRequests()
	e.steps(asJSON[demand.Deployed](e, 0, web...), demand.Succeeded, demand.Succeeded, 0)
	e.none("writes by the same deploy", requests.writes())
	e.stillIs("Deployment.apps/pr-1-web", uid)
	e.contains(e.exits(1, "deploy", "pr-1-web", "--image=other:1", "--port=80", "--owner=somebody"), "it has another owner, ci")

	e.write(files{"x.yaml": docs(workload{name: "x"}.deployment(), configMap("x, labels: {team: search}", ""), claim("x", ""))})
	e.contains(e.ok("deploy", "x-pr-1", "-f", "src/x.yaml", "--port=8080", "--namespace=$NS-x"), "http://x-pr-1.$NS-x.svc:8080")
	e.is("Service/$NS-x/x-pr-1", ".spec.selector.app", "x")
	e.create(workload{name: "theirs"}.deployment())
	e.steps(asJSON[demand.Deployed](e, 0, "deploy", "front", "--selector=app=theirs", "--port=80", "--owner=ci"), demand.Succeeded, demand.Succeeded, 1)

	e.finds("pr-1-web", "--prefix=pr-1")
	e.finds("pr-1-web x-pr-1", "--contains=pr-1")
	e.finds("", "pr-1")
	e.finds("x-pr-1", "adhoc/x-pr-1")
	e.finds("x-pr-1", "-l", "team in (search)")
	e.finds("x-pr-1", "--namespace=$NS-x")
	e.finds("x-pr-1", "--owner=$NS")
	e.finds("front pr-1-web", "--owner=ci")
	e.contains(e.ok("list", "front", "-o", "yaml"), "services:\n  - kind: Service\n    name: front")

	e.eventually("somebody's pod runs", func() bool { return len(e.pods("app=theirs")) == 1 })
	pod := e.pods("app=theirs")[0]
	e.contains(e.exits(2, "teardown", "--prefix=pr-", "--owner=", "--yes"), "--owner", "not empty")
	e.contains(e.exits(1, "teardown", "x-pr-1", "--namespace=$NS", "--yes"), "has no object in the namespace $NS;")
	shown := e.ok("teardown", "--owner=ci", "--dry-run")
	e.contains(shown, "front: Service/$NS/front would be pruned", "Deployment/$NS/pr-1-web would be pruned")
	testenv.Lacks(t, shown, "theirs", "x-pr-1")
	e.ok("teardown", "--owner=ci", "--yes")
	e.absent("Service/front", "Service/pr-1-web", "Deployment.apps/pr-1-web")
	e.stillIs("Pod/"+pod.Name, string(pod.UID))
	e.contains(e.ok("teardown", "front", "--yes"), "Nothing to do")
	e.contains(e.exits(1, "teardown", "--prefix=x-", "--yes"), "PersistentVolumeClaim/$NS-x/x", "--delete-data")
	e.ok("teardown", "--prefix=x-", "--yes", "--delete-data")
	e.finds("")
}

func TestAFailedApplyIsNotRegisteredAndTakesNothing(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": configMap("owned", "the source's")})
	e.create(service("taken", "[{port: 1}]"))
	deploy := func(code int, name, manifests string) demand.Deployed {
		e.Helper()
		e.place(files{"m.yaml": manifests})
		return asJSON[demand.Deployed](e, code, "deploy", name, "-f", "config/m.yaml", "--port=80")
	}
	for manifests, why := range map[string]string{
		workload{name: "web", spec: "replicas: -1"}.deployment():         "m.yaml:1: Deployment/$NS/web",
		docs(workload{name: "web"}.deployment(), configMap("owned", "")): "it belongs to the App src/src",
		"kind: [": "m.yaml:1",
	} {
		failed := deploy(1, "web", manifests)
		e.steps(failed, demand.Failed, demand.Skipped, 0)
		e.contains(failed.Apply.Message, why)
	}
	failed := deploy(1, "taken", workload{name: "web"}.deployment())
	e.steps(failed, demand.Skipped, demand.Failed, 0)
	e.contains(failed.Register.Message, "it exists already")
	e.absent("Service/web", "Deployment.apps/web")
	e.is("ConfigMap/owned", ".data.k", "the source's")
	e.finds("src")

	deploy(0, "web", docs(workload{name: "web"}.deployment(), configMap("extra", "")))
	e.contains(deploy(1, "other", workload{name: "web"}.deployment()).Error, "it belongs to the App adhoc/web")
	e.steps(deploy(0, "web", workload{name: "web"}.deployment()), demand.Succeeded, demand.Succeeded, 1)
	e.absent("ConfigMap/extra")
	e.place(files{"adhoc/a.yaml": stay})
	e.contains(e.exits(1, "apply", "config/adhoc"), "the name adhoc is kept")
}

func TestTheDaemonKeepsAdHocAppsWhileCommandsWorkOnThem(t *testing.T) {
	e := setUp(t)
	e.write(files{"a.yaml": stay})
	e.ok("deploy", "early", "--image=web:1", "--port=80")
	daemon := e.run("src")
	e.reaches("src", "Synced")
	e.ok("deploy", "web", "--image=web:1", "--port=80", "--wait")
	e.kubectl("", "delete", "service/early", "service/web")
	e.appears("Service/early")
	e.appears("Service/web")
	e.eventually("its health is followed", func() bool { return strings.Contains(e.ok("status", "early"), "Synced, Healthy") })

	const image = ".spec.template.spec.containers[0].image"
	e.ok("deploy", "web", "--image=web:2", "--port=80", "--wait")
	daemon.Kill()
	e.kubectl("", "set", "image", "deployment/web", "web=edited")
	e.ok("suspend", "early")
	e.kubectl("", "delete", "service/early")
	e.run("src")
	e.becomes("Deployment.apps/web", image, "web:2")
	e.eventually("it is healthy again", func() bool { return strings.Contains(e.ok("status", "web"), "Synced, Healthy") })
	e.idle()
	requests := e.countRequests()
	e.idle()
	e.none("requests while idle", requests.counted())
	e.absent("Service/early")
	e.ok("resume", "early")
	e.appears("Service/early")
	e.eventually("it is no longer suspended", func() bool { return strings.Contains(e.ok("status", "early"), "Synced, Healthy") })

	e.ok("teardown", "early", "--yes")
	e.place(files{"m.yaml": docs(configMap("brief", ""), claim("kept", ""))})
	e.ok("deploy", "brief", "-f", "config/m.yaml", "--ttl=2s")
	e.ok("deploy", "web", "--image=web:2", "--port=80", "--ttl=2s")
	e.vanishes("Deployment.apps/web")
	e.vanishes("ConfigMap/brief")
	e.eventually("its data is held", func() bool { return strings.Contains(e.ok("status", "brief"), "may destroy its data") })
	e.ok("approve", "brief")
	e.eventually("only the source's App is left", func() bool {
		apps := asJSON[catalog.Listing](e, 0, "list").Apps
		return !slices.ContainsFunc(apps, func(app catalog.App) bool { return app.Source == "adhoc" })
	})
	e.absent("Deployment.apps/early", "PersistentVolumeClaim/kept")
}

func TestAKindThatCannotBeReadIsAnErrorAndStopsABulkTeardown(t *testing.T) {
	e := setUp(t)
	e.ok("deploy", "web", "--image=web:1", "--port=80")
	e.kubectl("", "create", "rolebinding", "reader", "--clusterrole=admin", "--user=$NS-reader", "--namespace=$NS-state")
	e.check(e.sandbox.WriteKubeconfig(e.kubeconfig, e.id+"-reader"))
	listing := asJSON[catalog.Listing](e, 0, "list")
	if len(listing.Apps) != 1 || len(listing.Errors) != 1 || listing.Errors[0].Kind != "Service" {
		t.Errorf("a reader of the records alone is told %+v", listing)
	}
	e.contains(e.ok("list", "-l", "a=b"), "in what could be read", "kind Deployment.apps in default: error")
	e.contains(e.exits(1, "teardown", "--prefix=w", "--yes"), "Service cannot be read")
}

func TestADeployThatRunsOutOfTimeStillSaysHowFarItCame(t *testing.T) {
	e := setUp(t)
	deploy := []string{"deploy", "web", "--image=registry.invalid/web", "--port=80"}
	e.ok(deploy...)
	var late demand.Deployed
	e.eventually("the reply has the pod's reason", func() bool {
		out, _ := e.command(append(deploy, "--wait", "--timeout=5s", "-o", "json")...).Output()
		return json.Unmarshal(out, &late) == nil && containsAll(late.Error, []string{"ImagePullBackOff", "--timeout"})
	})
	e.steps(late, demand.Succeeded, demand.Succeeded, 0)
	e.contains(e.exits(2, "deploy", "two", "-f", "a.yaml", "-f", "b.yaml"), "one folder")
}

func TestRenderChecksAPool(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("max: 2", workspace("web:1")))
	e.contains(e.ok("render", "src"), "template renders to")
	e.write(workspaces("max: 2, claimTTL: 1d", workspace("web:1")))
	e.contains(e.exits(1, "render", "src"), "trimtab.yaml:1", "such as 30m or 48h")
}
