package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
)

const appLabel = `.metadata.labels.trimtab\.dev/app`

func TestD1AMovedObjectKeepsItsUID(t *testing.T) {
	e := setUp(t)
	moved := configMap("moved", "1")
	e.apply(files{"trimtab.yaml": folders, "x/a.yaml": configMap("x", ""), "x/m.yaml": moved, "y/a.yaml": configMap("y", "")})
	uid := e.uid("ConfigMap/moved")
	in := func(app string) {
		t.Helper()
		e.stillIs("ConfigMap/moved", uid)
		e.is("ConfigMap/moved", appLabel, app)
	}

	e.contains(e.apply(files{"x/m.yaml": remove, "y/m.yaml": moved}, "--app=x"), "waits for the App y")
	in("x")
	e.apply(nil, "--app=y")
	in("y")
	e.apply(files{"y/m.yaml": remove, "x/m.yaml": moved}, "--app=x")
	e.apply(nil, "--app=y")
	in("x")

	e.contains(e.applyFails(files{"x/m.yaml": remove, "y/m.yaml": moved, "y/bad.yaml": "{"}), "may have moved to the App y")
	in("x")
	e.apply(files{"y/bad.yaml": remove})
	in("y")
	e.contains(e.state("x"), "Synced Healthy", "0 held")

	e.check(os.Rename(filepath.Join(e.dir, "y"), filepath.Join(e.dir, "z")))
	e.apply(nil)
	in("z")
	e.contains(e.state("y"), "<absent>")
}

func TestD2ANewAPIVersionIsTheSameObject(t *testing.T) {
	e := setUp(t)
	hpa := func(version string) string {
		return object("autoscaling/"+version, "HorizontalPodAutoscaler", "web", "spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
	}
	role := func(more string) string { return object("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS"+more, "") }
	// The server keeps one Event under two groups.
	about := "{namespace: $NS, kind: Pod, name: p}"
	e.apply(files{"old.yaml": docs(hpa("v1"), role(", namespace: ignored"), object("v1", "Event", "e", "involvedObject: "+about))})
	changes := e.countRequests()
	e.apply(files{"old.yaml": remove, "new.yaml": docs(hpa("v2"), role(""), object("events.k8s.io/v1", "Event", "e", "regarding: "+about))})
	e.none("deletes", changes.matching(func(q sandbox.Request) bool { return q.Verb == "delete" && q.Object.Namespace != e.stateNamespace }))
	if entries := e.record("src").Entries; len(entries) != 3 {
		t.Errorf("the inventory is %v", entries)
	}
}

func TestD3AnEmptyOrMissingSourceDeletesNothing(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": configMap("a", "")})
	e.contains(e.exits(1, "apply", "src", "--name=src", "--path=typo"), "typo is not in the source", "teardown")
	e.contains(e.applyFails(files{"a.yaml": "# nothing"}), "holds no objects", "trimtab approve src/src")
	e.check(os.Symlink("nowhere", filepath.Join(e.dir, "unreadable")))
	e.contains(e.applyFails(nil), "unreadable", "does not exist")
	e.contains(e.applyFails(files{".": remove}), "does not exist")
	e.exist("ConfigMap/a")

	e.applyFails(files{"README.md": ""})
	e.ok("approve", "src")
	e.apply(nil)
	e.absent("ConfigMap/a")
}

func TestD3ADeletedBranchOrALostConfigFileDeletesNothing(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	r.push(files{"trimtab.yaml": app("web", ""), "web/a.yaml": configMap("a", "")})
	r.Git("push", "origin", "HEAD:refs/heads/live")
	daemon := e.run(r.URL, "--ref=live")
	e.reaches("web", "Synced")
	r.Git("push", "origin", ":live")
	e.logs(daemon, "no such branch")
	e.contains(e.ok("status", "web"), `"live": no such branch`, "teardown")

	r.push(files{"trimtab.yaml": remove})
	r.Git("push", "origin", "HEAD:refs/heads/live")
	e.logs(daemon, "trimtab.yaml is gone")
	r.push(files{"trimtab.yaml": object("trimtab.dev/v1alpha1", "App", "web", "spec: {path: wbe}")})
	r.Git("push", "origin", "HEAD:refs/heads/live")
	e.reaches("web", "Failed", "wbe is not in the source")
	e.is("ConfigMap/a", appLabel, "web")
}

func TestD6AnApplyThatFailsHalfWayLeavesNoOrphan(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": stay})
	e.webhook("ValidatingWebhookConfiguration", "services", func(r *admissionRequest) verdict {
		if *r.DryRun {
			return verdict{}
		}
		return verdict{deny: "only for real"}
	})
	e.contains(e.applyFails(files{"b.yaml": docs(configMap("beside", ""), service("s", "[{port: 80}]"))}), "only for real")
	e.exist("ConfigMap/beside")
	e.apply(files{"b.yaml": remove})
	e.absent("ConfigMap/beside")
	if entries := e.record("src").Entries; len(entries) != 1 {
		t.Errorf("the inventory is %v", entries)
	}
}

func TestD7AKindThatIsGoneIsPrunedAndOneThatIsAwayStaysListed(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{NoControllers: true}))
	e.create(crd(plainV1))
	e.becomes(widgetCRD, `.status.conditions[?(@.type=="Established")].status`, "True")
	e.apply(files{"a.yaml": stay, "w.yaml": widget("w", "{}"), "n.yaml": namespace("$NS-x")})

	const api = "APIService.apiregistration.k8s.io/v1.$NS.example.com"
	e.patch(api, "somebody", `{"metadata": {"labels": null}, "spec": {"service": {"namespace": "$NS", "name": "none"}, "insecureSkipTLSVerify": true}}`)
	e.eventually("discovery is broken", func() bool {
		_, failed, _ := e.client.Kinds(e.Context(), time.Now())
		return len(failed) > 0
	})
	e.contains(e.applyFails(files{"b.yaml": configMap("b", "")}), "$NS.example.com/v1 does not answer")
	e.exist("ConfigMap/b")
	e.contains(e.apply(files{"w.yaml": remove, "n.yaml": remove}), "Widget/$NS/w held: it cannot be checked", "Namespace/$NS-x held: a safety check could not be completed")

	e.kubectl("", "delete", "apiservice/v1.$NS.example.com")
	e.kubectl("", "delete", "crd/widgets.$NS.example.com")
	e.eventually("the entry is forgotten", func() bool {
		e.apply(nil)
		return !strings.Contains(fmt.Sprint(e.record("src").Entries), "Widget")
	})
}

