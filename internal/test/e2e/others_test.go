package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// The tests of this file are about the fields that others own.

const argoOptions = "argocd.argoproj.io/sync-options: "

func TestAnIgnoredPathKeepsWhatAnybodyAddsUnderIt(t *testing.T) {
	e := setUp(t)
	const rules = `ignore: [{kind: ConfigMap, paths: [/data]}, {kind: Secret, paths: [/stringData/k]}, {kind: Service, paths: [/spec/ports/*]},
  {kind: Deployment, paths: [/spec/template/spec/containers/0/env/*, /spec/template/spec/containers/1, /spec/template/spec/containers/*/resources/limits, /spec/template/spec/tolerations/0]}]`
	version := func(number string) files {
		labels := ", labels: {version: v" + number + "}"
		return files{"trimtab.yaml": app("web", rules), "web/a.yaml": docs(
			configMap("a"+labels, number), object("v1", "Secret", "s"+labels, "stringData: {k: v"+number+"}"), service("web"+labels, "[{name: a, port: 80}]"),
			workload{name: "web" + labels, spec: "replicas: 0", container: "env: [{name: A, value: a}]"}.deployment())}
	}
	e.apply(version("1"))
	e.kubectl("", "patch", "configmap/a", "--patch", `{"data": {"added": "1"}}`)
	e.kubectl(object("v1", "ConfigMap", "a", "data: {applied: '1'}"), "apply", "--server-side", "--field-manager=operator", "-f", "-")
	e.kubectl("", "patch", "secret/s", "--patch", `{"stringData": {"k": "rotated"}}`)
	e.kubectl("", "patch", "service/web", "--patch", `{"spec": {"ports": [{"name": "b", "port": 81}]}}`)
	e.kubectl("", "set", "env", "deployment/web", "ADDED=1")
	e.kubectl("", "set", "resources", "deployment/web", "--limits=cpu=1")
	e.kubectl("", "patch", "deployment/web", "--type=json", "--patch", `[{"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "side", "image": "i:1"}},
		{"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"operator": "Exists"}]}]`)
	ports, template := e.field("Service/web", ".spec.ports"), e.field(web, ".spec.template")
	e.ok("diff", "src")

	e.kubectl("", "set", "resources", "deployment/web", "--containers=main", "--requests=cpu=1")
	e.contains(e.exits(1, "diff", "src"), "-          requests:")
	for _, number := range []string{"1", "2"} {
		e.apply(version(number))
		e.is("ConfigMap/a", ".data", `{"added":"1","applied":"1","k":"1"}`)
		e.is("Secret/s", ".data.k", "cm90YXRlZA==")
		e.is("Service/web", ".spec.ports", ports)
		e.is(web, ".spec.template", template)
		e.ok("diff", "src")
	}
	e.kubectl(object("v1", "ConfigMap", "a", ""), "apply", "--server-side", "--field-manager=operator", "-f", "-")
	e.is("ConfigMap/a", ".data", `{"added":"1","k":"1"}`)
}

func TestTheFieldsOfIgnoredManagersAreLeftToThem(t *testing.T) {
	e := setUp(t)
	version := func(image string) string {
		return workload{name: "web", image: image, spec: "replicas: 2, minReadySeconds: 1", container: "env: [{name: A, value: a}], resources: {requests: {cpu: 1m, memory: 1Mi}}"}.deployment()
	}
	r, _ := e.serving(files{"trimtab.yaml": app("web", "ignore: [{kind: Deployment, managers: [autoscaler, kubectl-set]}]"), "web/a.yaml": version("image:1")})
	e.reaches("web", "Synced")
	e.is(web, ".spec.replicas", "2")
	e.patch(web, "autoscaler", `{"spec": {"replicas": 1}}`, "scale")
	resize := func(cpu string, flags ...string) {
		partial := object("apps/v1", "Deployment", "web", "spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: "+cpu+"}}}]}}}")
		e.kubectl(partial, append([]string{"apply", "--server-side", "--field-manager=autoscaler", "-f", "-"}, flags...)...)
	}
	resize("2m", "--force-conflicts")
	e.kubectl("", "set", "env", "deployment/web", "A=b", "B=b")
	e.ok("diff", r.URL)
	e.patch(web, "kubectl-edit", `{"spec": {"minReadySeconds": 2}}`)
	e.becomes(web, ".spec.minReadySeconds", "1")

	e.reaches("web", r.push(files{"web/a.yaml": version("image:2")}), "Synced")
	e.is(web, firstContainer+".image", "image:2")
	e.is(web, ".spec.replicas", "1")
	e.is(web, firstContainer+".env[*].value", "b b")
	e.is(web, firstContainer+".resources.requests", `{"cpu":"2m","memory":"1Mi"}`)
	resize("3m")

	e.patch(web, "kubectl", `{"spec": {"replicas": 0}}`, "scale")
	e.becomes(web, ".spec.replicas", "2")
	r.push(files{"trimtab.yaml": app("web", "ignore: [{managers: [trimtab]}]")})
	e.reaches("web", "Failed", `"trimtab" is not another field manager`)
}

