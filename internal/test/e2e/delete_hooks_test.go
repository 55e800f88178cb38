package e2e

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// withOther declares an App in the folder web, or with "" none, beside one that stays.
func withOther(name, spec string) files {
	declared := app("other", "")
	if name != "" {
		declared = docs(declared, appAt(name, "web", spec))
	}
	return files{"trimtab.yaml": declared, "other/a.yaml": stay}
}

func TestDeleteHooksRunAroundTheRemovalAndOutlastARestart(t *testing.T) {
	e := setUp(t)
	slow := func(name, phase string) string {
		return workload{name: annotated(name+", namespace: $NS-own", "argocd.argoproj.io/hook: "+phase), state: "ready"}.job()
	}
	content := docs(namespace("$NS-own"), configMap("a", ""), slow("backup", "PreDelete"), slow("goodbye", "PostDelete"))
	r, daemon := e.serving(merged(withOther("web", ""), files{"web/a.yaml": content}))
	e.reaches("web", "Synced Healthy")

	requests := e.countRequests()
	r.push(withOther("shop", ""))
	e.reaches("shop", "Synced Healthy")
	e.eventually("the old name is gone", func() bool { return e.record("web") == nil })
	e.none("a rename ran a delete hook", requests.to("patch", "backup"))

	r.push(merged(withOther("", ""), files{"web/a.yaml": remove}))
	e.reaches("shop", "Deleting", "waiting for Job/$NS-own/backup")
	daemon.Kill()
	e.run(r.URL)
	e.exist("ConfigMap/a")
	finish := func(job string) {
		e.eventually(job+" has a pod", func() bool {
			return e.kubectl("", "get", "pods", "-n", "$NS-own", "-l", "app="+job, "-o", "name") != ""
		})
		e.kubectl("", "annotate", "pods", "-n", "$NS-own", "-l", "app="+job, "--overwrite", sandbox.StateAnnotation+"=succeeded")
	}
	finish("backup")
	e.reaches("shop", "Deleting", "waiting for Job/$NS-own/goodbye")
	e.absent("ConfigMap/a")
	finish("goodbye")
	e.vanishes("Namespace/$NS-own")
	e.eventually("the App is gone", func() bool { return e.record("shop") == nil })
	if runs := len(requests.to("patch", "backup")) + len(requests.to("patch", "goodbye")); runs != 2 {
		t.Errorf("the two hooks ran %d times", runs)
	}
}

func TestADeleteHookWaitsWhileAnythingOfItsAppIsHeld(t *testing.T) {
	e := setUp(t)
	content := files{"web/a.yaml": docs(configMap("a", ""), claim("data", ""), hookJob("wipe", "helm.sh/hook: pre-delete"))}
	e.apply(merged(withOther("web", ""), content), "--wait")
	requests := e.countRequests()
	e.write(withOther("", ""))
	const reason = "the App's delete hook, Job wipe, needs it, and waits for the deletion of PersistentVolumeClaim/$NS/data"
	e.contains(e.exits(1, "diff", "src"), reason)
	e.contains(e.apply(nil), reason)
	e.apply(withOther("web", ""))
	e.apply(withOther("", ""))
	e.none("it was not left as it was", requests.writes())

	e.ok("approve", "web")
	e.contains(e.exits(1, "diff", "src"), "its delete hooks would run")
	e.apply(nil, "--wait")
	e.wrote(requests, "wipe")
	e.absent("ConfigMap/a", "PersistentVolumeClaim/data", "Job.batch/wipe")
}

func TestAFailedDeleteHookHoldsTheRemovalUntilItIsTriedAgainOrPassedOver(t *testing.T) {
	e := setUp(t)
	failing := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "failed"}.job()
	e.apply(files{"a.yaml": docs(configMap("a", ""), failing, hookJob("goodbye", "helm.sh/hook: post-delete"))})
	requests := e.countRequests()
	for range 2 {
		e.contains(e.exits(1, "teardown", "src", "--yes", "--delete-data"), "delete hooks have failed", "Job/$NS/backup")
		e.exist("ConfigMap/a")
	}
	e.wrote(requests, "backup backup")
	e.ok("approve", "src")
	e.ok("teardown", "src", "--yes")
	e.wrote(requests, "backup backup goodbye")
	e.absent("ConfigMap/a", "Job.batch/backup", "Job.batch/goodbye")
}

func TestNoDeleteHookRunsForAnAppThatHandsObjectsOn(t *testing.T) {
	e := setUp(t)
	e.apply(merged(withOther("web", ""), files{"web/a.yaml": docs(configMap("a", ""), configMap("b", ""), hookJob("wipe", "helm.sh/hook: pre-delete"))}))
	requests := e.countRequests()
	e.contains(e.apply(merged(withOther("", ""), files{"other/b.yaml": configMap("b", "")})), "delete hook, Job wipe, would not be run")
	e.ok("approve", "web")
	e.apply(nil)
	e.absent("ConfigMap/a")
	e.none("the hook ran", requests.to("patch", "wipe"))
}

