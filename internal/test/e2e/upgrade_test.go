package e2e

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

var newFixture = flag.String("fixture", "", "with -program, keep the cluster that it syncs as testdata/clusters/NAME.yaml")

// fixtureSource stands in a fixture for the folder that was synced.
const fixtureSource = "/srv/src"

// upgradeSource is what a release last saw. The fixtures rest on it, so it never changes.
func upgradeSource(web string) files {
	hook := workload{name: annotated("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'")}
	server := workload{name: "db", container: "envFrom: [{secretRef: {name: password}}]"}
	password := object("v1", "Secret", "password", "stringData:\n  password: {{ randAlphaNum 24 | quote }}")
	return merged(chart("db", password, hook.job(), server.deployment()), files{
		"trimtab.yaml": folders,
		"web/a.yaml":   docs(configMap("web", web), workload{name: "web", image: "web:" + web}.deployment()),
		"idle/a.yaml":  configMap("idle", "git"),
		"held/a.yaml":  docs(stay, workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job()),
	})
}

// syncForUpgrade leaves a cluster with a chart's password, a finished Job, a hold, a suspension and a rollback.
func (e *env) syncForUpgrade() {
	e.write(merged(upgradeSource("good"), files{"held/b.yaml": claim("data", "")}))
	daemon := e.run("src")
	for _, name := range []string{"db", "web", "idle", "held"} {
		e.reaches(name, "Synced Healthy")
	}
	e.write(files{"web/a.yaml": upgradeSource("bad")["web/a.yaml"], "held/b.yaml": remove})
	e.reaches("held", "1 held")
	e.becomes("Deployment.apps/web", brokerImage, "web:bad")
	e.eventually("the bad revision is stored", func() bool { return len(e.record("web").Outputs) == 2 })
	e.reaches("web", "Synced Healthy")
	e.ok("rollback", "web")
	e.reaches("web", "Synced Healthy", "rolled back")
	e.ok("suspend", "idle", "--reason=debugging")
	e.reaches("idle", "Suspended")
	e.patch("ConfigMap/idle", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.vanishes("Job.batch/once")
	e.idle()
	e.stop(daemon)
}

// takeUp checks that the checkout's daemon goes on from syncForUpgrade with no write, and that all of it still works.
func (e *env) takeUp() {
	password, hook := e.field("Secret/password", ".data.password"), e.uid("Job.batch/migrate")
	requests := e.countRequests()
	e.run("src")
	e.idle()
	e.reaches("db", "Synced Healthy")
	e.reaches("web", "Synced Healthy", "rolled back")
	e.reaches("held", "Synced Healthy", "1 held")
	e.reaches("idle", "Suspended", "debugging")
	e.none("writes to managed objects", requests.writes())
	e.is("ConfigMap/idle", ".data.k", "edited")
	e.stillIs("Job.batch/migrate", hook)

	e.patch("ConfigMap/web", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.becomes("ConfigMap/web", ".data.k", "good")
	e.write(files{"web/a.yaml": upgradeSource("fixed")["web/a.yaml"], "db/templates/more.yaml": configMap("more", "")})
	e.becomes("ConfigMap/web", ".data.k", "fixed")
	e.appears("ConfigMap/more")
	e.is("Secret/password", ".data.password", password)
	e.ok("resume", "idle")
	e.becomes("ConfigMap/idle", ".data.k", "git")
	e.ok("approve", "held")
	e.vanishes("PersistentVolumeClaim/data")
	e.none("runs of the finished Job", requests.matching(func(r sandbox.Request) bool { return r.Writes() && r.Object.Name == "once" }))
}

// Each file of testdata/clusters holds what a release left in a cluster. They are never written again.
func TestTheClusterOfEveryReleaseIsTakenUpWithNoWrite(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/clusters/*.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := setUpAs(t, sharedSandbox(t), name)
			e.loadFixture(path)
			e.write(upgradeSource("bad"))
			e.takeUp()
		})
	}
}

func TestAnUpgradeThatRendersAnAppDifferentlyWaitsForAPerson(t *testing.T) {
	e := setUp(t)
	// A variable from the cluster stands in for the rules of rendering: both change an output with no commit.
	content := func(version string) files {
		return files{"web/a.yaml": configMap("web", "${V}"), "back/a.yaml": configMap("back", version+"-${V}")}
	}
	const spec = "varsFrom: [{kind: Secret, name: settings}]"
	e.create(opaque("settings", "V: earlier"))
	e.apply(merged(content("good"), files{"trimtab.yaml": docs(app("web", spec), app("back", spec))}), "--wait")
	e.apply(content("bad"), "--wait")
	e.ok("rollback", "back")
	e.apply(nil, "--wait")
	for _, name := range []string{"web", "back"} {
		record := e.record(name)
		record.Progress.Edition, record.Rollout.Pin.Inputs, record.Rollout.Pin.Objects = 0, "", ""
		e.check(e.store.Save(t.Context(), record))
	}
	e.patch("Secret/settings", "somebody", `{"stringData": {"V": "later"}}`)

	requests := e.countRequests()
	e.run("src")
	e.reaches("web", "Pending", "renders it differently")
	e.idle()
	e.reaches("back", "Synced", "rolled back")
	e.none("writes to managed objects", requests.writes())
	e.patch("ConfigMap/web", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.becomes("ConfigMap/web", ".data.k", "earlier")
	e.ok("resume", "web")
	e.becomes("ConfigMap/web", ".data.k", "later")
	e.is("ConfigMap/back", ".data.k", "good-earlier")
}

func TestACommitThatComesWithAnUpgradeAppliesNoNewRuleOfRendering(t *testing.T) {
	e := setUp(t)
	generating := func(literal string) files {
		return files{"web/kustomization.yaml": "secretGenerator: [{name: db, literals: ['" + literal + "'], options: {disableNameSuffixHash: true}}]"}
	}
	apps := func(name string) files {
		return files{"trimtab.yaml": docs(appAt(name, "web", "vars: {V: new}"), app("other", ""))}
	}
	e.apply(merged(apps("web"), generating("password=old"), files{"other/a.yaml": configMap("other", "one")}))
	for _, name := range []string{"web", "other"} {
		record := e.record(name)
		record.Progress.Edition = 0
		e.check(e.store.Save(t.Context(), record))
	}
	e.applyFails(merged(generating("password=${V}"), files{"other/a.yaml": configMap("other", "two")}))
	e.is("ConfigMap/other", ".data.k", "two")
	e.applyFails(apps("renamed"))
	e.contains(e.state("renamed"), "renders it differently")
	e.secretHas("db", "password", "old")
	e.apply(generating("password=${V}er"))
	e.secretHas("db", "password", "newer")
}

// With -program, that build syncs the cluster. Without it, this checks a restart.
func TestAClusterThatAnotherBuildSyncedIsTakenUpWithNoWrite(t *testing.T) {
	t.Parallel()
	name := cmp.Or(*newFixture, "upgrade")
	e := setUpAs(t, sharedSandbox(t), name)
	e.syncForUpgrade()
	if *newFixture != "" {
		e.saveFixture(filepath.Join("testdata", "clusters", name+".yaml"))
	}
	e.program = ""
	e.takeUp()
}

func (e *env) saveFixture(path string) {
	var documents []string
	keep := func(object *unstructured.Unstructured) {
		object.SetResourceVersion("")
		document, err := yaml.Marshal(object.Object)
		e.check(err)
		documents = append(documents, strings.ReplaceAll(string(document), e.dir, fixtureSource))
	}
	keep(e.get("PersistentVolume/" + e.field("PersistentVolumeClaim/data", ".spec.volumeName")))
	for _, kind := range []string{"ConfigMap", "Secret", "PersistentVolumeClaim", "Job.batch", "Deployment.apps"} {
		for _, namespace := range []string{e.stateNamespace, e.id} {
			query := kube.Query{Kind: e.ref(kind + "/any").Kind, Namespace: namespace, Fields: "metadata.name!=kube-root-ca.crt", Full: true}
			objects, _, err := e.client.List(e.Context(), query)
			e.check(err)
			for _, object := range objects {
				keep(object.Content())
			}
		}
	}
	e.check(os.WriteFile(path, []byte(docs(documents...)), 0o644))
}

func (e *env) loadFixture(path string) {
	content, err := os.ReadFile(path)
	e.check(err)
	documents, err := manifest.Decode(path, []byte(strings.ReplaceAll(string(content), fixtureSource, e.dir)))
	e.check(err)
	e.create(namespace(e.stateNamespace))
	for _, document := range documents {
		object := &unstructured.Unstructured{Object: document.Value.(map[string]any)}
		kind := e.ref(object.GroupVersionKind().GroupKind().String() + "/any").Kind
		e.check(e.sandbox.Load(e.Context(), kind.Resource, object))
	}
}
