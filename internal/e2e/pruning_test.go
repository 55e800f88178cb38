package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/gittest"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/testenv"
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

func TestD4ANamespaceIsHeldWhileItHoldsAnythingElse(t *testing.T) {
	e := setUp(t)
	inside := func(name string) string { return name + ", namespace: $NS-x" }
	e.apply(files{
		"trimtab.yaml": folders, "owner/a.yaml": stay, "guest/a.yaml": configMap("guest", ""), "guest/x.yaml": configMap(inside("theirs"), ""),
		"owner/x.yaml": docs(namespace("$NS-x"), workload{name: inside("web")}.deployment()),
	}, "--wait")
	e.create(claim(inside("by-hand"), ""))
	e.appears("ServiceAccount/$NS-x/default")

	e.write(files{"owner/x.yaml": remove})
	e.contains(e.exits(1, "diff", "src"), "Namespace/$NS-x would be held: it still holds ConfigMap/theirs, PersistentVolumeClaim/by-hand\n")
	e.contains(e.apply(nil), "it still holds ConfigMap/theirs, PersistentVolumeClaim/by-hand\n")
	e.exist("Namespace/$NS-x")
	e.absent("Deployment.apps/$NS-x/web")

	e.kubectl("", "delete", "pvc/by-hand", "--namespace=$NS-x")
	e.contains(e.apply(files{"guest/x.yaml": remove}), "Namespace/$NS-x pruned")
}

func TestAdoptedAndSystemNamespacesOutliveTheirManifests(t *testing.T) {
	e := setUp(t)
	e.create(namespace("$NS-old"))
	e.apply(files{"trimtab.yaml": app("web", "namespace: $NS-auto"), "web/a.yaml": stay, "web/n.yaml": docs(namespace("$NS-old"), namespace("$NS-state"))})
	e.contains(e.apply(files{"web/n.yaml": remove}), "existed before this App had it", "Namespace/$NS-state released: it is a system namespace")
	e.exist("Namespace/$NS-old")
	e.ok("teardown", "web", "--yes", "--delete-data")
	e.absent("Namespace/$NS-old")
	e.exist("Namespace/$NS-state", "Namespace/$NS-auto")
}

func TestD5ACRDIsHeldWhileAHandMadeInstanceExists(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": stay, "crd.yaml": docs(crd(plainV1), widget("ours", "{}"))})
	e.create(widget("by-hand", "{}"))
	e.contains(e.apply(files{"crd.yaml": remove}), "its instances would go with it: Widget/$NS/by-hand\n")
	e.absent(widgetKind + "/ours")
	e.exist(widgetCRD, widgetKind+"/by-hand")
	e.kubectl("", "delete", "widgets.$NS.example.com/by-hand")
	e.apply(nil, "--wait")
	e.absent(widgetCRD)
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
		return !strings.Contains(e.ok("status", "src", "-o", "json"), "Widget")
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

func TestAHeldVolumeIsShownEverywhereAndApprovalReleasesExactlyWhatWasShown(t *testing.T) {
	e := setUp(t)
	r, daemon := e.serving(files{"a.yaml": stay, "one.yaml": docs(claim("one", ""), configMap("beside", "")), "two.yaml": claim("two", "")})
	e.reaches("src", "Synced Healthy")
	r.push(files{"one.yaml": remove})
	r.reports("src", "phase: Synced", "held: - kind: PersistentVolumeClaim name: one", "may destroy its data", "trimtab approve src/src")
	e.absent("ConfigMap/beside")
	e.contains(e.ok("status", "src"), "PersistentVolumeClaim/$NS/one: deleting it may destroy its data", "trimtab approve src/src")
	e.contains(e.exits(1, "diff", r.URL), "PersistentVolumeClaim/$NS/one would be held")
	e.idle()
	held := e.countRequests()
	e.idle()
	e.none("a hold cost", held.counted())

	// An approval of one does not stretch to a second that was never shown.
	e.stop(daemon)
	e.ok("approve", "src")
	r.push(files{"two.yaml": remove})
	e.run(r.URL)
	e.reaches("src", "2 held")
	e.exist("PersistentVolumeClaim/one", "PersistentVolumeClaim/two")

	e.contains(e.ok("approve", "src"), "/one", "/two")
	e.vanishes("PersistentVolumeClaim/one")
	e.vanishes("PersistentVolumeClaim/two")

	// Nor does it outlive its deletions.
	e.reaches("src", r.push(files{"one.yaml": claim("one", ""), "two.yaml": claim("two", "")}), "Synced Healthy")
	e.reaches("src", r.push(files{"one.yaml": remove, "two.yaml": remove}), "2 held")
	e.reaches("src", r.push(files{"one.yaml": claim("one", "")}), "1 held")
	e.exist("PersistentVolumeClaim/one", "PersistentVolumeClaim/two")
}

func TestWhatWouldTakeMoreAlongIsHeld(t *testing.T) {
	e := setUp(t)
	kind := func(group, kind string) string {
		plural := strings.ToLower(kind) + "s"
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+"."+group,
			fmt.Sprintf("spec: {group: %s, scope: Namespaced, names: {plural: %s, kind: %s}, versions: [%s]}", group, plural, kind, plainV1))
	}
	out := e.apply(files{
		"a.yaml": docs(kind("helm.toolkit.fluxcd.io", "HelmRelease"), kind("kustomize.toolkit.fluxcd.io", "Kustomization"), kind("argoproj.io", "Application")),
		"b.yaml": docs(
			workload{name: "db", spec: "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"}.as("StatefulSet"),
			object("v1", "PersistentVolume", "$NS", "spec: {storageClassName: none, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h}}"),
			object("helm.toolkit.fluxcd.io/v1", "HelmRelease", "release", ""), object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "k", ""),
			object("argoproj.io/v1", "Application", "deep, finalizers: [resources-finalizer.argocd.argoproj.io]", ""), object("argoproj.io/v1", "Application", "shallow", ""),
			configMap(annotated("confirm", "argocd.argoproj.io/sync-options: Prune=confirm"), ""), configMap(annotated("typo", "trimtab.dev/prune: kepe"), "")),
	}, "--wait")
	e.contains(out, "HelmRelease release is only applied; another controller", "Application deep is only applied")
	e.becomes("PersistentVolumeClaim/data-db-0", ".metadata.ownerReferences[0].kind", "StatefulSet")
	e.contains(e.apply(files{"b.yaml": remove}),
		"StatefulSet/$NS/db held: it owns PersistentVolumeClaim/$NS/data-db-0", "PersistentVolume/$NS held", "HelmRelease/$NS/release held: Flux",
		"Kustomization/$NS/k held: Flux", "Application/$NS/deep held: Argo CD", "Application/$NS/shallow pruned", "ConfigMap/$NS/confirm held", "ConfigMap/$NS/typo held")
}

