package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/inventory"
)

func (e *env) revisionsAre(app, running, pending string) {
	e.Helper()
	if status := e.record(app).Status; status.Revision != running || status.PendingRevision != pending {
		e.Fatalf("%s runs %q and waits with %q, want %q and %q", app, status.Revision, status.PendingRevision, running, pending)
	}
}

func TestTheRevisionThatRunsIsToldFromOneThatWaits(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	sync := func(code int, content files) string {
		commit := r.push(content)
		e.exits(code, "apply", r.URL)
		return commit
	}
	web := func(spec string) files { return files{"web/a.yaml": workload{name: "web", spec: spec}.deployment()} }
	refused := sync(1, merged(web("replicas: -1"), files{"trimtab.yaml": app("web", "")}))
	e.revisionsAre("web", "", refused)
	running := sync(0, web(""))
	e.revisionsAre("web", running, "")
	e.revisionsAre("web", running, sync(1, web("replicas: -1")))
	e.revisionsAre("web", running, sync(1, files{"web/a.yaml": "kind: ["}))
	e.revisionsAre("web", running, sync(1, merged(web("replicas: 2"), files{"trimtab.yaml": app("web", "rollout: {windows: [{cron: '* * * * *', duration: 1h, deny: true}]}")})))
	e.ok("suspend", "web")
	waiting := sync(0, merged(web("replicas: 3"), files{"trimtab.yaml": app("web", "")}))
	e.revisionsAre("web", running, waiting)
	e.ok("resume", "web")
	e.ok("apply", r.URL)
	e.revisionsAre("web", waiting, "")
}

func TestEachOutputOfOneCommitHasItsOwnNameAndCause(t *testing.T) {
	e := setUp(t)
	e.create(object("v1", "ConfigMap", "settings", "data: {MODE: one}"))
	r := e.remote()
	commit := r.push(files{"trimtab.yaml": app("web", "varsFrom: [{kind: ConfigMap, name: settings}]"), "web/a.yaml": configMap("a", "${MODE}")})
	e.run(r.URL)
	for _, mode := range []string{"one", "two", "three"} {
		e.patch("ConfigMap/settings", "somebody", `{"data": {"MODE": "`+mode+`"}}`)
		e.becomes("ConfigMap/a", ".data.k", mode)
	}
	e.eventually("the history has each", func() bool { record := e.record("web"); return record != nil && len(record.History) == 3 })
	history := e.record("web").History
	if last, first := history[0], history[2]; last.Revision != commit+"+3" || last.Cause != inventory.CauseInput || first.Revision != commit || first.Cause != inventory.CauseCommit {
		t.Errorf("the history is %+v", history)
	}
	e.eventually("an Event tells of it", func() bool {
		return strings.Contains(e.kubectl("", "get", "events", "--namespace=$NS-state"), commit+"+2, after a change outside the source")
	})
	e.ok("rollback", "web", "--to", commit[:8]+"+2")
	e.becomes("ConfigMap/a", ".data.k", "two")
	e.reaches("web", "rolled back")
	e.ok("rollback", "web", "--to", commit[:8])
	e.becomes("ConfigMap/a", ".data.k", "one")
}

func TestANewVersionInAChartsRangeIsRecordedAndEndsNoRollback(t *testing.T) {
	e := setUp(t)
	charts := rendertest.ServeCharts(t, false)
	r := e.remote()
	commit := r.push(files{"trimtab.yaml": object("trimtab.dev/v1alpha1", "App", "web", "spec: {helm: {repo: '"+charts.URL+"', chart: web, version: ^1}}")})
	publish := func(version string) {
		charts.Publish("web", version, files{"templates/a.yaml": configMap("a", "{{ .Chart.Version }}")})
		e.ok("apply", r.URL)
	}
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		publish(version)
	}
	record := e.record("web")
	if last := record.History[0]; len(record.History) != 3 || last.Revision != commit+"+3" || last.Cause != inventory.CauseChart || last.Chart != "web 1.2.0" {
		t.Errorf("the history is %+v", record.History)
	}
	e.contains(e.ok("status", "web"), "+2", "web 1.1.0")
	e.ok("rollback", "web")
	e.ok("apply", r.URL)
	publish("1.3.0")
	e.is("ConfigMap/a", ".data.k", "1.1.0")
}

func TestJobsThatVanishAreRecreatedSideBySide(t *testing.T) {
	e := setUp(t)
	jobs := func(image string) files {
		var all []string
		for _, name := range []string{"a", "b", "c", "d"} {
			all = append(all, workload{name: annotated(name, `trimtab.dev/force: "true"`), image: image, spec: "ttlSecondsAfterFinished: 3600"}.job())
		}
		return files{"a.yaml": docs(all...)}
	}
	e.apply(jobs("one"), "--wait")
	e.apply(jobs("two"), "--wait")
	e.is("Job.batch/a", brokerImage, "two")
	e.is("Job.batch/d", brokerImage, "two")
}
