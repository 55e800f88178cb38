package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

var nodePorts atomic.Int32

// freeNodePort is from the start of the range, which the server allocates last.
func freeNodePort() string { return fmt.Sprint(30000 + nodePorts.Add(1)) }

func exposed(name, nodePort string) string {
	return object("v1", "Service", name, "spec: {type: NodePort, ports: [{port: 80, nodePort: "+nodePort+"}]}")
}

const firstNodePort = ".spec.ports[0].nodePort"

func TestARenamedServiceTakesThePortAndAddressOfTheOldOne(t *testing.T) {
	e := setUp(t)
	port := freeNodePort()
	e.apply(files{"a.yaml": docs(stay, exposed("old", port))})
	uid := e.uid("Service/old")
	for _, bad := range []string{
		docs(exposed("new", port), object("v1", "ConfigMap", "bad", "data: {'a b': c}")),
		strings.Replace(exposed("new", port), "type:", "sessionAffinity: Wrong, type:", 1),
	} {
		e.applyFails(files{"a.yaml": docs(stay, bad)})
		e.stillIs("Service/old", uid)
		e.reaches("src", "0 held")
	}

	e.write(files{"a.yaml": docs(stay, exposed("new", port))})
	e.contains(e.exits(1, "diff", "src"), "Service/$NS/new would be created", "Service/$NS/old would be pruned")
	testenv.Lacks(t, e.apply(nil), "error")
	e.is("Service/new", firstNodePort, port)
	e.absent("Service/old")

	address := e.field("Service/new", ".spec.clusterIP")
	e.apply(files{"a.yaml": docs(stay, object("v1", "Service", "third", "spec: {clusterIP: "+address+", ports: [{port: 80}]}"))})
	e.is("Service/third", ".spec.clusterIP", address)
	e.absent("Service/new")
}

func TestAPortIsTakenOnlyFromAServiceThatGivesItUp(t *testing.T) {
	e := setUp(t)
	first, second, third, foreign := freeNodePort(), freeNodePort(), freeNodePort(), freeNodePort()
	e.create(exposed("foreign", foreign))
	forced := annotated("a", force)
	e.apply(files{"a.yaml": exposed(forced, first), "kept.yaml": exposed(annotated("kept", "trimtab.dev/prune: keep"), second)})
	uid := e.uid("Service/a")
	e.contains(e.applyFails(files{"a.yaml": exposed(forced, foreign)}), "already allocated")
	e.contains(e.applyFails(files{"a.yaml": exposed(forced, second), "kept.yaml": remove}), "already allocated")
	e.exist("Service/kept")

	e.apply(files{"a.yaml": docs(exposed(forced, third), exposed("b", first))})
	e.stillIs("Service/a", uid)
	e.is("Service/b", firstNodePort, first)

	e.apply(files{"a.yaml": docs(exposed(forced, first), exposed("b", third))})
	e.is("Service/a", firstNodePort, first)
	e.is("Service/b", firstNodePort, third)
	e.apply(files{"a.yaml": docs(exposed(forced, "null"), exposed("b", first))})
	e.is("Service/b", firstNodePort, first)
	e.is("Service/a", ".spec.ports[0].name", "")
	e.stillIs("Service/a", uid)
	e.ok("diff", "src")
}

func TestADaemonWaitsForTheOldServiceToGoAndHeedsItsHold(t *testing.T) {
	e := setUp(t)
	port := freeNodePort()
	r, _ := e.serving(files{"a.yaml": docs(stay, exposed(annotated("old", argoOptions+"Prune=confirm")+", finalizers: [example.com/a]", port))})
	e.reaches("src", "Synced")
	r.push(files{"a.yaml": docs(stay, exposed("new", port))})
	e.holds("src", inventory.HoldMarked, "old")
	e.ok("approve", "src")
	e.reaches("src", "Applying", "example.com/a")
	e.patch("Service/old", "somebody", `{"metadata": {"finalizers": null}}`)
	e.becomes("Service/new", firstNodePort, port)
	e.reaches("src", "Synced", "0 held")
}

