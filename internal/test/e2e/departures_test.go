package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// withReleases has a kustomization install the chart charts/c under each name.
func withReleases(names ...string) files {
	kustomization := "resources: [own.yaml]\nhelmCharts:\n"
	for _, name := range names {
		kustomization += "- {name: c, releaseName: " + name + "}\n"
	}
	return files{"kustomization.yaml": kustomization, "own.yaml": stay}
}

func TestChartsAreInstalledAndUninstalledInAnAppThatStays(t *testing.T) {
	e := setUp(t)
	e.apply(merged(hookedChart("charts/c", "pre-install", "pre-upgrade", "pre-delete", "post-delete"), withReleases("one")), "--wait")
	requests := e.countRequests()
	e.apply(withReleases("one", "two", "three"), "--wait")
	e.is("ConfigMap/two-c", ".data.k", "1 true false")
	e.exist("Job.batch/one-pre-upgrade", "Job.batch/two-pre-install")
	e.none("the new release was upgraded", requests.to("patch", "two-pre-upgrade"))

	e.write(withReleases("one"))
	e.contains(e.exits(1, "diff", "src"), "its delete hooks would run, such as Job two-pre-delete")
	requests = e.countRequests()
	e.apply(nil, "--wait")
	e.wrote(requests, "one-pre-upgrade one-c two-pre-delete three-pre-delete two-post-delete three-post-delete")
	e.absent("ConfigMap/two-c", "ConfigMap/three-c", "Job.batch/two-pre-install", "Job.batch/two-pre-delete", "Job.batch/three-post-delete")
	e.ok("diff", "src")

	e.apply(withReleases("one", "two"), "--wait")
	e.is("ConfigMap/two-c", ".data.k", "1 true false")
	e.exist("Job.batch/two-pre-install")
}

func TestTheDeleteHookOfAChartThatLeavesOutlastsHoldsChangesAndARestart(t *testing.T) {
	e := setUp(t)
	backup := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "ready"}.job()
	// An output that has never been healthy is stored only for its hooks.
	broken := workload{name: "db", state: "image-pull"}.deployment()
	r, daemon := e.serving(merged(chart("charts/c", broken, claim("data", ""), backup), withReleases("db")))
	e.reaches("src", "Synced")
	e.reaches("src", r.push(withReleases()), "the App's delete hook, Job backup, needs it")
	e.reaches("src", r.push(files{"own.yaml": docs(stay, configMap("later", ""))}), "Synced")
	e.absent("Job.batch/backup")

	e.ok("approve", "src")
	e.reaches("src", "waiting for Job/$NS/backup")
	daemon.Kill()
	e.run(r.URL)
	end := func(state string) {
		e.eventually("the hook has a pod", func() bool {
			return e.kubectl("", "get", "pods", "-n", "$NS", "-l", "app=backup", "--field-selector=status.phase=Running", "-o", "name") != ""
		})
		e.exist("Deployment.apps/db")
		e.kubectl("", "annotate", "pods", "-n", "$NS", "-l", "app=backup", "--overwrite", sandbox.StateAnnotation+"="+state)
	}
	end("failed")
	e.reaches("src", "Synced", "delete hooks have failed")
	e.holds("src", inventory.HoldDeleteHook, "db", "backup", "data")
	e.ok("sync", "src")
	end("succeeded")
	e.vanishes("Deployment.apps/db")
	e.reaches("src", "Synced", "the deletion of PersistentVolumeClaim/$NS/data is held")
	e.ok("approve", "src")
	e.vanishes("Job.batch/backup")
	e.reaches("src", "Synced Healthy")
}

func TestTheDeleteHookOfAChartThatLeavesSaysWhyItCannotStart(t *testing.T) {
	e := setUp(t)
	stuck := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "image-pull"}.job()
	declared := files{"trimtab.yaml": appAt("web", ".", "rollout: {timeout: 3s}")}
	e.apply(merged(declared, chart("charts/c", configMap("db", ""), stuck), withReleases("db")), "--wait")
	e.contains(e.applyFails(withReleases(), "--wait"), "give up by deleting it", "ImagePullBackOff")
	e.kubectl("", "delete", "job/backup")
	e.apply(nil, "--wait")
	e.holds("web", inventory.HoldDeleteHook, "db")
}

