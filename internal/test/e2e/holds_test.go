package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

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

func TestACRDThatGoesWhileANamespaceIsCheckedHoldsNothing(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": stay, "n.yaml": namespace("$NS-old")})
	e.create(crd(plainV1))
	group := e.expand("$NS.example.com")
	isServed := func() bool { return strings.Contains(e.kubectl("", "api-versions"), group) }
	e.eventually("the kind is served", isServed)
	var listed atomic.Bool
	gone := make(chan struct{})
	pause := sync.OnceFunc(func() {
		listed.Store(true)
		select {
		case <-gone:
		case <-e.Context().Done():
		}
	})
	e.throughProxy().observe.Store(new(func(q *proxied) {
		if strings.HasPrefix(q.URL.Path, "/apis/"+group+"/v1/namespaces/") {
			pause()
		}
	}))
	e.write(files{"n.yaml": remove})
	apply := e.start(e.command("apply", "src"))
	e.eventually("the kind is being listed", listed.Load)
	e.kubectl("", "delete", "crd", "widgets."+group)
	e.eventually("the kind is not served", func() bool { return !isServed() })
	close(gone)
	e.logs(apply, "Namespace/$NS-old pruned")
	e.absent(widgetCRD)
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
			object("v1", "PersistentVolume", "$NS", "spec: {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h}}"),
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

func TestNoSettingDeletesAContainerOfWhatIsDeclaredOrMarked(t *testing.T) {
	e := setUp(t)
	inside := func(name string) string { return name + ", namespace: $NS-x" }
	e.apply(files{
		"trimtab.yaml": docs(app("owner", "prune: all"), app("guest", "")), "owner/a.yaml": stay, "owner/x.yaml": docs(namespace("$NS-x"), crd(plainV1)),
		"guest/a.yaml": docs(configMap(inside("theirs"), ""), widget(annotated("w", "trimtab.dev/prune: keep"), "{}")),
	})
	e.create(configMap(inside("by-hand"), ""))
	e.contains(e.apply(files{"owner/x.yaml": remove}), "it still holds ConfigMap/theirs\n", "the source still declares instances of it")

	e.ok("teardown", "guest", "--yes")
	e.contains(e.exits(1, "teardown", "owner", "--yes", "--delete-data"), "its instances would go with it: Widget/$NS/w")
	e.exist(widgetKind + "/w")
	e.vanishes("Namespace/$NS-x")
}

func TestTheHoldForAnUnknownAppPassesWhenItIsMended(t *testing.T) {
	e := setUp(t)
	r, _ := e.serving(files{"trimtab.yaml": folders, "db/a.yaml": stay, "old/a.yaml": configMap("old", "")})
	e.reaches("old", "Synced")
	r.push(files{"db/b.yaml": "kind: [", "old": remove})
	e.reaches("old", "Deleting", "db, which cannot be rendered")
	r.push(files{"db/b.yaml": remove})
	e.vanishes("ConfigMap/old")
}

func TestAnApprovalCountsWhileTheDaemonStillWaitsToHearThatTheHoldIsSaved(t *testing.T) {
	e := setUp(t)
	isHeld := func() bool {
		records, _ := e.store.Records(e.Context(), "src", "web") // a failure lets the answer through
		return len(records) == 1 && len(records[0].Held()) > 0
	}
	approved := make(chan struct{})
	answer := sync.OnceFunc(func() { close(approved) })
	defer answer()
	e.throughProxy().onResponse(func(r *http.Response) error {
		if r.Request.Method != http.MethodGet && strings.Contains(r.Request.URL.Path, "/trimtab.app.web.") && isHeld() {
			<-approved
		}
		return nil
	})
	r, _ := e.serving(files{
		"trimtab.yaml": docs(app("web", ""), app("other", "")),
		"web/a.yaml":   configMap("a", ""),
		"web/b.yaml":   claim("data", ""),
		"other/a.yaml": stay,
	})
	e.reaches("web", "Synced Healthy")
	r.push(files{"web/b.yaml": remove})
	e.eventually("the deletion is held", isHeld)
	e.ok("approve", "web")
	e.awaitRequests("other")
	answer()
	e.vanishes("PersistentVolumeClaim/data")
}