func TestSyncFailHooksRunOnceForAFailureAndBeforeItsRollback(t *testing.T) {
	e := setUp(t)
	version := func(value, state string) files {
		migrate := workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), state: state}.job()
		return files{"web/a.yaml": docs(configMap("a", value), migrate, hookJob("alert", "argocd.argoproj.io/hook: SyncFail"))}
	}
	e.apply(merged(withOther("web", ""), version("1", "")), "--wait")
	requests := e.countRequests()
	e.applyFails(version("2", "failed"))
	e.is("Job.batch/alert", ".status.succeeded", "1")
	e.applyFails(nil)
	e.wrote(requests, "migrate alert")

	requests = e.countRequests()
	testenv.Contains(t, e.applyFails(merged(version("1", ""), files{"web/b.yaml": service("bad", "[{port: 0}]")})), "Service")
	e.wrote(requests, "alert")

	requests = e.countRequests()
	e.write(merged(withOther("web", "rollout: {autoRollback: true}"), version("3", "failed"), files{"web/b.yaml": remove}))
	e.run("src")
	e.reaches("web", "Synced Healthy", "rolled back")
	e.wrote(requests, "migrate alert migrate")
	e.exist("Job.batch/alert")
}

func TestATeardownMakesATenantsDeleteHooksWithItsRights(t *testing.T) {
	e := setUp(t)
	e.create(namespace("$NS-b"))
	e.grant("$NS", "cluster-admin", "--serviceaccount=$NS:deployer")
	e.configure("sources: [{name: src, serviceAccount: $NS/deployer, directory: {path: ../src}}]")
	e.write(files{"a.yaml": docs(stay, configMap(annotated("planted, namespace: $NS-b", "helm.sh/hook: pre-delete"), ""))})
	e.ok("apply", "src")
	e.config = ""
	requests := e.countRequests()
	e.contains(e.exits(1, "teardown", "src", "--yes"), `"system:serviceaccount:$NS:deployer" cannot`)
	e.none("it was made", requests.to("patch", "planted"))
}

func TestOneApprovalTakesAHeldRemovalThroughItsDeleteHooks(t *testing.T) {
	e := setUp(t)
	hooks := docs(hookJob("backup", "helm.sh/hook: pre-delete"), hookJob("goodbye", "helm.sh/hook: post-delete"))
	e.apply(files{"trimtab.yaml": app("web", ""), "web/a.yaml": docs(configMap("a", ""), configMap("b", ""), hooks)})
	e.contains(e.apply(withOther("", "")), "none of the source's objects is left in it")
	requests := e.countRequests()
	e.ok("approve", "web")
	e.apply(nil, "--wait")
	e.wrote(requests, "backup goodbye")
	if record := e.record("web"); record != nil {
		t.Errorf("the App is left as %+v", record.Status)
	}
}

func TestNoDeleteHookRunsForAnAppWhoseObjectsAreAllKept(t *testing.T) {
	e := setUp(t)
	kept := configMap(annotated("a", "trimtab.dev/prune: keep"), "")
	e.apply(merged(withOther("web", ""), files{"web/a.yaml": docs(kept, hookJob("setup", "helm.sh/hook: pre-install"), hookJob("wipe", "helm.sh/hook: pre-delete"))}))
	requests := e.countRequests()
	e.apply(withOther("", ""), "--wait")
	e.absent("Job.batch/setup")
	e.none("the hook ran", requests.to("patch", "wipe"))
}

func TestTheRenameOfAFailedAppRunsNoSyncFailHook(t *testing.T) {
	for _, policy := range []string{"BeforeHookCreation", "HookSucceeded"} {
		t.Run(policy, func(t *testing.T) {
			e := setUp(t)
			smoke := workload{name: annotated("smoke", "argocd.argoproj.io/hook: PostSync"), state: "failed"}.job()
			alert := hookJob("alert", "argocd.argoproj.io/hook: SyncFail", "argocd.argoproj.io/hook-delete-policy: "+policy)
			e.applyFails(merged(withOther("web", ""), files{"web/a.yaml": docs(configMap("a", ""), smoke, alert)}))
			uid := e.field("Job.batch/alert", ".metadata.uid")
			said := e.applyFails(withOther("shop", ""), "--timeout=40s")
			testenv.Lacks(t, said, "gave up", "alert created")
			e.is("Job.batch/alert", ".metadata.uid", uid)
		})
	}
}

func TestAppsMayHaveDeleteHooksOfOneName(t *testing.T) {
	e := setUp(t)
	content := withOther("", "")
	for _, name := range []string{"a", "b"} {
		content["trimtab.yaml"] = docs(content["trimtab.yaml"], app(name, ""))
		content[name+"/a.yaml"] = docs(configMap(name, ""), hookJob("goodbye", "helm.sh/hook: pre-delete"))
	}
	r, _ := e.serving(content)
	e.reaches("a", "Synced")
	e.reaches("b", "Synced")
	r.push(withOther("", ""))
	e.eventually("both are gone", func() bool { return e.record("a") == nil && e.record("b") == nil })
	e.absent("ConfigMap/a", "ConfigMap/b", "Job.batch/goodbye")
}

func TestAHookThatCannotStartShowsWhyAndFailsAtTheTimeout(t *testing.T) {
	e := setUp(t)
	stuck := func(name, phase string) string {
		return workload{name: annotated(name, "helm.sh/hook: "+phase), state: "image-pull"}.job()
	}
	version := func(value string) files {
		return files{"web/a.yaml": docs(configMap("a", value), stuck("migrate", "pre-upgrade"), stuck("goodbye", "pre-delete"))}
	}
	r, _ := e.serving(merged(withOther("web", "rollout: {autoRollback: true, timeout: 3s}"), version("1")))
	e.reaches("web", "Synced Healthy")
	r.push(version("2"))
	e.reaches("web", "Synced Healthy", "rolled back", "ImagePullBackOff")

	r.push(withOther("", ""))
	e.reaches("web", "Deleting", "give up by deleting it", "Job/$NS/goodbye", "ImagePullBackOff")
	e.kubectl("", "delete", "job/goodbye")
	e.holds("web", inventory.HoldDeleteHook, "a", "migrate")
}
