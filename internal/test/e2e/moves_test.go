package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// appAt declares an App whose folder has another name.
func appAt(name, folder, spec string) string {
	return object("trimtab.dev/v1alpha1", "App", name, "spec: {path: "+folder+", "+spec+"}")
}

func TestARollbackLeavesWhatHasMovedWhereItIs(t *testing.T) {
	e := setUp(t)
	moving := docs(workload{name: "api"}.deployment(), opaque("login", "password: from-git"))
	r, _ := e.serving(files{"trimtab.yaml": folders, "old/a.yaml": configMap("old", "one"), "old/moving.yaml": moving, "web/a.yaml": configMap("web", "one")})
	e.reaches("old", "Synced Healthy")
	e.reaches("web", "Synced Healthy")
	api, login := e.uid("Deployment.apps/api"), e.uid("Secret/login")
	commit := r.push(files{"old/a.yaml": configMap("old", "two"), "old/moving.yaml": remove, "web/moving.yaml": moving, "web/a.yaml": docs(configMap("web", "two"), configMap("added", ""))})
	for _, app := range []string{"web", "old"} {
		e.reaches(app, "Synced Healthy", commit)
	}
	for _, app := range []string{"old", "web"} {
		e.ok("rollback", app)
		e.reaches(app, "Synced Healthy", "0 held: rolled back")
		e.is("ConfigMap/"+app, ".data.k", "one")
	}
	e.vanishes("ConfigMap/added")
	e.stillIs("Deployment.apps/api", api)
	e.stillIs("Secret/login", login)
	e.patch("Deployment.apps/api", "kubectl-edit", `{"spec": {"minReadySeconds": 5}}`)
	e.becomes("Deployment.apps/api", ".spec.minReadySeconds", "")
}

func TestARollbackKeepsWhatCameFromAnAppThatIsGone(t *testing.T) {
	e := setUp(t)
	moving := docs(workload{name: "api"}.deployment(), opaque("login", "password: from-git"))
	e.apply(files{"trimtab.yaml": folders, "old/moving.yaml": moving, "web/a.yaml": configMap("web", "one")}, "--wait")
	e.apply(files{"old": remove, "web/moving.yaml": moving, "web/a.yaml": configMap("web", "two")}, "--wait")
	e.ok("rollback", "web")
	e.apply(nil)
	e.is("ConfigMap/web", ".data.k", "one")
	e.exist("Deployment.apps/api", "Secret/login")
}

func TestASuspensionFollowsItsObjects(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": docs(appAt("one", "web", ""), app("other", "")), "web/a.yaml": configMap("a", "one"), "web/b.yaml": configMap("b", "one"), "other/a.yaml": stay})
	e.ok("suspend", "one", "--reason", "debugging")
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	requests := e.countRequests()
	for _, name := range []string{"two", "three"} {
		e.apply(files{"trimtab.yaml": docs(appAt(name, "web", ""), app("other", ""))})
		e.contains(e.state(name), "Suspended", "debugging")
		e.contains(e.ok("list", name), "Suspended", "debugging")
	}
	e.contains(e.applyFails(files{"web/b.yaml": remove, "other/b.yaml": configMap("b", "two")}), "other is Pending", "debugging")
	e.none("writes to what is suspended", requests.writes())

	e.ok("resume", "three")
	e.applyFails(nil)
	e.is("ConfigMap/a", ".data.k", "one")
	e.is("ConfigMap/b", ".data.k", "one")
	e.ok("resume", "one")
	e.apply(nil)
	e.is("ConfigMap/b", appLabel, "other")
	e.contains(e.state("one"), "<absent>")
}

