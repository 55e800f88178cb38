package e2e

import (
	"fmt"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

const lifeOfRelease = "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"

// insistentSecret refuses an upgrade in which it does not find its password, as many public charts do.
const insistentSecret = `{{ $found := lookup "v1" "Secret" .Release.Namespace "login" }}
{{ if and .Release.IsUpgrade (not $found) }}{{ fail "give the current password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ if $found }}{{ $found.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}
`

// livingChart is in the folder web, and shows where its release is.
func livingChart(more ...string) files {
	return chart("web", append([]string{configMap("life", lifeOfRelease), configMap("value", "{{ .Values.v }}"), insistentSecret}, more...)...)
}

// patchOfValue changes the output of a livingChart, and neither the chart nor its values.
const patchOfValue = `patches: [{target: {kind: ConfigMap, name: value}, patch: '[{"op": "add", "path": "/data/more", "value": "x"}]'}]`

func withValue(name string, value int, more string) files {
	return files{"trimtab.yaml": docs(
		appAt(name, "web", fmt.Sprintf("helm: {releaseName: web, values: {v: %d}}, %s", value, more)), app("other", "")),
		"other/a.yaml": stay}
}

func TestARevisionIsOneChangeOfAChartsOutput(t *testing.T) {
	e := setUp(t)
	numbered := workload{name: "setup-{{ .Release.Revision }}"}.job()
	onUpgrade := "{{ if .Release.IsUpgrade }}\n" + hookJob("migrate", "helm.sh/hook: pre-upgrade") + "{{ end }}\n"
	r, daemon := e.serving(merged(livingChart(numbered, onUpgrade), withValue("web", 1, "")))
	e.reaches("web", "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "1 true false")
	password := e.field("Secret/login", ".data.password")

	e.reaches("web", r.push(withValue("web", 2, "")), "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "2 false true")
	e.exist("Job.batch/setup-2", "Job.batch/migrate")
	e.vanishes("Job.batch/setup-1")

	// Neither a restart, nor another App's commit, nor changes that are taken back before they are applied, are one.
	requests := e.countRequests()
	daemon.Kill()
	e.run(r.URL)
	e.reaches("other", r.push(files{"other/b.yaml": configMap("b", "")}))
	e.ok("suspend", "web")
	e.reaches("web", "Suspended")
	for _, value := range []int{3, 4, 2} {
		commit := r.push(withValue("web", value, ""))
		e.eventually("the commit is seen", func() bool { return e.record("web").Status.Latest() == commit })
	}
	e.ok("resume", "web")
	e.reaches("web", "Synced Healthy")
	e.wrote(requests, "b")

	// A change beside the chart is one. A rename is none.
	e.reaches("web", r.push(withValue("web", 2, patchOfValue)), "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "3 false true")
	hook := e.uid("Job.batch/migrate")
	r.push(withValue("shop", 2, patchOfValue))
	e.reaches("shop", "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "3 false true")
	e.stillIs("Job.batch/migrate", hook)
	e.reaches("shop", r.push(withValue("shop", 5, patchOfValue)), "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "4 false true")
	e.is("Secret/login", ".data.password", password)
	if entry, _ := e.record("shop").Entry(inventory.Key{Kind: "Secret", Namespace: e.id, Name: "login"}); entry.Generated != "password" {
		t.Errorf("after an upgrade, the generated keys are %q", entry.Generated)
	}
}

func TestAReleaseGoesOnInTheAppThatItMovesTo(t *testing.T) {
	e := setUp(t)
	declare := func(web, other string) files {
		return files{"trimtab.yaml": docs(app("first", web), app("second", other)), "first/a.yaml": configMap("first", ""), "second/a.yaml": configMap("second", "")}
	}
	helm := func(value int) string {
		return fmt.Sprintf("helm: {chart: ../web, releaseName: web, values: {v: %d}}", value)
	}
	e.apply(merged(livingChart(), declare(helm(1), "")))
	e.apply(declare(helm(2), ""))
	e.apply(declare("", helm(2)))
	e.is("ConfigMap/life", ".data.k", "3 false true")
	e.is("ConfigMap/life", `.metadata.labels.trimtab\.dev/app`, "second")
	e.ok("diff", "src")
}

func TestAChartThatAnEarlierReleaseDeployedKeepsItsOutputUntilItsNextChange(t *testing.T) {
	e := setUp(t)
	both := hookJob("both", "helm.sh/hook: 'pre-install,post-install,pre-upgrade,post-upgrade'")
	e.apply(merged(livingChart(both), withValue("web", 1, "")), "--wait")
	record := e.record("web")
	record.Releases = inventory.Releases{}
	record.Progress.Edition = 1
	record.Progress.PhasesPassed = 0
	e.check(e.store.Save(t.Context(), record))

	requests := e.countRequests()
	e.ok("diff", "src")
	e.apply(nil, "--wait")
	e.none("the upgrade of trimtab wrote", requests.writes())
	e.apply(withValue("web", 2, ""), "--wait")
	e.is("ConfigMap/life", ".data.k", "2 false true")
}

func TestANewReleaseInAnAppThatAnEarlierTrimtabDeployedIsInstalled(t *testing.T) {
	e := setUp(t)
	e.apply(merged(hookedChart("charts/c", "pre-install"), withReleases("one")), "--wait")
	record := e.record("src")
	record.Releases = inventory.Releases{}
	e.check(e.store.Save(t.Context(), record))
	e.apply(withReleases("one", "two"), "--wait")
	e.is("ConfigMap/one-c", ".data.k", "2 false true")
	e.is("ConfigMap/two-c", ".data.k", "1 true false")
	e.exist("Job.batch/two-pre-install")
}

func TestAnAdHocChartIsUpgradedByItsSecondDeploy(t *testing.T) {
	e := setUp(t)
	deploy := func(value, want string) {
		more := docs(workload{name: "web"}.deployment(), hookJob("seed", "helm.sh/hook: post-install"))
		e.write(merged(livingChart(more), files{"web/values.yaml": "v: " + value}))
		e.ok("deploy", "web", "-f", "src/web", "--port=80")
		e.is("ConfigMap/life", ".data.k", want)
	}
	deploy("1", "1 true false")
	deploy("1", "1 true false")
	deploy("2", "2 false true")
	deploy("2", "2 false true")
	e.ok("deploy", "web", "-f", "src/web", "--port=81")
	e.is("ConfigMap/life", ".data.k", "3 false true")
}

func TestAnAdHocChartThatHasLostItsRecordIsUpgraded(t *testing.T) {
	e := setUp(t)
	e.write(chart("web", configMap("life", lifeOfRelease), configMap("at-{{ .Release.Revision }}", "")))
	e.ok("deploy", "web", "-f", "src/web")
	e.loseState("")
	e.ok("deploy", "web", "-f", "src/web")
	e.is("ConfigMap/life", ".data.k", "2 false true")
	e.contains(e.ok("status", "web"), "ConfigMap/$NS/at-1")
}

func TestAPreviewOfAChartIsUpgradedByAPushAndRunsItsDeleteHooks(t *testing.T) {
	e := setUp(t)
	bye := hookJob("bye", "helm.sh/hook: pre-delete")
	h := e.hub(merged(livingChart(bye), files{"trimtab.yaml": previewed(""), "web/values.yaml": "v: 1"}), "previews: {}")
	e.daemon()
	e.reaches(e.id, "Synced")
	number, _ := h.open(forgetest.Team, files{"web/values.yaml": "v: 2"})
	e.becomes("ConfigMap/$NS-pr-1/life", ".data.k", "1 true false")
	e.appears("Secret/$NS-pr-1/login")
	password := e.field("Secret/$NS-pr-1/login", ".data.password")
	h.amend(number, files{"web/values.yaml": "v: 3"})
	e.becomes("ConfigMap/$NS-pr-1/life", ".data.k", "2 false true")
	h.amend(number, files{"trimtab.yaml": previewed(patchOfValue)})
	e.becomes("ConfigMap/$NS-pr-1/life", ".data.k", "3 false true")
	e.is("Secret/$NS-pr-1/login", ".data.password", password)

	requests := e.countRequests()
	h.api.Close(number)
	e.vanishes("Namespace/$NS-pr-1")
	if ran := requests.to("patch", "bye"); len(ran) != 1 {
		t.Errorf("the delete hook was written as %v", ran)
	}
}

func TestAPullRequestIsComparedAsTheUpgradeThatItWouldBe(t *testing.T) {
	e := setUp(t)
	onUpgrade := func(text string) string {
		return "{{ if .Release.IsUpgrade }}\n" + configMap("later", text) + "{{ end }}\n"
	}
	h := e.hub(merged(
		chart("web", configMap("life", lifeOfRelease), onUpgrade("first")), hookedChart("same"), chart("db", insistentSecret),
		files{"trimtab.yaml": docs(app("web", ""), app("same", ""), app("db", ""))},
	), "")
	e.daemon()
	e.reaches("web", "Synced")
	e.reaches("db", "Synced")
	number, head := h.open(forgetest.Team, merged(
		chart("web", configMap("life", lifeOfRelease), onUpgrade("second")), chart("db", insistentSecret, configMap("added", "")),
	))
	h.check(head, "(diff)", forge.Success)
	said := h.comment(number, "k: second", "-  k: 1 true false", "+  k: 2 false true", "ConfigMap/$NS/added", "compared as installs").Body
	testenv.Lacks(t, said, "same-same")
}

func TestAChartThatHasLostItsRecordIsNeverInstalledAgain(t *testing.T) {
	e := setUp(t)
	state := configMap("state", "{{ .Release.IsUpgrade }}")
	onUpgrade := "{{ if .Release.IsUpgrade }}\n" + hookJob("migrate", "helm.sh/hook: pre-upgrade") + "{{ end }}\n"
	e.apply(merged(chart("web", state, configMap("value", "{{ .Values.v }}"), onUpgrade), withValue("web", 1, "")), "--wait")
	e.apply(withValue("web", 2, ""), "--wait")

	e.loseState("")
	requests := e.countRequests()
	e.ok("diff", "src")
	e.apply(nil, "--wait")
	e.none("what runs was changed", requests.writes())

	e.loseState("")
	e.contains(e.applyFails(withValue("web", 3, "")), "its record was lost", "ConfigMap/$NS/value")
	e.ok("approve", "web")
	e.apply(nil, "--wait")
	e.wrote(requests, "migrate value")
	e.is("ConfigMap/state", ".data.k", "true")
}

func TestARevisionThatAChartShowsOutlastsTheLossOfItsRecord(t *testing.T) {
	e := setUp(t)
	// What does not change must have the number too.
	named := configMap("at-{{ .Release.Revision }}", "{{ .Values.v }}")
	everywhere := object("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS", "")
	e.apply(merged(chart("web", configMap("steady", ""), named, everywhere), withValue("web", 1, "")))
	for value := 2; value <= 4; value++ {
		e.apply(withValue("web", value, ""))
	}

	e.loseState("")
	requests := e.countRequests()
	daemon := e.run("src")
	e.reaches("web", "Synced Healthy")
	e.stop(daemon)
	e.apply(nil)
	e.none("what runs was changed", requests.writes())
	e.ok("diff", "src")

	e.loseState("")
	e.write(withValue("web", 9, ""))
	e.contains(e.exits(1, "diff", "src"), "its record was lost", "at-5")
	e.contains(e.applyFails(nil), "its record was lost")
	e.ok("approve", "web")
	e.apply(nil)
	e.is("ConfigMap/at-5", ".data.k", "9")
}

func TestAnAdoptedReleaseGoesOnFromItsRevisionAndListsWhatIsLeft(t *testing.T) {
	hook := hookJob("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'")
	extra := "{{ if eq (int .Values.v) 2 }}\n" + configMap("extra", "") + "{{ end }}\n"
	const listed = "helm's release $NS/web also has ConfigMap/extra, which the App does not render"
	adopt := func(t *testing.T, value int) (e *env, said string) {
		e = setUp(t)
		e.write(livingChart(hook, extra))
		e.helmOK("install", "web", "src/web", "--set", "v=1")
		e.helmOK("upgrade", "web", "src/web", "--set", "v=2")
		password := e.field("Secret/login", ".data.password")
		defer e.is("Secret/login", ".data.password", password)
		e.write(withValue("web", value, "adopt: true"))
		return e, e.exits(1, "diff", "src")
	}
	t.Run("as it is", func(t *testing.T) {
		e, said := adopt(t, 2)
		job := e.uid("Job.batch/migrate")
		testenv.Lacks(t, said+e.apply(nil, "--wait"), "does not render")
		e.is("ConfigMap/life", ".data.k", "2 false true")
		e.stillIs("Job.batch/migrate", job)
		e.ok("diff", "src")
		e.apply(withValue("web", 3, "adopt: true"), "--wait")
		e.is("ConfigMap/life", ".data.k", "3 false true")

		// helm's Secrets outlast the App, and say nothing of the next.
		e.ok("teardown", "web", "--yes")
		e.apply(nil, "--wait")
		e.is("ConfigMap/life", ".data.k", "1 true false")
	})
	t.Run("after a rollback", func(t *testing.T) {
		e, _ := adopt(t, 1)
		e.helmOK("rollback", "web")
		for range 2 {
			e.apply(nil, "--wait")
			e.is("ConfigMap/life", ".data.k", "1 true false")
		}
		e.apply(withValue("web", 3, "adopt: true"), "--wait")
		e.is("ConfigMap/life", ".data.k", "4 false true")
	})
	t.Run("by a deploy", func(t *testing.T) {
		e, _ := adopt(t, 2)
		e.write(files{"web/values.yaml": "v: 2"})
		job := e.uid("Job.batch/migrate")
		e.ok("deploy", "web", "-f", "src/web", "--adopt")
		e.is("ConfigMap/life", ".data.k", "2 false true")
		e.stillIs("Job.batch/migrate", job)
		e.write(files{"web/values.yaml": "v: 3"})
		e.ok("deploy", "web", "-f", "src/web")
		e.is("ConfigMap/life", ".data.k", "3 false true")
	})
	t.Run("by a deploy with other values", func(t *testing.T) {
		e, _ := adopt(t, 3)
		e.write(files{"web/values.yaml": "v: 3"})
		e.contains(e.ok("deploy", "web", "-f", "src/web", "--adopt", "--dry-run"), listed)
		e.contains(e.ok("deploy", "web", "-f", "src/web", "--adopt"), listed)
		e.is("ConfigMap/life", ".data.k", "3 false true")
	})
	t.Run("with other values", func(t *testing.T) {
		e, said := adopt(t, 3)
		job := e.uid("Job.batch/migrate")
		e.contains(said, listed, "Job/$NS/migrate would be recreated")
		e.contains(e.apply(nil, "--wait"), listed)
		e.is("ConfigMap/life", ".data.k", "3 false true")
		e.exist("ConfigMap/extra")
		if e.uid("Job.batch/migrate") == job {
			t.Error("the upgrade hook did not run")
		}
	})
}

func TestHelmsHooksWaitForEachOtherAndNotForThePods(t *testing.T) {
	e := setUp(t)
	slow := func(name, phase string) string {
		return workload{name: annotated(name, "helm.sh/hook: "+phase), state: "ready"}.job()
	}
	account := object("v1", "ServiceAccount", annotated("account", "helm.sh/hook: pre-install", "helm.sh/hook-delete-policy: hook-succeeded"), "")
	unbound := claim(annotated("data", "helm.sh/hook: pre-install", sandbox.StateAnnotation+": pending"), "")
	web := workload{name: "web", state: "pending"}.deployment()
	e.serving(merged(chart("web", slow("second", "pre-install"), slow("first", "pre-install"), account, unbound, web, slow("seed", "post-install")), withValue("web", 1, "")))
	e.reaches("web", "waiting for Job/$NS/first")
	e.exist("ServiceAccount/account", "PersistentVolumeClaim/data")
	e.absent("Job.batch/second")
	e.steer("app=first", "succeeded")
	e.reaches("web", "waiting for Job/$NS/second")
	e.exist("ServiceAccount/account")
	e.absent("Deployment.apps/web")
	e.steer("app=second", "succeeded")
	e.reaches("web", "waiting for Job/$NS/seed")
	e.absent("ServiceAccount/account")
}

func testPod(name, state, more string) string {
	marks := annotated(name, "helm.sh/hook: test", fmt.Sprintf("%s: %q", sandbox.StateAnnotation, state), more)
	return object("v1", "Pod", marks, "spec: {restartPolicy: Never, containers: [{name: main, image: 'image:1'}]}")
}

func TestTheTestCommandRunsAChartsTestsAndLeavesTheAppAlone(t *testing.T) {
	e := setUp(t)
	tests := func(second string) files {
		return chart("web", stay, testPod("first", "", "helm.sh/hook-delete-policy: hook-succeeded"), testPod("second", second, ""), testPod("third", "", ""))
	}
	e.apply(merged(tests("failed"), files{"trimtab.yaml": docs(app("web", ""), app("plain", "")), "plain/a.yaml": configMap("plain", "")}), "--wait")
	e.absent("Pod/first", "Pod/second")
	testenv.Lacks(t, e.ok("render", "src"), "kind: Pod")
	e.contains(e.ok("test", "plain"), "plain has no tests")

	e.contains(e.exits(1, "test", "web"), "Pod/$NS/first passed", "Pod/$NS/second failed", "exit code 1")
	e.absent("Pod/first", "Pod/third")
	e.exist("Pod/second")
	e.apply(nil, "--wait")
	e.reaches("web", "Synced Healthy")

	e.apply(tests("pending"))
	e.contains(e.exits(1, "test", "web", "--timeout=3s"), "failed: it has not ended in time")
	e.apply(tests(""))
	e.contains(e.ok("test", "web"), "Pod/$NS/second passed", "Pod/$NS/third passed")
}

func TestATenantsTestsRunWithItsRights(t *testing.T) {
	e := setUp(t)
	e.create(namespace("$NS-b"))
	e.grant("$NS", "cluster-admin", "--serviceaccount=$NS:deployer")
	e.configure("sources: [{name: src, serviceAccount: $NS/deployer, directory: {path: ../src}}]")
	e.write(merged(files{"trimtab.yaml": app("web", "")}, chart("web", stay, configMap(annotated("planted, namespace: $NS-b", "helm.sh/hook: test"), ""))))
	e.ok("apply", "src")
	e.config = ""
	e.contains(e.exits(1, "test", "web"), `"system:serviceaccount:$NS:deployer" cannot`)
	e.absent("ConfigMap/$NS-b/planted")
}

func TestWithHelmTestAFailedTestRollsTheChangeBack(t *testing.T) {
	e := setUp(t)
	version := func(value, state string) files {
		return merged(chart("web", configMap("value", value), testPod("check", state, "")),
			files{"trimtab.yaml": app("web", "helm: {test: true}, rollout: {autoRollback: true}")})
	}
	r, _ := e.serving(version("1", ""))
	e.reaches("web", "Synced Healthy")
	e.is("Pod/check", ".status.phase", "Succeeded")
	r.push(version("2", "failed"))
	e.reaches("web", "Synced Healthy", "rolled back", "stopped at Pod/$NS/check")
	e.is("ConfigMap/value", ".data.k", "1")
	e.reaches("web", r.push(version("2", "")), "Synced Healthy")
	e.is("ConfigMap/value", ".data.k", "2")
}

// hookedChart has a Job for each event, and a ConfigMap that shows where its release is.
func hookedChart(dir string, events ...string) files {
	templates := []string{configMap("{{ .Release.Name }}-{{ .Chart.Name }}", lifeOfRelease)}
	for _, event := range events {
		templates = append(templates, hookJob("{{ .Release.Name }}-"+event, "helm.sh/hook: "+event))
	}
	return chart(dir, templates...)
}

func TestUnrelatedChartsMayShareTheNameOfARelease(t *testing.T) {
	e := setUp(t)
	const prod = "helm: {releaseName: prod}"
	e.apply(merged(hookedChart("db"), hookedChart("cache"), files{"trimtab.yaml": app("db", prod)}))
	e.apply(files{"trimtab.yaml": docs(app("db", prod), app("cache", prod))})
	e.is("ConfigMap/prod-cache", ".data.k", "1 true false")
}

func TestACommentOrAReadmeIsNoChangeOfAChart(t *testing.T) {
	e := setUp(t)
	onUpgrade := "{{ if .Release.IsUpgrade }}\n" + configMap("later", "{{ .Values.v }}") + "{{ end }}\n"
	e.apply(merged(withOther("web", ""), chart("web", configMap("life", lifeOfRelease), onUpgrade), files{"web/values.yaml": "v: 1"}))
	e.apply(files{"web/values.yaml": "# the version\nv: 1", "web/README.md": "A chart."})
	e.is("ConfigMap/life", ".data.k", "1 true false")
	// An install does not show this value.
	e.apply(files{"web/values.yaml": "v: 2"})
	e.is("ConfigMap/later", ".data.k", "2")
}

func TestAnAppThatReturnsAfterItsObjectsWereDeletedIsInstalledAgain(t *testing.T) {
	e := setUp(t)
	account := object("v1", "ServiceAccount", annotated("account", "helm.sh/hook: pre-install"), "")
	content := chart("web", configMap("a", ""), claim("data", ""), account, hookJob("setup", "helm.sh/hook: post-install"))
	e.apply(merged(withOther("web", ""), content), "--wait")
	e.apply(withOther("", ""), "--wait")
	e.absent("ConfigMap/a", "ServiceAccount/account", "Job.batch/setup")
	e.apply(withOther("web", ""), "--wait")
	e.exist("ConfigMap/a", "ServiceAccount/account", "Job.batch/setup")
}

func TestWhatHelmsUninstallLeavesBehindIsNoRelease(t *testing.T) {
	e := setUp(t)
	e.write(merged(hookedChart("web", "pre-install", "pre-upgrade"), withOther("web", "adopt: true"), files{
		"web/templates/kept.yaml": claim(annotated("data", "helm.sh/resource-policy: keep"), ""),
	}))
	e.helmOK("install", "web", "src/web")
	e.helmOK("uninstall", "web")
	job := e.uid("Job.batch/web-pre-install")
	e.apply(nil, "--wait")
	e.absent("Job.batch/web-pre-upgrade")
	if e.uid("Job.batch/web-pre-install") == job {
		t.Error("the install hook did not run")
	}
}

func TestTheNextChangeLetsAHookThatIsAtWorkEnd(t *testing.T) {
	t.Run("of Helm", func(t *testing.T) { letsAHookEnd(t, "helm.sh/hook: 'pre-install,pre-upgrade'") })
	t.Run("of Argo CD", func(t *testing.T) { letsAHookEnd(t, "argocd.argoproj.io/hook: PreSync") })
}

func letsAHookEnd(t *testing.T, hook string) {
	e := setUp(t)
	name := "web"
	version := func(value, state, timeout string) files {
		migrate := workload{name: annotated("migrate", hook), state: state}.job()
		return merged(withOther(name, "rollout: {timeout: "+timeout+"}"), files{"web/a.yaml": docs(configMap("a", value), migrate)})
	}
	r, _ := e.serving(version("1", "ready", "10m"))
	e.becomes("Job.batch/migrate", ".status.ready", "1")
	first := e.uid("Job.batch/migrate")
	r.push(version("2", "ready", "10m"))
	e.reaches(name, "Pending", "the hook Job/$NS/migrate of the last change")
	name = "shop"
	r.push(version("2", "ready", "10m"))
	e.reaches(name, "Pending", "the hook Job/$NS/migrate of the last change")
	e.stillIs("Job.batch/migrate", first)
	e.steer("app=migrate", "succeeded")
	e.eventually("the next change runs its hook", func() bool {
		return e.field("Job.batch/migrate", ".metadata.uid") != first && e.field("Job.batch/migrate", ".status.ready") == "1"
	})

	// One that hangs holds a fix back until the timeout, and one that cannot start not at all.
	e.reaches(name, r.push(version("3", "pending", "2s")), "Applying")
	r.push(version("4", "", "10m"))
	e.becomes("ConfigMap/a", ".data.k", "4")
}

func TestARenameThatRenamesOnlyTheReleaseIsNoChange(t *testing.T) {
	e := setUp(t)
	e.apply(merged(livingChart(), withOther("web", "helm: {values: {v: 1}}")))
	e.apply(withOther("web", "helm: {values: {v: 2}}"))
	for range 2 {
		e.apply(withOther("shop", "helm: {values: {v: 2}}"))
		e.is("ConfigMap/life", ".data.k", "2 false true")
	}
}

func TestAKeyThatAChartPrintsOnlyOnceOutlastsItsUpgrades(t *testing.T) {
	e := setUp(t)
	key := func(name, phases string) string {
		return generatedSecret(annotated(name, "helm.sh/hook: '"+phases+"'"))
	}
	e.apply(merged(withValue("web", 1, ""), chart("web", configMap("value", "{{ .Values.v }}"),
		"{{ if .Release.IsInstall }}\n"+key("first", "pre-install")+"{{ end }}\n",
		`{{ if not (lookup "v1" "Secret" .Release.Namespace "second") }}`+"\n"+key("second", "pre-install,pre-upgrade")+"{{ end }}\n")))
	first, second := e.field("Secret/first", ".data.password"), e.field("Secret/second", ".data.password")
	for value := 2; value <= 3; value++ {
		e.apply(withValue("web", value, ""))
		e.is("Secret/first", ".data.password", first)
		e.is("Secret/second", ".data.password", second)
		e.ok("diff", "src")
	}
}

func TestASyncBeginsAChangeAnewThatAHookHasStopped(t *testing.T) {
	e := setUp(t)
	migrate := workload{name: annotated("migrate", "helm.sh/hook: pre-install"), state: "ready"}.job()
	e.serving(merged(livingChart(migrate), withValue("web", 1, "")))
	e.becomes("Job.batch/migrate", ".status.ready", "1")
	e.steer("app=migrate", "failed")
	e.reaches("web", "Failed", "stopped at Job/$NS/migrate")
	e.ok("sync", "web")
	e.becomes("Job.batch/migrate", ".status.ready", "1")
	e.steer("batch.kubernetes.io/controller-uid="+e.uid("Job.batch/migrate"), "succeeded")
	e.reaches("web", "Synced Healthy")
	e.is("ConfigMap/life", ".data.k", "1 true false")
}