func configMaps(prefix string, n int) string {
	var all []string
	for i := range n {
		all = append(all, configMap(fmt.Sprint(prefix, i), ""))
	}
	return docs(all...)
}

func TestLargeRemovalsAreHeld(t *testing.T) {
	set := object("trimtab.dev/v1alpha1", "AppSet", "set", "spec: {paths: [set/*]}")
	start := files{
		"trimtab.yaml": docs(app("big", ""), app("small", ""), set), "small/a.yaml": configMaps("small", 2),
		"big/a.yaml": stay, "big/ten.yaml": configMaps("ten", 10), "big/one.yaml": configMap("one", ""),
		"set/x/a.yaml": configMap("x", ""), "set/y/a.yaml": configMap("y", ""),
	}
	for name, c := range map[string]struct {
		change       files
		object, want string
	}{
		"most of a source":       {files{"big/ten.yaml": configMaps("new", 30), "big/one.yaml": remove}, "one", "11 of the source's 16 objects would go at once"},
		"everything of an App":   {files{"small/a.yaml": configMap("other", "")}, "small0", "none of the App's objects is left"},
		"everything of a set":    {files{"set": remove}, "x", "the AppSet set would lose every App"},
		"everything of a source": {files{"trimtab.yaml": ""}, "stay", "the source declares no App"},
	} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.apply(start)
			e.contains(e.apply(c.change), "ConfigMap/$NS/"+c.object+" held: "+c.want)
			// The hold outlasts the new objects being recorded.
			e.apply(nil)
			e.exist("ConfigMap/" + c.object)
			e.apply(start)
			testenv.Lacks(t, e.ok("list", "-o", "json"), "ConfigMap/"+e.id+"/"+c.object)
		})
	}
	t.Run("ten are not many", func(t *testing.T) {
		e := setUp(t)
		e.apply(start)
		e.apply(files{"big/ten.yaml": remove})
		e.absent("ConfigMap/ten0")
	})
}

func TestDeletionsThatAChangeOfFlagsCausedAreHeld(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": docs(stay, configMap("a", ""))})
	gittest.WriteFiles(t, e.home, files{"other/src/a.yaml": stay})
	e.contains(e.exits(1, "apply", "other/src"), "the source src is "+e.dir, "--name")
	for range 2 {
		e.contains(e.ok("apply", "other/src", "--name=src", "-o", "json"), "when the source changed from")
	}
	e.contains(e.ok("apply", "other/src", "--namespace=$NS-b"), "when the default namespace changed")
	e.exist("ConfigMap/a", "ConfigMap/stay")
	e.ok("approve", "src")
	e.ok("apply", "other/src", "--namespace=$NS-b")
	e.absent("ConfigMap/a", "ConfigMap/stay")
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