func TestARollbackAndFinishedRunsFollowARename(t *testing.T) {
	e := setUp(t)
	runs := docs(
		workload{name: annotated("kept", "argocd.argoproj.io/hook: PreSync")}.job(),
		workload{name: annotated("deleted", "argocd.argoproj.io/hook: PostSync", "argocd.argoproj.io/hook-delete-policy: HookSucceeded")}.job(),
		workload{name: annotated("install", "helm.sh/hook: pre-install")}.job(),
	)
	named := func(name string) files { return files{"trimtab.yaml": appAt(name, "web", "")} }
	version := func(v string) files {
		return files{"web/a.yaml": docs(stay, configMap("a", v), configMap("only-"+v, ""))}
	}
	r, daemon := e.serving(merged(named("one"), version("good"), files{"web/runs.yaml": runs}))
	e.reaches("one", "Synced Healthy")
	e.reaches("one", "Synced Healthy", r.push(version("bad")))
	e.ok("rollback", "one")
	e.reaches("one", "Synced Healthy", "rolled back")
	only, requests := e.uid("ConfigMap/only-good"), e.countRequests()

	r.push(named("two"))
	e.reaches("two", "Synced Healthy", "rolled back")
	e.reaches("one", "<absent>")
	e.stop(daemon)
	r.push(named("three"))
	e.run(r.URL)
	e.reaches("three", "Synced Healthy", "rolled back")
	e.reaches("two", "<absent>")
	e.is("ConfigMap/a", ".data.k", "good")
	e.stillIs("ConfigMap/only-good", only)
	e.none("the hook that stayed was run", requests.to("delete", "kept"))
	e.none("the hook that was deleted was run", requests.to("patch", "deleted"))

	e.reaches("three", "Synced Healthy", r.push(version("fixed")))
	e.is("ConfigMap/a", ".data.k", "fixed")
}

func TestARollbackOutlastsAMoveOfItsObjects(t *testing.T) {
	e := setUp(t)
	version := func(v string) files { return files{"web/a.yaml": configMap("a", v), "web/b.yaml": configMap("b", v)} }
	e.apply(merged(version("good"), files{"trimtab.yaml": folders, "other/a.yaml": stay, "other/c.yaml": configMap("c", "")}), "--wait")
	e.apply(version("bad"), "--wait")
	e.ok("rollback", "web")
	e.apply(nil)

	e.apply(files{"web/b.yaml": remove, "other/b.yaml": configMap("b", "bad"), "other/c.yaml": remove, "web/c.yaml": configMap("c", "")})
	e.is("ConfigMap/a", ".data.k", "good")
	e.is("ConfigMap/b", ".data.k", "good")
	e.exist("ConfigMap/c")
	e.holds("other", inventory.HoldRolledBack, "b")
	e.ok("approve", "other")
	testenv.Lacks(t, e.exits(1, "diff", "src"), "would be held")
	e.apply(nil)
	e.is("ConfigMap/b", ".data.k", "bad")
	e.is("ConfigMap/a", ".data.k", "good")

	e.apply(files{"web/a.yaml": configMap("a", "fixed")})
	e.is("ConfigMap/a", ".data.k", "fixed")
	e.is("ConfigMap/c", appLabel, "web")
}

func TestARollbackOutlastsTheRotationOfAVariable(t *testing.T) {
	e := setUp(t)
	e.create(opaque("settings", "TOKEN: first-token"))
	version := func(v string) files {
		return files{"web/a.yaml": docs(configMap("a", v), opaque("token", `token: "${TOKEN}"`))}
	}
	rotate := func(token string) {
		e.patch("Secret/settings", "somebody", fmt.Sprintf(`{"stringData": {"TOKEN": %q}}`, token))
	}
	r, daemon := e.serving(merged(version("good"), files{"trimtab.yaml": docs(app("web", "varsFrom: [{kind: Secret, name: settings}]"), app("other", "")), "other/a.yaml": stay}))
	e.reaches("web", "Synced Healthy")
	e.reaches("web", "Synced Healthy", r.push(version("bad")))
	e.ok("rollback", "web")
	e.reaches("web", "Synced Healthy", "rolled back")
	version1 := e.record("web").Version()
	rotate("second-token")
	e.eventually("the rotation is seen", func() bool { return e.record("web").Version() != version1 })

	e.stop(daemon)
	rotate("third-token")
	r.push(files{"other/b.yaml": configMap("b", "")})
	e.ok("apply", r.URL)
	e.is("ConfigMap/a", ".data.k", "good")
	e.contains(e.exits(1, "rollback", "web", "--to=none"), "stored healthy revisions")

	r.push(version("fixed"))
	e.ok("apply", r.URL)
	e.is("ConfigMap/a", ".data.k", "fixed")
	e.secretHas("token", "token", "third-token")
}