// withCharts has the kustomization in a folder inflate some helmCharts from the folder charts.
func withCharts(dir string, entries ...string) files {
	kustomization := "resources: [own.yaml]\nhelmGlobals: {chartHome: ../charts}\nhelmCharts: [" + strings.Join(entries, ", ") + "]"
	return files{dir + "/kustomization.yaml": kustomization, dir + "/own.yaml": configMap(dir, "")}
}

// namedChart has a Job for each event, and names all after itself and not after its release.
func namedChart(name string, events ...string) files {
	templates := []string{configMap(name, "{{ .Release.Revision }} {{ .Values.v }}")}
	for _, event := range events {
		templates = append(templates, hookJob(name+"-"+event, "helm.sh/hook: "+event))
	}
	return merged(chart("charts/"+name, templates...), files{"charts/" + name + "/values.yaml": "v: 1"})
}

func TestChartsThatShareAReleaseNameAreNotKnownByTheirPlaces(t *testing.T) {
	e := setUp(t)
	const db, cache = "{name: db}", "{name: cache}"
	charts := merged(namedChart("db", "pre-install", "pre-delete"), namedChart("cache", "pre-install", "pre-delete"), withOther("web", ""))
	e.apply(merged(charts, withCharts("web", cache)), "--wait")
	requests := e.countRequests()
	e.apply(withCharts("web", db, cache), "--wait")
	e.apply(withCharts("web", cache, db), "--wait")
	e.exist("Job.batch/db-pre-install")
	e.none("the chart that runs was installed", requests.to("patch", "cache-pre-install"))
	e.is("ConfigMap/db", ".data.k", "1 1")
	e.is("ConfigMap/cache", ".data.k", "2 1")

	requests = e.countRequests()
	e.apply(withCharts("web", db), "--wait")
	e.wrote(requests, "db cache-pre-delete")
}

func TestTheDeleteHooksOfAChartRunWhereItEndsAndNowhereElse(t *testing.T) {
	const db = "{name: db}"
	// It moves from web to shop, with a new value.
	begin := func(t *testing.T) (e *env, move files) {
		e = setUp(t)
		e.apply(merged(
			namedChart("db", "pre-install", "pre-rollback", "pre-delete"), namedChart("cache", "pre-delete"), withCharts("web", "{name: cache}", db), withCharts("shop"),
			files{"trimtab.yaml": docs(app("web", ""), app("shop", ""))},
		), "--wait")
		return e, merged(withCharts("web", "{name: cache}"), withCharts("shop", db), files{"charts/db/values.yaml": "v: 2"})
	}
	for way, remove := range map[string]func(*env){
		"a commit":   func(e *env) { e.apply(files{"trimtab.yaml": app("shop", "")}, "--wait") },
		"a teardown": func(e *env) { e.ok("teardown", "web", "--yes") },
	} {
		t.Run("its old App is rolled back, and removed by "+way, func(t *testing.T) {
			e, move := begin(t)
			e.apply(move, "--wait")
			requests := e.countRequests()
			e.ok("rollback", "web")
			e.apply(nil, "--wait")
			remove(e)
			e.wrote(requests, "cache cache-pre-delete")
		})
	}
	t.Run("its old App has not changed since, and its new one has dropped it", func(t *testing.T) {
		e, move := begin(t)
		closed := fmt.Sprintf("rollout: {windows: [{cron: '0 %d * * *', duration: 1h, timeZone: UTC}]}", (time.Now().UTC().Hour()+12)%24)
		e.applyFails(merged(move, files{"trimtab.yaml": docs(app("web", closed), app("shop", ""))}))
		requests := e.countRequests()
		e.applyFails(withCharts("shop"))
		e.apply(files{"trimtab.yaml": app("shop", "")}, "--wait")
		e.wrote(requests, "db-pre-delete cache-pre-delete")
	})
	t.Run("it returns to an App that is rolled back", func(t *testing.T) {
		e, move := begin(t)
		e.apply(move, "--wait")
		e.ok("rollback", "web")
		e.apply(nil, "--wait")
		install := e.uid("Job.batch/db-pre-install")
		e.apply(withCharts("shop"), "--wait")
		e.is("ConfigMap/db", ".data.k", "1 1")
		e.stillIs("Job.batch/db-pre-install", install)
	})
	t.Run("the move is given up", func(t *testing.T) {
		e, move := begin(t)
		e.ok("suspend", "shop")
		e.apply(move)
		requests := e.countRequests()
		e.apply(withCharts("shop"), "--wait")
		e.wrote(requests, "db-pre-delete")
	})
	t.Run("its new App is rolled back", func(t *testing.T) {
		e, move := begin(t)
		e.apply(move, "--wait")
		requests := e.countRequests()
		e.ok("rollback", "shop")
		e.apply(nil, "--wait")
		e.wrote(requests, "db-pre-rollback db")
		e.is("ConfigMap/db", ".data.k", "1 1")
		e.contains(e.apply(withCharts("shop"), "--wait"), "Job db-pre-delete, would not be run")
		e.exist("ConfigMap/db")
	})
}