func TestD8TheFirstToDeclareAnObjectKeepsIt(t *testing.T) {
	e := setUp(t)
	r, _ := e.serving(files{"trimtab.yaml": folders, "second/a.yaml": stay, "z-first/a.yaml": docs(configMap("both", "first"), configMap("z", ""))})
	e.reaches("z-first", "Synced")
	writes := e.countRequests()
	r.push(files{"second/b.yaml": configMap("both", "second")})
	e.reaches("second", "Failed", "second/b.yaml:1", "the App z-first declares it too")

	e.contains(e.applyFails(files{"a.yaml": configMap("both", "third")}, "--origin=$NS-other", "--adopt"), "App src/z-first of the origin $NS;")
	e.contains(e.applyFails(nil, "--name=another", "--adopt"), "belongs to the App src/z-first;")
	e.none("writes to the contested object", writes.to("patch", "both"))

	// Once the first lets go, the second has it with no further commit to it.
	uid := e.uid("ConfigMap/both")
	r.push(files{"z-first/a.yaml": configMap("z", "")})
	e.becomes("ConfigMap/both", ".data.k", "second")
	e.stillIs("ConfigMap/both", uid)

	r.push(files{"m/a.yaml": configMap("new", "m"), "n/a.yaml": configMap("new", "n")})
	e.reaches("n", "Failed", "the App m declares it too")
	e.becomes("ConfigMap/new", ".data.k", "m")
}

func TestD9AnOldConfigMapStaysWhileAnOldPodNeedsIt(t *testing.T) {
	e := setUp(t)
	version := func(value, state string) files {
		return files{
			"kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: config, literals: [k=" + value + "]}]",
			"web.yaml":           workload{name: "web", state: state, container: "envFrom: [{configMapRef: {name: config}}]"}.deployment(),
		}
	}
	r, _ := e.serving(version("1", ""))
	e.reaches("src", "Synced Healthy")
	old := "ConfigMap/" + e.field("Deployment.apps/web", ".spec.template.spec.containers[0].envFrom[0].configMapRef.name")
	r.push(version("2", "image-pull"))
	e.reaches("src", "Degraded", "1 held")
	e.contains(e.ok("status", "src"), "still uses it")
	e.exist(old)
	e.steer("app=web", "ready")
	e.vanishes(old)
	e.reaches("src", "Synced Healthy", "0 held")
}