func TestADrainFollowsRenamesAndMoves(t *testing.T) {
	e := setUp(t)
	apps := func(broker, consumer string) files {
		return files{"trimtab.yaml": docs(appAt(broker, "one", pauseOnDrain), appAt(consumer, "consumer", "dependsOn: ["+broker+"]"), app("other", ""))}
	}
	mover := workload{name: "mover"}.deployment()
	r, _ := e.serving(merged(apps("broker", "consumer"), broker("one", "v1", ""),
		files{"consumer/a.yaml": workload{name: "worker"}.deployment(), "consumer/b.yaml": mover, "other/a.yaml": stay}))
	e.reaches("consumer", "Synced Healthy")
	e.kubectl("", "scale", "deployment/worker", "deployment/mover", "--replicas=3")

	r.push(merged(apps("queue", "reader"), broker("one", "v2", "pending")))
	e.becomes("Deployment.apps/one", brokerImage, "v2")
	e.is("Deployment.apps/worker", ".spec.replicas", "0")
	e.is("Deployment.apps/mover", ".spec.replicas", "0")

	r.push(merged(apps("bus", "reader"), files{"consumer/b.yaml": remove, "other/b.yaml": mover}))
	e.becomes("Deployment.apps/mover", ".spec.replicas", "3")
	e.reaches("queue", "<absent>")
	e.is("Deployment.apps/worker", ".spec.replicas", "0")

	e.eventually("the broker is healthy", func() bool {
		e.steer("app=one", "ready")
		return containsAll(e.state("bus"), []string{"Synced Healthy"})
	})
	e.reaches("reader", "Synced Healthy")
	e.becomes("Deployment.apps/worker", ".spec.replicas", "3")
	e.becomes("Deployment.apps/worker", `.metadata.annotations.trimtab\.dev/drained`, "")
	e.reaches("consumer", "<absent>")
}

func TestDrainedObjectsThatMoveReturnToTheirSize(t *testing.T) {
	e := setUp(t)
	mover := workload{name: "mover"}.deployment()
	r, _ := e.serving(merged(broker("one", "v1", ""), files{
		"trimtab.yaml":    docs(app("one", pauseOnDrain), app("consumer", "dependsOn: [one]"), app("other", "")),
		"consumer/a.yaml": configMap("a", ""), "consumer/b.yaml": mover, "other/a.yaml": stay,
	}))
	e.reaches("consumer", "Synced Healthy")
	e.kubectl("", "scale", "deployment/mover", "--replicas=3")
	r.push(broker("one", "v2", "pending"))
	e.reaches("consumer", "Drained")
	r.push(files{"consumer/b.yaml": remove, "other/b.yaml": mover})
	e.becomes("Deployment.apps/mover", appLabel, "other")
	e.becomesReady("one")
	e.becomes("Deployment.apps/mover", ".spec.replicas", "3")
}

func TestARollbackFollowsARenameToAnOldNameEvenBeforeItIsCarriedOut(t *testing.T) {
	e := setUp(t)
	named := func(name string) files { return files{"trimtab.yaml": appAt(name, "web", "")} }
	e.apply(merged(named("one"), files{"web/a.yaml": docs(stay, configMap("a", "good")), "web/data.yaml": claim("data", "")}), "--wait")
	e.apply(merged(named("two"), files{"web/data.yaml": remove}), "--wait")
	e.holds("one", inventory.HoldVolume, "data")
	e.apply(files{"web/a.yaml": docs(stay, configMap("a", "bad"))}, "--wait")
	e.ok("rollback", "two")
	e.apply(named("one"))
	e.contains(e.state("one"), "rolled back")
	e.is("ConfigMap/a", ".data.k", "good")
}