func TestAnInstallThatIsRolledBackHalfWayIsHeldForItsDeleteHook(t *testing.T) {
	e := setUp(t)
	seed := files{"charts/db/templates/seed.yaml": workload{name: annotated("seed", "helm.sh/hook: post-install"), state: "failed"}.job()}
	e.apply(merged(namedChart("db", "pre-delete"), seed, withOther("web", "rollout: {autoRollback: true}"), withCharts("web")), "--wait")
	e.contains(e.applyFails(withCharts("web", "{name: db}"), "--wait"), "Job db-pre-delete, would not be run")
	e.exist("ConfigMap/db")
}

func TestARollbackOfAnAdoptionRunsNoDeleteHook(t *testing.T) {
	e := setUp(t)
	e.apply(merged(namedChart("db", "pre-install", "pre-upgrade", "pre-delete"), withOther("web", "adopt: true"), withCharts("web")), "--wait")
	e.helmOK("install", "db", "src/charts/db")
	e.apply(withCharts("web", "{name: db, releaseName: db}"), "--wait")
	requests := e.countRequests()
	e.ok("rollback", "web")
	testenv.Lacks(t, e.exits(1, "diff", "src"), "delete hook")
	e.apply(nil, "--wait")
	e.exist("ConfigMap/db")
	e.none("the hook ran", requests.to("patch", "db-pre-delete"))

	e.apply(merged(withCharts("web"), files{"web/own.yaml": configMap("web", "later")}), "--wait")
	e.wrote(requests, "web db-pre-delete")
	e.absent("ConfigMap/db")
}

func TestAChartThatReturnsLetsItsDeleteHookEnd(t *testing.T) {
	e := setUp(t)
	backup := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "ready"}.job()
	r, _ := e.serving(merged(chart("charts/c", configMap("db", ""), backup), withReleases("db")))
	e.reaches("src", "Synced Healthy")
	first := e.uid("ConfigMap/db")
	r.push(withReleases())
	e.becomes("Job.batch/backup", ".status.ready", "1")
	r.push(withReleases("db"))
	e.reaches("src", "Pending", "the hook Job/$NS/backup")
	e.steer("app=backup", "succeeded")
	e.vanishes("Job.batch/backup")
	e.reaches("src", "Synced Healthy")
	e.stillIs("ConfigMap/db", first)
	e.contains(e.ok("status", "src"), "such as Job backup, have been begun")
}