func configMaps(prefix string, n int) string {
	var all []string
	for i := range n {
		all = append(all, configMap(fmt.Sprint(prefix, i), ""))
	}
	return docs(all...)
}

func TestPrunePoliciesAlsoGovernARemovedApp(t *testing.T) {
	e := setUp(t)
	content := files{"trimtab.yaml": docs(app("all", "prune: all"), app("none", "prune: none"), app("safe", ""), app("rest", "")), "rest/a.yaml": stay}
	for _, name := range []string{"all", "none", "safe"} {
		content[name+"/first.yaml"], content[name+"/last.yaml"] = claim(name+"-first", ""), claim(name+"-last", "")
	}
	e.apply(content)
	e.apply(files{"all/first.yaml": remove, "none/first.yaml": remove, "safe/first.yaml": remove})
	e.apply(files{"trimtab.yaml": app("rest", "")})
	for _, which := range []string{"-first", "-last"} {
		e.vanishes("PersistentVolumeClaim/all" + which)
		e.exist("PersistentVolumeClaim/none"+which, "PersistentVolumeClaim/safe"+which)
		e.is("PersistentVolumeClaim/none"+which, appLabel, "")
	}
	e.contains(e.state("safe"), "Deleting", "2 held")
	e.contains(e.exits(1, "teardown", "safe", "--yes"), "add --delete-data")
	e.ok("teardown", "safe", "--yes", "--delete-data")
	e.absent("PersistentVolumeClaim/safe-last")
}

func TestKeepMarkersAlwaysWin(t *testing.T) {
	e := setUp(t)
	var manifests, names []string
	for i, mark := range []string{
		"annotations: {trimtab.dev/prune: keep}", "annotations: {cli-utils.sigs.k8s.io/on-remove: keep}",
		"annotations: {client.lifecycle.config.k8s.io/deletion: detach}", "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}",
		"labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", "annotations: {argocd.argoproj.io/sync-options: 'Validate=false, Prune=false'}",
		"annotations: {argocd.argoproj.io/sync-options: Delete=false}", "annotations: {helm.sh/resource-policy: keep}",
		"annotations: {kapp.k14s.io/delete-strategy: orphan}",
	} {
		manifests, names = append(manifests, configMap(fmt.Sprintf("c%d, %s", i, mark), "")), append(names, fmt.Sprint("ConfigMap/c", i))
	}
	all := files{"trimtab.yaml": app("web", "prune: all"), "web/a.yaml": stay, "web/kept.yaml": docs(append(manifests, configMap("by-hand", ""))...)}
	e.apply(all)
	// A marker that is added by hand is not drift.
	e.kubectl("", "annotate", "configmap/by-hand", "trimtab.dev/prune=keep")
	names = append(names, "ConfigMap/by-hand")
	e.apply(nil)
	e.apply(files{"web/kept.yaml": remove})
	e.exist(names...)
	e.apply(all)
	e.ok("teardown", "web", "--yes", "--delete-data")
	e.exist(names...)
	e.absent("ConfigMap/stay")
}

func TestPruningGoesInReverseAndWaitsForFinalizers(t *testing.T) {
	e := setUp(t)
	r, _ := e.serving(files{"a.yaml": docs(stay, crd(plainV1)), "b.yaml": docs(workload{name: "operator"}.deployment(), widget("w, finalizers: [example.com/clean-up]", "{}"))})
	e.reaches("src", "Synced Healthy")
	r.push(files{"b.yaml": remove})
	e.reaches("src", "waiting for Widget/$NS/w to go", "example.com/clean-up")
	e.exist("Deployment.apps/operator")
	e.patch(widgetKind+"/w", "operator", `{"metadata": {"finalizers": null}}`)
	e.vanishes("Deployment.apps/operator")
}