func TestARollbackPrunesWhatTheBadRevisionAddedUnderAnEarlierName(t *testing.T) {
	e := setUp(t)
	at := func(name, v string) files {
		return files{"trimtab.yaml": appAt(name, "web", ""), "web/a.yaml": docs(stay, configMap("a", v), configMap("only-"+v, ""))}
	}
	e.apply(at("earlier", "good"), "--wait")
	e.create(configMap("adopted", ""))
	e.apply(merged(at("earlier", "bad"), files{"web/b.yaml": docs(configMap("adopted", ""), claim("data", ""))}), "--wait")
	e.ok("rollback", "earlier")
	e.apply(at("later", "bad"))
	e.absent("ConfigMap/only-bad")
	e.exist("ConfigMap/only-good", "ConfigMap/adopted", "PersistentVolumeClaim/data")
	e.holds("earlier", inventory.HoldVolume, "data")

	e.apply(at("later", "fixed"), "--wait")
	e.is("PersistentVolumeClaim/data", appLabel, "later")
	e.reaches("earlier", "<absent>")
}

func TestAnEarlierResumptionDoesNotReleaseWhatMovesFromASuspendedApp(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "one/a.yaml": stay, "one/b.yaml": configMap("b", "git"), "two/a.yaml": configMap("two", "")})
	e.ok("suspend", "one")
	e.ok("suspend", "two")
	e.ok("resume", "two")
	e.patch("ConfigMap/b", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.applyFails(files{"one/b.yaml": remove, "two/b.yaml": configMap("b", "git")})
	e.is("ConfigMap/b", ".data.k", "edited")
	e.ok("resume", "two")
	e.apply(nil)
	e.is("ConfigMap/b", ".data.k", "git")
}

func TestARollbackRunsNoFinishedJobAgain(t *testing.T) {
	e := setUp(t)
	version := func(jobs, value string) files {
		return files{"a.yaml": docs(stay, configMap("a", value), workload{name: "migrate-" + jobs}.job(),
			workload{name: "seed", image: "seed:" + jobs, spec: "ttlSecondsAfterFinished: 0"}.job())}
	}
	for _, v := range []string{"1", "2"} {
		e.apply(version(v, v), "--wait")
		e.vanishes("Job.batch/seed")
	}
	requests := e.countRequests()
	e.ok("rollback", "src")
	e.apply(nil, "--wait")
	e.is("ConfigMap/a", ".data.k", "1")
	e.apply(version("2", "fixed"), "--wait")
	for _, name := range []string{"migrate-1", "migrate-2", "seed"} {
		e.none(name+" was run", requests.to("patch", name))
	}
}

func TestADiffMasksWhatAMovingObjectHeldInItsOldApp(t *testing.T) {
	e := setUp(t)
	e.create(opaque("settings", "PASSWORD: hunter2-hunter2"))
	e.apply(files{
		"trimtab.yaml": docs(app("old", "varsFrom: [{kind: Secret, name: settings}]"), app("new", "")),
		"old/a.yaml":   stay, "old/url.yaml": configMap("url", "pg://app:${PASSWORD}@db"), "new/a.yaml": configMap("a", ""),
	})
	e.write(files{"old/url.yaml": remove, "new/url.yaml": configMap("url", "pg://db")})
	out := e.exits(1, "diff", "src")
	e.contains(out, "pg://db", "***")
	testenv.Lacks(t, out, "hunter2")
}

