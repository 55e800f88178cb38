package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// grant gives a service account, or a user, a cluster role in one namespace.
func (e *env) grant(namespace, role, to string) {
	e.Helper()
	e.kubectl("", "create", "rolebinding", role, "--namespace", namespace, "--clusterrole", role, to)
}

func TestATenantCanDoOnlyWhatItsServiceAccountMay(t *testing.T) {
	e := setUp(t)
	e.create(docs(namespace("$NS-b"), object("v1", "Secret", "private, namespace: $NS-b", "stringData: {PW: their-password}"), configMap("loose, namespace: $NS-b", "their-value")))
	e.grant("$NS", "cluster-admin", "--serviceaccount=$NS:deployer")
	e.grant("$NS-b", "cluster-admin", "--serviceaccount=$NS-b:deployer")
	e.configure("sources: [{name: src, serviceAccount: $NS/deployer, adopt: true, directory: {path: ../src}}, {name: b, serviceAccount: $NS-b/deployer, directory: {path: ../src/b}}]")
	theirs := func(name string) string { return configMap(name+", namespace: $NS-b", "mine") }
	e.write(merged(chart("lookup", configMap("found", "{{ (lookup `v1` `Secret` `$NS-b` `private`).data }}")), files{
		"b/trimtab.yaml": app("web", ""), "b/web/a.yaml": configMap("web", "their-value"),
		"trimtab.yaml": docs(app("web", "prune: all"), app("create", ""), app("adopt", ""), app("steal", ""), app("escalate", ""), app("lookup", ""),
			app("vars", "varsFrom: [{kind: Secret, name: private, namespace: $NS-b}]")),
		"web/a.yaml": configMap("web", "mine"), "web/b.yaml": stay, "create/a.yaml": theirs("new"), "adopt/a.yaml": theirs("loose"), "steal/a.yaml": theirs("web"), "vars/a.yaml": configMap("vars", "${PW}"),
		"escalate/a.yaml": object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "$NS", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}"),
	}))
	e.ok("apply", "b")
	e.throughProxy().failing(func(r *proxied) failure {
		isOwn := strings.Contains(r.URL.Path, e.stateNamespace) || r.Method == http.MethodGet && r.URL.Path == "/api/v1/namespaces/kube-system"
		if strings.Contains(r.URL.Path, "/namespaces/") && !isOwn && r.Header.Get("Impersonate-User") == "" {
			t.Errorf("%s %s was sent as trimtab itself", r.Method, r.URL)
		}
		return noFailure
	})
	seen := e.exits(2, "diff", "src") + e.exits(1, "apply", "src")
	for _, name := range []string{"create", "adopt", "steal", "escalate", "lookup", "vars"} {
		e.contains(e.state(name), "Failed", `"system:serviceaccount:$NS:deployer" cannot`)
	}
	testenv.Lacks(t, seen, "their-", "dGhlaXItcGFzc3dvcmQ", "belongs to")
	e.is("ConfigMap/web", ".data.k", "mine")
	e.absent("ConfigMap/$NS-b/new", "ClusterRoleBinding.rbac.authorization.k8s.io/$NS")

	e.kubectl("", "delete", "rolebinding/cluster-admin")
	e.grant("$NS", "view", "--serviceaccount=$NS:deployer")
	e.write(files{"trimtab.yaml": app("web", "prune: all"), "web/a.yaml": remove})
	e.contains(e.exits(1, "apply", "src"), "pruning ConfigMap/$NS/web", "cannot delete")
	e.contains(e.exits(1, "teardown", "src/web", "--yes"), "cannot delete")
	e.exist("ConfigMap/web")

	e.grant("$NS", "cluster-admin", "--serviceaccount=$NS:deployer")
	e.ok("teardown", "src/web", "--yes")
	e.absent("ConfigMap/web")
	e.is("ConfigMap/$NS-b/web", ".data.k", "their-value")
	e.is("ConfigMap/$NS-b/loose", ".data.k", "their-value")
}

func TestRightsToOneNamespaceAreEnough(t *testing.T) {
	e := setUp(t)
	e.stateNamespace = e.id
	e.check(e.sandbox.WriteKubeconfig(e.kubeconfig, e.id))
	e.grant("$NS", "cluster-admin", "--user=$NS")
	r, daemon := e.serving(merged(chart("web", workload{name: "web"}.deployment()), files{"trimtab.yaml": folders, "plain/a.yaml": configMap("a", "one"), "plain/b.yaml": stay}), "--leader-elect")
	r.reports("web", "Synced", "Healthy")
	r.reports("plain", "Synced")
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.becomes("ConfigMap/a", ".data.k", "one")
	r.push(files{"plain/a.yaml": remove, "wide/a.yaml": namespace("$NS-more")})
	e.vanishes("ConfigMap/a")
	r.reports("wide", "Failed", "namespaces is forbidden")
	e.stop(daemon)
	e.ok("teardown", "web", "plain", "wide", "--yes")
	e.absent("Deployment.apps/web")
}