func TestF3AMisspeltKindFailsWithFileAndLineAndPrunesNothing(t *testing.T) {
	e := setUp(t)
	e.contains(e.apply(files{"values.yaml": "replicas: 2", "a.yaml": docs(stay, configMap("a", ""))}), "values.yaml:1: skipped")
	for from, to := range (files{"kind:": "knid:", "ConfigMap": "ConfigMapp"}) {
		e.contains(e.applyFails(files{"a.yaml": docs(stay, strings.Replace(configMap("a", ""), from, to, 1))}), "a.yaml:6:")
		e.exist("ConfigMap/a")
	}
}

func TestF1F2F4F5FilesAndHistoryAsPeopleLeaveThem(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	utf16 := "\xff\xfe" + strings.Join(strings.Split(configMap("wide", "1"), ""), "\x00") + "\x00"
	gittest.WriteFiles(t, r.Work, files{"shared/l.txt": configMap("linked", "1")})
	e.check(os.Symlink("shared/l.txt", filepath.Join(r.Work, "link.yaml")))
	r.push(files{"wide.yaml": utf16, "a b@é.YML": "\ufeff" + strings.ReplaceAll(configMap("a", "é")+"--- # next\n# nothing\n---  \n"+object("v1", "ConfigMap", "b", "data:\n  k: |\n    x\n    ---"), "\n", "\r\n")})
	e.run(r.URL)
	e.reaches("src", "Synced")
	e.is("ConfigMap/a", ".data.k", "é")
	e.is("ConfigMap/b", ".data.k", "x\n---\n")
	e.exist("ConfigMap/wide", "ConfigMap/linked")

	gittest.WriteFiles(t, r.Work, files{"shared/l.txt": configMap("linked", "amended")})
	r.Git("commit", "--all", "--amend", "--no-edit")
	r.Git("push", "--force", "origin", "HEAD:main")
	e.becomes("ConfigMap/linked", ".data.k", "amended")

	e.reaches("src", r.push(files{"wide.yaml": "version https://git-lfs.github.com/spec/v1\n"}), "Failed", "wide.yaml", "LFS")
	e.reaches("src", r.push(files{"shared": remove}), "Failed", "link.yaml")
	e.exist("ConfigMap/wide", "ConfigMap/linked")
}

func TestF6AHalfSavedDirectoryDeletesNothing(t *testing.T) {
	e := setUp(t)
	whole := func(value string) string { return docs(configMap("a", value), configMap("b", value)) }
	e.write(files{"a.yaml": whole("1"), "c.yaml": configMap("c", "1")})
	e.run("src")
	e.reaches("src", "Synced")
	deletes := e.countRequests()

	// Git's lock keeps the snapshot unsettled however slow this machine is.
	// Applying goes on meanwhile, which shows that each state has been seen.
	e.write(files{".git/index.lock": ""})
	e.check(os.Rename(filepath.Join(e.dir, "a.yaml"), filepath.Join(e.dir, "a.yaml~")))
	e.write(files{"c.yaml": configMap("c", "2")})
	e.becomes("ConfigMap/c", ".data.k", "2")
	e.write(files{"a.yaml": configMap("a", "2")})
	e.becomes("ConfigMap/a", ".data.k", "2")
	e.reaches("src", "deletions wait until the source is at rest")
	e.idle()
	e.write(files{"a.yaml": whole("2"), ".git": remove})
	e.becomes("ConfigMap/b", ".data.k", "2")
	e.none("deletes", append(deletes.to("delete", "a"), deletes.to("delete", "b")...))

	// With no lock, a removal is first seen and only later acted on.
	daemonSaw := e.countRequests()
	e.write(files{"c.yaml": remove})
	e.vanishes("ConfigMap/c")
	if writes := daemonSaw.matching(func(q sandbox.Request) bool { return q.Writes() && !isRenewal(q) }); writes[0].Verb == "delete" {
		t.Errorf("the deletion did not wait: %s", writes)
	}
}

func TestDiscoveryThatLacksTheCoreGroupForgetsNothing(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "stay/a.yaml": stay, "old/a.yaml": configMap("old", "")})
	p := e.throughProxy()
	p.failing(func(r *proxied) failure {
		if r.URL.Path == "/api" {
			return bareNotFound
		}
		return noFailure
	})
	e.contains(e.applyFails(files{"old": remove}), "the answer is incomplete")
	p.failing(nil)
	e.contains(e.apply(nil), "ConfigMap/$NS/old pruned")
}