func TestARemovedAppDeletesNothingUntilItsSuccessorIsApplied(t *testing.T) {
	e := setUp(t)
	service := func(name, port string) string {
		return object("v1", "Service", name, "spec: {ports: [{port: "+port+"}]}")
	}
	kept := docs(configMap("a", ""), configMap("b", ""))
	e.apply(files{"trimtab.yaml": appAt("one", "web", ""), "web/a.yaml": docs(kept, service("old", "80"))})
	e.applyFails(files{"trimtab.yaml": appAt("two", "web", ""), "web/a.yaml": docs(kept, service("new", "800000"))})
	e.exist("Service/old")
	e.holds("one", inventory.HoldUnreplaced, "old")

	// It has taken what there was to take, and stops short of the rest.
	failing := workload{name: annotated("check", "argocd.argoproj.io/sync-wave: '1'"), state: "failed"}.job()
	late := service(annotated("new", "argocd.argoproj.io/sync-wave: '2'"), "80")
	e.applyFails(files{"web/a.yaml": docs(kept, failing, late)})
	e.is("ConfigMap/a", appLabel, "two")
	e.applyFails(nil)
	e.exist("Service/old")

	e.apply(files{"web/a.yaml": docs(kept, late)})
	e.exist("Service/new")
	e.absent("Service/old")
	e.contains(e.state("one"), "<absent>")
}

func TestARemovedAppKeepsItsWorkloadWhenTheAppThatTakesItsPlaceIsRolledBack(t *testing.T) {
	e := setUp(t)
	apps := func(old string) string { return docs(old, app("web", "rollout: {autoRollback: true, timeout: 2s}")) }
	e.apply(files{
		"trimtab.yaml": apps(app("old", "")), "web/a.yaml": stay,
		"old/a.yaml": docs(configMap("moving", ""), workload{name: "before"}.deployment()),
	}, "--wait")
	merger := func(state string) files {
		return files{"trimtab.yaml": apps(""), "web/b.yaml": docs(configMap("moving", ""), workload{name: "after", state: state}.deployment())}
	}
	e.applyFails(merger("crash-loop"))
	e.contains(e.state("web"), "rolled back")
	e.holds("old", inventory.HoldUnreplaced, "before")
	e.exist("ConfigMap/moving")

	e.apply(merger("ready"))
	e.vanishes("Deployment.apps/before")
	e.exist("Deployment.apps/after", "ConfigMap/moving")
}

func TestAnApprovalFreesWhatARenamedAppNeeds(t *testing.T) {
	e := setUp(t)
	version := func(name string) files {
		return files{"trimtab.yaml": appAt(name, "web", ""), "web/a.yaml": docs(stay, service(name, "[{port: 80}]"))}
	}
	r, _ := e.serving(version("one"))
	e.reaches("one", "Synced Healthy")
	e.create(object("v1", "ResourceQuota", "full", "spec: {hard: {services: 1}}"))
	e.becomes("ResourceQuota/full", ".status.used.services", "1")
	r.push(version("two"))
	e.holds("one", inventory.HoldUnreplaced, "one")
	e.ok("approve", "one")
	e.reaches("two", "Synced Healthy")
	e.reaches("one", "<absent>")
}

func TestAJobThatGoesWhileItsAppIsRenamedDoesNotRunAgain(t *testing.T) {
	e := setUp(t)
	proxy := e.throughProxy()
	job := func(name string) string { return workload{name: name, spec: "ttlSecondsAfterFinished: 3600"}.job() }
	content := docs(stay, job("early"), job("late"))
	e.apply(files{"trimtab.yaml": appAt("one", "web", ""), "web/a.yaml": content}, "--wait")

	// One goes while the new App's first record lists it, and no later one has been stored.
	proxy.failing(func(q *proxied) failure {
		if q.Method == http.MethodPut && strings.Contains(q.URL.Path, "trimtab.app.two") {
			return unavailable
		}
		return noFailure
	})
	obstacle := workload{name: annotated("check", "argocd.argoproj.io/hook: PreSync"), state: "failed"}.job()
	e.applyFails(files{"trimtab.yaml": appAt("two", "web", ""), "web/a.yaml": docs(content, obstacle)})
	e.kubectl("", "delete", "job", "early")

	// The other goes while the request to take it is on its way.
	proxy.failing(func(q *proxied) failure {
		if q.Method == http.MethodPatch && strings.HasSuffix(q.URL.Path, "/jobs/late") && !q.URL.Query().Has("dryRun") {
			e.kubectl("", "delete", "job", "late", "--ignore-not-found")
		}
		return noFailure
	})
	e.apply(files{"web/a.yaml": content})
	e.absent("Job.batch/early", "Job.batch/late")
}