func TestAChartThatReturnsWaitsForADeleteHookThatIsStarting(t *testing.T) {
	e := setUp(t)
	backup := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "image-pull"}.job()
	r, _ := e.serving(merged(chart("charts/c", configMap("db", ""), backup), withReleases("db")))
	e.reaches("src", "Synced Healthy")
	r.push(withReleases())
	e.appears("Job.batch/backup")
	returned := r.push(withReleases("db"))
	e.reaches("src", "Pending", "the hook Job/$NS/backup")
	e.kubectl("", "delete", "job/backup")
	e.reaches("src", "Synced Healthy at "+returned)
}

func TestGeneratedValuesGoWithTheirObjectsAndNowhereElse(t *testing.T) {
	e := setUp(t)
	content := chart("charts/c", object("v1", "ConfigMap", "{{ .Values.name }}", "data: {DB_PASSWORD: '{{ randAlphaNum 16 }}'}"))
	drawn := map[string]string{}
	step := func(change files, running ...string) {
		e.Helper()
		e.apply(change, "--wait")
		for _, name := range running {
			password := e.field("ConfigMap/"+name, ".data.DB_PASSWORD")
			for other, earlier := range drawn {
				if (earlier == password) != (other == name) {
					e.Fatalf("%s has the password %s, and %s had %s", name, password, other, earlier)
				}
			}
			drawn[name] = password
		}
	}
	apps := files{"trimtab.yaml": docs(app("web", ""), app("shop", ""))}
	step(merged(content, apps, withCharts("web", useOf("a")), withCharts("shop")), "a")
	step(withCharts("web", useOf("b"), useOf("a")), "a", "b")
	e.loseState("state.trimtab.dev/type=app")
	step(nil, "a", "b")
	step(merged(withCharts("web", useOf("b"), useOf("c")), withCharts("shop", useOf("a"))), "a", "b", "c")
	step(withCharts("shop", "{name: c, releaseName: named, valuesInline: {name: a}}"), "a")
	step(withCharts("shop", "{name: c, releaseName: named, valuesInline: {name: d}}"), "d")
	step(withCharts("shop", "{name: c, releaseName: named, valuesInline: {name: a}}"), "a")
}

func TestARemovedAppThatReturnsAfterItsDeleteHookIsUpgraded(t *testing.T) {
	for _, name := range []string{"web", "shop"} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			failing := workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "failed"}.job()
			hooks := docs(hookJob("seed", "helm.sh/hook: pre-install"), hookJob("migrate", "helm.sh/hook: pre-upgrade"))
			e.apply(merged(chart("web", configMap("life", lifeOfRelease), hooks, failing), withValue("web", 1, "")), "--wait")
			e.apply(files{"trimtab.yaml": app("other", "")}, "--wait")
			e.reaches("web", "delete hooks have failed")
			requests := e.countRequests()
			e.apply(withValue(name, 1, ""), "--wait")
			e.is("ConfigMap/life", ".data.k", "2 false true")
			e.exist("Job.batch/migrate")
			e.none("it was installed", requests.to("delete", "seed"))
			e.contains(e.ok("status", name), "such as Job backup, have been begun")
		})
	}
}

func TestAChartThatMovesInBesideItsNamesakesRunsItsRollbackHooks(t *testing.T) {
	e := setUp(t)
	use := func(name, value string) string {
		return "{name: c, valuesInline: {name: " + name + ", v: " + value + "}}"
	}
	content := chart("charts/c", configMap("{{ .Values.name }}", "{{ .Values.v }}"), hookJob("{{ .Values.name }}-back", "helm.sh/hook: pre-rollback"))
	apps := files{"trimtab.yaml": docs(app("web", ""), app("shop", ""))}
	e.apply(merged(content, apps, withCharts("web", use("moving", "1")), withCharts("shop", use("staying", "1"))), "--wait")
	e.apply(merged(withCharts("web"), withCharts("shop", use("staying", "1"), use("moving", "2"))), "--wait")
	e.ok("rollback", "shop")
	e.apply(nil, "--wait")
	e.is("ConfigMap/moving", ".data.k", "1")
	e.exist("Job.batch/staying-back", "Job.batch/moving-back")
}