func TestAMergedObjectKeepsWhatPeopleAdd(t *testing.T) {
	e := setUp(t)
	version := func(env string) files {
		return files{"a.yaml": workload{name: annotated("web", "kustomize.toolkit.fluxcd.io/ssa: Merge"), container: "env: [" + env + "]"}.deployment()}
	}
	e.apply(version("{name: A, value: a}, {name: OLD, value: old}"))
	e.kubectl("", "set", "env", "deployment/web", "ADDED=added")
	e.kubectl("", "set", "serviceaccount", "deployment/web", "default")
	e.ok("diff", "src")
	e.kubectl("", "set", "env", "deployment/web", "A=edited")
	testenv.Lacks(t, e.exits(1, "diff", "src"), "-        - name: ADDED")
	e.apply(nil)
	e.is(web, firstContainer+".env[*].value", "a old added")
	e.apply(version("{name: A, value: b}"))
	e.is(web, firstContainer+".env[*].value", "b added")
	e.is(web, ".spec.template.spec.serviceAccountName", "default")
}

func TestAReplacedObjectLosesWhatControllersHaveAdded(t *testing.T) {
	e := setUp(t)
	version := func(number, ip string) files {
		return files{"a.yaml": object("v1", "Service", annotated("web", argoOptions+"Replace=true"), "spec: {ports: [{port: 8"+number+"}], "+ip+"}")}
	}
	e.apply(version("1", ""))
	uid := e.uid("Service/web")
	e.patch("Service/web", "operator", `{"metadata": {"labels": {"seen": "yes"}, "finalizers": ["example.com/a"]}}`)
	e.ok("diff", "src")
	e.write(version("2", ""))
	e.contains(e.exits(1, "diff", "src"), "-    seen:")
	e.apply(nil)
	e.is("Service/web", ".metadata.labels.seen", "")
	e.is("Service/web", ".metadata.finalizers[0]", "example.com/a")
	e.contains(e.applyFails(version("2", "clusterIP: None")), "cannot change in place")
	e.stillIs("Service/web", uid)
}

func TestAForcedReplacementRecreatesWhatHasChanged(t *testing.T) {
	e := setUp(t)
	const both = argoOptions + `"Force=true,Replace=true"`
	version := func(number string) files {
		return files{"a.yaml": docs(
			workload{name: annotated("job", both), image: "image:" + number}.job(),
			workload{name: annotated("forced", argoOptions+"Force=true"), image: "image:" + number}.job(),
			configMap(annotated("changed", both), number), configMap(annotated("same", both), ""),
			configMap(annotated("in-place", argoOptions+"Force=true"), number),
			claim(annotated("data", both, "version: v"+number), ""))}
	}
	e.apply(version("1"), "--wait")
	uids := files{}
	for _, name := range []string{"ConfigMap/changed", "ConfigMap/same", "ConfigMap/in-place", "PersistentVolumeClaim/data"} {
		uids[name] = e.uid(name)
	}
	e.write(version("2"))
	e.contains(e.exits(1, "diff", "src"), "Job/$NS/job would be recreated", "ConfigMap/$NS/changed would be recreated", "data would be configured")
	e.apply(nil, "--wait")
	e.is("Job.batch/job", firstContainer+".image", "image:2")
	e.is("Job.batch/forced", firstContainer+".image", "image:2")
	for name, uid := range uids {
		if recreated := e.uid(name) != uid; recreated != (name == "ConfigMap/changed") {
			t.Errorf("%s: recreated is %t", name, recreated)
		}
	}
	uid := e.uid("ConfigMap/changed")
	e.contains(e.applyFails(files{"a.yaml": version("2")["a.yaml"] + "---\n" + object("v1", "ConfigMap", "bad", "data: {'a b': c}")}), "a b")
	e.stillIs("ConfigMap/changed", uid)
}

func TestAJobThatIsForcedAndReplacedRunsOnceForEachChangeOfItsApp(t *testing.T) {
	e := setUp(t)
	const both = argoOptions + `"Force=true,Replace=true"`
	jobs := docs(workload{name: annotated("stays", both)}.job(), workload{name: annotated("vanishes", both), spec: "ttlSecondsAfterFinished: 0"}.job())
	r, daemon := e.serving(files{"jobs.yaml": jobs, "a.yaml": configMap("a", "1")})
	e.reaches("src", "Synced Healthy")
	e.vanishes("Job.batch/vanishes")
	first := e.uid("Job.batch/stays")

	e.reaches("src", r.push(files{"a.yaml": configMap("a", "2")}), "Synced Healthy")
	second := e.uid("Job.batch/stays")
	if second == first {
		t.Error("the Job has not run again")
	}
	e.vanishes("Job.batch/vanishes")
	e.stop(daemon)
	if runs := strings.Count(daemon.log(), e.expand("msg=created app=src object=Job/$NS/vanishes")); runs != 2 {
		t.Errorf("the Job with a TTL has run %d times", runs)
	}

	later := e.countRequests()
	r.push(files{"README.md": "no change of the App"})
	e.ok("diff", r.URL)
	e.ok("apply", r.URL)
	e.none("writes", later.writes())
	e.run(r.URL)
	e.ok("rollback", "src")
	e.becomes("ConfigMap/a", ".data.k", "1")
	e.reaches("src", "Synced Healthy")
	e.stillIs("Job.batch/stays", second)
}
