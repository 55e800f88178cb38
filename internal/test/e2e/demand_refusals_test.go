package e2e

import (
	"io"
	"net/http"
	"testing"

	"github.com/creack/pty"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/catalog/demand"
)

// storedState is all that trimtab keeps in the cluster, with its versions.
func (e *env) storedState() string {
	e.Helper()
	return e.kubectl("", "get", "configmaps,secrets", "--namespace=$NS-state", "--selector=state.trimtab.dev/app", "--output=yaml")
}

func TestARefusedDeployChangesNothing(t *testing.T) {
	e := setUp(t)
	e.create(configMap("theirs", ""))
	bad := workload{name: "web", spec: "replicas: -1"}.deployment()
	e.place(files{
		"good.yaml": workload{name: "web"}.deployment(), "bad.yaml": bad, "taken.yaml": configMap("theirs", "mine"),
		"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "chart/templates/web.yaml": bad,
		"chart/templates/secret.yaml": object("v1", "Secret", "login", "stringData: {password: '{{ randAlphaNum 16 }}'}"),
		"elsewhere.yaml":              docs(bad, configMap("more", "")),
		"hook.yaml":                   workload{name: annotated("migrate", "helm.sh/hook: pre-upgrade"), state: "failed"}.job(),
	})
	e.ok("deploy", "web", "-f", "config/good.yaml")
	before := e.storedState()
	for _, flags := range [][]string{
		{"-f", "config/bad.yaml"}, {"-f", "config/taken.yaml"}, {"-f", "config/chart"}, {"-f", "config/chart", "--owner=other"},
	} {
		e.exits(1, append([]string{"deploy", "web", "--ttl=5s"}, flags...)...)
		if e.storedState() != before {
			t.Fatalf("the refused deploy %q changed what is stored", flags)
		}
	}

	// The server can judge an object only once its namespace is there.
	status := e.ok("status", "web", "-o", "json")
	e.exits(1, "deploy", "web", "--ttl=5s", "-f", "config/elsewhere.yaml", "--namespace=$NS-new")
	if now := e.ok("status", "web", "-o", "json"); now != status {
		t.Fatalf("a refused deploy changed the status from\n%s\nto\n%s", status, now)
	}

	e.ok("suspend", "web")
	e.contains(e.exits(1, "deploy", "web", "--ttl=5s", "-f", "config/good.yaml"), "suspended")
	e.ok("resume", "web")
	e.exits(1, "deploy", "web", "--ttl=5s", "-f", "config/hook.yaml")
	if app := asJSON[catalog.Detail](e, 0, "status", "web"); !app.Expires.IsZero() {
		t.Errorf("a deploy that failed made the App expire at %s", app.Expires)
	}
	if asJSON[demand.Deployed](e, 0, "deploy", "web", "--ttl=1h", "-f", "config/good.yaml", "--wait").Expires.IsZero() {
		t.Error("a deploy that succeeded set no expiry")
	}
}

func TestACallerWhoNamesNoOwnerDoesNotReplaceAnothersApp(t *testing.T) {
	e := setUp(t)
	e.ok("deploy", "web", "--image=web:1", "--port=80")
	e.check(e.sandbox.WriteKubeconfig(e.kubeconfig, e.id+"-other", "system:masters"))
	e.contains(e.exits(1, "deploy", "web", "--image=web:2", "--port=80"), "it has another owner, $NS;")
	e.contains(e.exits(1, "deploy", "web", "--image=web:2", "--port=80", "--dry-run"), "it has another owner, $NS;")
	e.is("Deployment.apps/web", ".spec.template.spec.containers[0].image", "web:1")
	e.ok("deploy", "web", "--image=web:2", "--port=80", "--owner=$NS")
}

func TestTheAPIChangesNothingWithADeployThatItRefuses(t *testing.T) {
	e := setUp(t)
	e.write(files{"a.yaml": stay})
	e.kubectl("", "create", "rolebinding", "deployer", "--clusterrole=admin", "--serviceaccount=$NS:deployer")
	c, _ := e.server(directory(""), "adhoc: {serviceAccount: $NS/deployer}")
	e.reaches("src", "Synced")
	c.call(http.StatusOK, "/v1/deploy", `{"name": "web", "image": "web:1", "port": 80, "owner": "ci", "wait": true}`)
	e.contains(c.call(http.StatusConflict, "/v1/deploy", `{"name": "web", "image": "web:2", "port": 80}`), "it has another owner, ci")
	c.call(http.StatusUnprocessableEntity, "/v1/deploy", `{"name": "web", "image": "web:2", "port": 80, "owner": "ci", "ttl": "1h", "namespace": "$NS-state"}`)
	if app := asJSON[catalog.Detail](e, 0, "status", "web"); app.Phase != "Synced" || app.Owner != "ci" || !app.Expires.IsZero() {
		t.Errorf("after two refusals it is %+v", app.App)
	}
}

func TestATeardownLeavesAnAppThatTookTheNameWhileItAsked(t *testing.T) {
	e := setUp(t)
	e.place(files{"m.yaml": configMap("a", "")})
	e.ok("deploy", "web", "-f", "config/m.yaml", "--owner=a")
	for _, successor := range []string{"a", "b"} {
		cmd, asking := e.command("teardown", "--owner=a"), &process{}
		terminal, err := pty.Start(cmd)
		e.check(err)
		t.Cleanup(func() { _ = terminal.Close() })
		go func() { _, _ = io.Copy(asking, terminal) }()
		e.logs(asking, "[y/N]")

		e.ok("teardown", "web", "--yes")
		e.ok("deploy", "web", "-f", "config/m.yaml", "--owner="+successor)
		_, err = terminal.WriteString("y\n")
		e.check(err)
		if cmd.Wait() == nil {
			t.Error("the teardown succeeded")
		}
		e.exist("ConfigMap/a")
		e.logs(asking, "web has changed since it was shown")
	}
}
