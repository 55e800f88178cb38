package e2e

import (
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	displacing = "priorityClassName: system-cluster-critical, tolerations: [{operator: Exists}]"
	policyKind = "NetworkPolicy.networking.k8s.io/"
)

var openNetwork = object("networking.k8s.io/v1", "NetworkPolicy", "open", "spec: {podSelector: {}, policyTypes: [Egress], egress: [{}]}")

// confined checks the one policy of a namespace, and what the server makes of the pods of its App web.
func (e *env) confined(home, memory string) {
	e.Helper()
	e.becomes(policyKind+home+"/trimtab.confinement", ".spec.policyTypes[*]", "Ingress Egress")
	e.vanishes(policyKind + home + "/open")
	e.eventually("the one pod has a memory limit and no privilege", func() bool {
		pods := e.kubectl("", "get", "pods", "--namespace="+home, "--selector=app=web",
			"--output=jsonpath={range .items[*]}{.spec.priority} {.spec.containers[0].resources.limits.memory} {.spec.tolerations[*].key} {.spec.tolerations[*].operator};{end}")
		return pods == "0 "+memory+" node.kubernetes.io/not-ready node.kubernetes.io/unreachable Exists Exists;"
	})
}

func TestAPreviewCannotDisplaceOrReachProduction(t *testing.T) {
	e := setUp(t)
	h := e.hub(files{"trimtab.yaml": previewed(""), "web/a.yaml": stay}, "previews: {}")
	e.daemon()
	number, head := h.open(forgetest.Team, files{"web/b.yaml": docs(workload{name: "web", pod: displacing}.deployment(), openNetwork)})
	h.check(head, "(preview)", forge.Success)
	e.confined("$NS-pr-1", "1Gi")
	h.comment(number, "goes without its toleration of every taint, priorityClassName", "NetworkPolicy open is left out")
	const policy = policyKind + "$NS-pr-1/trimtab.confinement"
	e.is(policy, ".spec.egress[*].ports[*].port", "53 53")
	h.configure("", "previews: {egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 443}]}]}")
	e.becomes(policy, ".spec.egress[*].to[*].ipBlock.cidr", "169.254.20.10/32 192.0.2.0/24")
	e.kubectl("", "delete", "networkpolicy", "trimtab.confinement", "--namespace=$NS-pr-1")
	e.appears(policy)
}

func TestAPreviewOnAWarmInstanceIsConfinedToo(t *testing.T) {
	e := setUp(t)
	db := workload{name: "db", container: "resources: {requests: {memory: 2Gi}}"}.deployment()
	admin := object("rbac.authorization.k8s.io/v1", "RoleBinding", "admin",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}\nsubjects: [{kind: ServiceAccount, name: default}]")
	content := workspaces("minIdle: 1, max: 1", docs(db, openNetwork, admin))
	content["trimtab.yaml"], content["web/a.yaml"] = docs(content["trimtab.yaml"], app("web", "previews: {pool: workspace}")), stay
	h := e.hub(content, "previews: {}")
	e.daemon()
	warm := e.pooled("1 ready")[0]
	_, head := h.open(forgetest.Team, files{"web/b.yaml": workload{name: "web", pod: displacing}.deployment()})
	h.check(head, "(preview)", forge.Success)
	e.confined(warm, "2Gi")
	e.is("Deployment.apps/"+warm+"/db", ".metadata.generation", "1")
	e.vanishes("RoleBinding.rbac.authorization.k8s.io/" + warm + "/admin")
}

func TestAPreviewGetsNoSecretOfProductionThroughAPool(t *testing.T) {
	e := setUp(t)
	e.create(opaque("settings", "PASSWORD: hunter2-hunter2"))
	content := workspaces("minIdle: 1, max: 1, varsFrom: [{kind: Secret, name: settings}]", opaque("login", "password: '${PASSWORD}'"))
	content["trimtab.yaml"], content["web/a.yaml"] = docs(content["trimtab.yaml"], app("web", "previews: {pool: workspace}")), stay
	h := e.hub(content, "previews: {}")
	e.daemon()
	warm := e.pooled("1 ready")[0]
	number, head := h.open(forgetest.Team, files{"web/b.yaml": workload{name: "web"}.deployment()})
	h.check(head, "(preview)", forge.Failure)
	h.comment(number, "without the secrets of production")
	e.is("Deployment.apps/"+warm+"/web", ".metadata.name", "<absent>")
}

func TestAPreviewThatRunsWithNoPolicyIsConfinedWithoutTheForgeOrARestart(t *testing.T) {
	e := setUp(t)
	h := e.hub(files{"trimtab.yaml": previewed(""), "web/a.yaml": stay}, "previews: {}")
	daemon := e.daemon()
	number, head := h.open(forgetest.Team, files{"web/b.yaml": workload{name: "web"}.deployment()})
	h.check(head, "(preview)", forge.Success)
	e.stop(daemon)
	e.kubectl("", "delete", "networkpolicies", "--all", "--namespace=$NS-pr-1")
	records, err := e.store.Records(t.Context(), "src.previews", "")
	e.check(err)
	records[0].Entries = slices.DeleteFunc(slices.Clone(records[0].Entries), func(entry inventory.Entry) bool { return entry.Kind == "NetworkPolicy" })
	e.check(e.store.Save(t.Context(), records[0]))

	h.api.Front().Inject(forgetest.Unavailable())
	e.daemon()
	const stopgap = "LimitRange/$NS-pr-1/trimtab.confinement-memory"
	e.becomes(stopgap, ".spec.limits[0].default.memory", "1Gi")
	e.confined("$NS-pr-1", "1Gi")
	e.is("Deployment.apps/$NS-pr-1/web", ".metadata.generation", "1")

	h.api.Front().Inject(nil)
	h.check(h.amend(number, files{"web/a.yaml": configMap("stay", "changed")}), "(preview)", forge.Success)
	e.vanishes(stopgap)
	e.is(policyKind+"$NS-pr-1/trimtab.confinement", `.metadata.labels.trimtab\.dev/app`, "$NS-pr-1")
}