func TestAChartThatIsLeavingARemovedAppRunsItsDeleteHooksOnce(t *testing.T) {
	e := setUp(t)
	const cache = "{name: cache}"
	charts := merged(namedChart("db", "pre-delete", "post-delete"), namedChart("cache", "pre-delete"), withOther("web", ""))
	e.apply(merged(charts, withCharts("web", cache, "{name: db}")), "--wait")
	failing := workload{name: annotated("migrate", "helm.sh/hook: pre-upgrade"), state: "failed"}.job()
	e.applyFails(merged(withCharts("web", cache), files{"charts/cache/templates/migrate.yaml": failing}))
	requests := e.countRequests()
	e.apply(withOther("", ""), "--wait")
	e.wrote(requests, "db-pre-delete cache-pre-delete db-post-delete")
}

func TestUsesOfOneChartUnderOneNameAreKnownByTheirObjects(t *testing.T) {
	e := setUp(t)
	const name = "{{ .Values.name }}"
	content := chart("charts/c",
		configMap(name, lifeOfRelease),
		configMap(name+"-drawn", "{{ randAlphaNum 16 }}"),
		strings.NewReplacer(`"login"`, `.Values.name`, "login", name).Replace(insistentSecret),
		hookJob(name+"-hello", "helm.sh/hook: pre-install"),
		hookJob(name+"-bye", "helm.sh/hook: pre-delete"))
	e.apply(merged(content, withOther("web", ""), withCharts("web", useOf("old"))), "--wait")
	drawn := e.field("ConfigMap/old-drawn", ".data.k")

	requests := e.countRequests()
	e.apply(withCharts("web", useOf("new"), useOf("old")), "--wait")
	e.exist("Job.batch/new-hello")
	e.none("the release that runs was installed", requests.to("patch", "old-hello"))
	e.is("ConfigMap/new", ".data.k", "1 true false")
	e.is("ConfigMap/old", ".data.k", "2 false true")
	e.is("ConfigMap/old-drawn", ".data.k", drawn)
	newDrawn := e.field("ConfigMap/new-drawn", ".data.k")

	requests = e.countRequests()
	e.apply(withCharts("web", useOf("old"), useOf("new")), "--wait")
	e.none("another order was a change", requests.writes())
	e.apply(withCharts("web", useOf("new")), "--wait")
	e.wrote(requests, "new old-bye")
	e.absent("ConfigMap/old")

	e.apply(withCharts("web", useOf("next")), "--wait")
	e.is("ConfigMap/next", ".data.k", "1 true false")
	if next := e.field("ConfigMap/next-drawn", ".data.k"); next == drawn || next == newDrawn {
		t.Errorf("the new release has drawn %s, as an earlier one has", next)
	}
}

func TestAnAppThatTakesAChartLetsItsDeleteHookEnd(t *testing.T) {
	e := setUp(t)
	const db = "{name: db}"
	backup := files{"charts/db/templates/backup.yaml": workload{name: annotated("backup", "helm.sh/hook: pre-delete"), state: "ready"}.job()}
	r, _ := e.serving(merged(namedChart("db"), backup, withCharts("web", db), withCharts("shop"), files{"trimtab.yaml": docs(app("web", ""), app("shop", ""))}))
	e.reaches("web", "Synced Healthy")
	r.push(withCharts("web"))
	e.becomes("Job.batch/backup", ".status.ready", "1")
	hook := e.uid("Job.batch/backup")
	r.push(withCharts("shop", db))
	e.reaches("shop", "Pending", "the hook Job/$NS/backup")
	e.reaches("web", "is a delete hook that still runs")
	e.stillIs("Job.batch/backup", hook)
	e.steer("app=backup", "succeeded")
	e.becomes("ConfigMap/db", `.metadata.labels.trimtab\.dev/app`, "shop")
	e.vanishes("Job.batch/backup")
}
