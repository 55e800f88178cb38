package e2e

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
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