func TestAServiceThatLeavesAnotherAppMakesWay(t *testing.T) {
	t.Run("two Apps swap", func(t *testing.T) {
		e := setUp(t)
		first, second := freeNodePort(), freeNodePort()
		e.apply(files{"trimtab.yaml": folders, "a/a.yaml": docs(configMap("a", ""), exposed("a1", first)), "b/b.yaml": docs(configMap("b", ""), exposed("b1", second))})
		e.write(files{"a/a.yaml": docs(configMap("a", ""), exposed("a2", second)), "b/b.yaml": docs(configMap("b", ""), exposed("b2", first))})
		e.exits(1, "diff", "src")
		e.apply(nil)
		e.is("Service/a2", firstNodePort, second)
		e.is("Service/b2", firstNodePort, first)
	})
	t.Run("the App is renamed too", func(t *testing.T) {
		e := setUp(t)
		port := freeNodePort()
		e.apply(files{"trimtab.yaml": app("old", ""), "old/a.yaml": docs(stay, exposed("old", port))})
		e.apply(files{"trimtab.yaml": app("new", ""), "old/a.yaml": remove, "new/a.yaml": docs(stay, exposed("new", port))})
		e.is("Service/new", firstNodePort, port)
	})
	t.Run("its App waits for the other", func(t *testing.T) {
		e := setUp(t)
		port := freeNodePort()
		e.apply(files{"trimtab.yaml": docs(app("a", ""), app("b", "dependsOn: [a]")), "a/a.yaml": configMap("a", ""), "b/b.yaml": docs(configMap("b", ""), exposed("old", port))})
		e.contains(e.applyFails(files{"a/a.yaml": docs(configMap("a", ""), exposed("new", port)), "b/b.yaml": configMap("b", "")}), "the App b must first delete")
		e.holds("b", inventory.HoldInTheWay, "old")
		e.ok("approve", "b")
		e.apply(nil)
		e.is("Service/new", firstNodePort, port)
	})
}

func TestAnObjectThatAWebhookMayObjectToIsOfferedForApproval(t *testing.T) {
	e := setUp(t)
	const kind = "Ingress.networking.k8s.io/"
	ingress := func(name, host string) string {
		return object("networking.k8s.io/v1", "Ingress", name, "spec: {rules: [{host: "+host+"}]}")
	}
	old := e.ref(kind + "old")
	e.webhook("ValidatingWebhookConfiguration", "ingresses", func(r *admissionRequest) verdict {
		rival, _ := e.client.Get(e.Context(), old)
		switch {
		case strings.Contains(string(r.Object.Raw), "banned.test"):
			return verdict{deny: "that host is banned"}
		case rival != nil && r.Name != "old":
			return verdict{deny: "that host is in use"}
		}
		return verdict{}
	})
	e.apply(files{"a.yaml": docs(stay, ingress("old", "a.test"))})
	renamed := files{"a.yaml": docs(configMap("stay", "2"), ingress("new", "a.test"))}
	e.contains(e.applyFails(renamed), "that host is in use", "trimtab approve src")
	e.holds("src", inventory.HoldInTheWay, "old")
	e.is("ConfigMap/stay", ".data.k", "")

	testenv.Lacks(t, e.applyFails(files{"a.yaml": docs(stay, ingress("new", "banned.test"))}), "trimtab approve")
	e.reaches("src", "0 held")
	e.applyFails(renamed)
	e.exist(kind + "old")
	e.ok("approve", "src")
	e.apply(nil)
	e.exist(kind + "new")
	e.absent(kind + "old")
	e.reaches("src", "Synced", "0 held")
}

func TestWhatFillsAQuotaIsOfferedForApproval(t *testing.T) {
	e := setUp(t)
	quota := func(name, count string) string {
		return object("v1", "ResourceQuota", name, "spec: {hard: {services: "+count+"}}")
	}
	const ports = "[{port: 80}]"
	r, _ := e.serving(files{"q.yaml": quota("small", "1")})
	// What is created before a quota's first count may be missing from that for minutes.
	e.becomes("ResourceQuota/small", ".status.used.services", "0")
	e.reaches("src", r.push(files{"a.yaml": service("old", ports)}), "Synced")
	e.becomes("ResourceQuota/small", ".status.used.services", "1")
	r.push(files{"a.yaml": service(annotated("new", force), ports)})
	e.holds("src", inventory.HoldInTheWay, "old")
	e.ok("approve", "src")
	e.appears("Service/new")
	e.reaches("src", "Synced", "0 held")

	headless := object("v1", "Service", annotated("new", force), "spec: {clusterIP: None}")
	r.push(files{"a.yaml": headless})
	e.becomes("Service/new", ".spec.clusterIP", "None")

	r.push(files{"q.yaml": quota("large", "2"), "b.yaml": service("more", ports)})
	e.holds("src", inventory.HoldInTheWay, "small")
	e.ok("approve", "src")
	e.appears("Service/more")
}
