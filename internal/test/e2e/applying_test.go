package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	web = "Deployment.apps/web"
	// firstContainer is the path of a workload's container.
	firstContainer = ".spec.template.spec.containers[0]"
	force          = `trimtab.dev/force: "true"`
)

// onlyPod waits for a workload to have one pod, and returns its UID.
func (e *env) onlyPod(label string) string {
	e.Helper()
	e.eventually("there is one pod", func() bool { return len(e.pods("app="+label)) == 1 })
	return string(e.pods("app=" + label)[0].UID)
}

// undisturbed checks that a Deployment is still at its first revision, with the same pod.
func (e *env) undisturbed(label, pod string) {
	e.Helper()
	name := "Deployment.apps/" + label
	e.becomes(name, ".status.observedGeneration", e.field(name, ".metadata.generation"))
	e.is(name, `.metadata.annotations.deployment\.kubernetes\.io/revision`, "1")
	if e.onlyPod(label) != pod {
		e.Errorf("the pod of %s was replaced", label)
	}
}

func TestA1WhatKubectlAppliedIsAdoptedInPlace(t *testing.T) {
	for _, how := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(how, func(t *testing.T) {
			e := setUp(t)
			keys := func(data string) string { return object("v1", "ConfigMap", "a", "data: "+data) }
			rest := docs(claim("data", ""), workload{name: "web"}.deployment(), service("web", "[{port: 80}]"))
			e.kubectl(docs(keys(`{x: "1", "y": "2"}`), rest), "apply", how, "-f", "-")
			e.becomes("PersistentVolumeClaim/data", ".status.phase", "Bound")
			volume, address, pod := e.field("PersistentVolumeClaim/data", ".spec.volumeName"), e.field("Service/web", ".spec.clusterIP"), e.onlyPod("web")

			e.write(files{"a.yaml": keys(`{x: "1", "y": "2"}`), "rest.yaml": rest})
			testenv.Lacks(t, e.exits(1, "diff", "src"), "-      dnsPolicy", "-  volumeName")
			e.apply(nil, "--wait")
			e.apply(files{"a.yaml": keys(`{x: "1"}`)})
			e.is("ConfigMap/a", ".data", `{"x":"1"}`)
			e.is("PersistentVolumeClaim/data", ".spec.volumeName", volume)
			e.is("Service/web", ".spec.clusterIP", address)
			e.undisturbed("web", pod)
			e.ok("diff", "src")
		})
	}
}

func TestAnotherToolsObjectIsRefusedUntilAdopted(t *testing.T) {
	for tool, c := range map[string]struct{ manager, marks string }{
		"Flux":        {"kustomize-controller", "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}"},
		"Argo CD":     {"argocd-controller", "annotations: {argocd.argoproj.io/tracking-id: 'apps:apps/Deployment:x/web'}"},
		"Argo CD (f":  {"argocd-controller", "labels: {app.kubernetes.io/instance: apps}"},
		"Helm":        {"helm", "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: apps, meta.helm.sh/release-namespace: x}"},
		"kapp":        {"kapp", "labels: {kapp.k14s.io/app: '17', kapp.k14s.io/association: v1.1}"},
		"Config Sync": {"configsync.gke.io", "annotations: {config.k8s.io/owning-inventory: root, configmanagement.gke.io/managed: enabled}"},
	} {
		t.Run(tool, func(t *testing.T) {
			e := setUp(t)
			theirs := docs(workload{name: "web, " + c.marks}.deployment(), object("v1", "ConfigMap", "a, "+c.marks, "data: {k: '1', old: '1'}"))
			verb, flags := "create", []string{"--adopt"}
			switch tool {
			case "kapp":
				theirs = strings.ReplaceAll(theirs, "{app: web}", "{app: web, kapp.k14s.io/app: '17'}")
			case "Flux", "Config Sync":
				verb = "apply --server-side"
			}
			e.kubectl(theirs, append(strings.Fields(verb), "--field-manager", c.manager, "-f", "-")...)
			pod := e.onlyPod("web")

			content := files{"trimtab.yaml": app("web", ""), "web/a.yaml": docs(workload{name: "web"}.deployment(), configMap("a", "1"), stay)}
			e.contains(e.applyFails(content), "it belongs to "+tool, "--adopt")
			e.absent("ConfigMap/stay")
			e.contains(e.exits(1, "diff", "src", "--adopt"), `-  old: "1"`)
			if tool == "Helm" {
				content["trimtab.yaml"], flags = app("web", "adopt: true"), nil
			}
			e.apply(content, flags...)
			e.is("ConfigMap/a", ".data", `{"k":"1"}`)
			e.is("ConfigMap/a", ".metadata.managedFields[*].manager", "trimtab")
			testenv.Lacks(t, e.field(web, ".metadata.labels")+e.field(web, ".metadata.annotations"), "fluxcd", "argocd", "helm", "Helm", "kapp", "config.k8s.io", "gke.io", "instance")
			e.undisturbed("web", pod)

			e.apply(files{"web/a.yaml": docs(workload{name: "web", spec: "minReadySeconds: 1"}.deployment(), stay)})
			e.undisturbed("web", pod)
			e.absent("ConfigMap/a")
		})
	}
}

func TestA2DroppingReplicasForAnAutoscalerKeepsTheScale(t *testing.T) {
	e := setUp(t)
	r, _ := e.serving(files{"a.yaml": workload{name: "web", spec: "replicas: 6"}.deployment()})
	e.reaches("src", "Synced Healthy")
	hpa := object("autoscaling/v2", "HorizontalPodAutoscaler", "web", "spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
	e.reaches("src", r.push(files{"a.yaml": docs(workload{name: "web"}.deployment(), hpa)}), "Synced")
	e.is(web, ".spec.replicas", "6")
	e.is(web, ".metadata.generation", "1")

	e.patch(web, "autoscaler", `{"spec": {"replicas": 8}}`, "scale")
	e.reaches("src", r.push(files{"a.yaml": docs(workload{name: "web", image: "image:2"}.deployment(), hpa)}), "Synced Healthy")
	e.is(web, ".spec.replicas", "8")
}

func TestA3AKeyThatLeavesStringDataGoes(t *testing.T) {
	e := setUp(t)
	for _, key := range []string{"old", "new"} {
		e.apply(files{"a.yaml": object("v1", "Secret", "s", "stringData: {"+key+": v}")})
	}
	e.is("Secret/s", ".data", `{"new":"dg=="}`)
}

func TestA4ListsThatMergeBadlyConvergeInPlace(t *testing.T) {
	e := setUp(t)
	e.create(workload{name: "web", container: "env: [{name: A, value: '1'}, {name: A, value: '2'}]"}.deployment())
	uid := e.uid(web)
	r, _ := e.serving(files{"a.yaml": docs(workload{name: "web", container: "env: [{name: A, value: '3'}]"}.deployment(), service("web", "[{name: http, port: 80}]"))})
	e.reaches("src", "Synced")
	e.is(web, firstContainer+".env[*].value", "3")
	e.stillIs(web, uid)

	uid = e.uid("Service/web")
	for _, editor := range []string{"kubectl-edit", "some-dashboard"} {
		e.patch("Service/web", editor, `{"spec": {"ports": [{"name": "http", "port": 81}]}}`)
		e.becomes("Service/web", ".spec.ports[*].port", "80")
	}
	e.stillIs("Service/web", uid)

	r.push(files{"b.yaml": workload{name: "twice", container: "env: [{name: B, value: '1'}, {name: B, value: '2'}]"}.deployment()})
	e.reaches("src", "Failed", "b.yaml:1", "Deployment/$NS/twice", `name="B"`)
}

func TestA5OnlyAnImmutableChangeThatWasAskedForRecreates(t *testing.T) {
	e := setUp(t)
	job := func(name, image string) string { return workload{name: name, image: image}.job() }
	e.apply(files{
		"web.yaml": workload{name: annotated("web", force)}.deployment(), "pvc.yaml": claim(annotated("data", force), "storageClassName: a"),
		"jobs.yaml":  docs(job(annotated("ours", force), "image:1"), job(annotated("flux", "kustomize.toolkit.fluxcd.io/force: enabled"), "image:1")),
		"plain.yaml": job("plain", "image:1"),
	}, "--wait")
	uids := files{}
	for _, name := range []string{web, "PersistentVolumeClaim/data", "Job.batch/ours", "Job.batch/flux", "Job.batch/plain"} {
		uids[name] = e.uid(name)
	}

	e.contains(e.applyFails(files{"web.yaml": workload{name: annotated("web", force), spec: "replicas: -1"}.deployment()}), "web.yaml:1", "spec.replicas")
	e.stillIs(web, uids[web])
	e.contains(e.applyFails(files{"web.yaml": workload{name: annotated("web", force)}.deployment(), "plain.yaml": job("plain", "image:2")}), "spec.template: field is immutable", "trimtab.dev/force")
	e.stillIs("Job.batch/plain", uids["Job.batch/plain"])

	e.write(files{
		"plain.yaml": job("plain", "image:1"), "pvc.yaml": claim(annotated("data", force), "storageClassName: b"),
		"jobs.yaml": docs(job(annotated("ours", force), "image:2"), job(annotated("flux", "kustomize.toolkit.fluxcd.io/force: enabled"), "image:2")),
	})
	e.contains(e.exits(1, "diff", "src"), "Job/$NS/ours would be recreated", "PersistentVolumeClaim/$NS/data would be held")
	e.contains(e.apply(nil, "--wait"), "PersistentVolumeClaim/$NS/data held: it must be deleted and created again")
	for _, name := range []string{"Job.batch/ours", "Job.batch/flux"} {
		e.is(name, firstContainer+".image", "image:2")
	}
	e.stillIs("PersistentVolumeClaim/data", uids["PersistentVolumeClaim/data"])
	e.ok("approve", "src")
	e.apply(nil, "--wait")
	e.is("PersistentVolumeClaim/data", ".spec.storageClassName", "b")
}

func TestA6AChoiceThatExcludesALiveFieldSucceedsInPlace(t *testing.T) {
	e := setUp(t)
	e.create(workload{name: "probed", container: "livenessProbe: {tcpSocket: {port: 80}}, env: [{name: A, value: a}]"}.deployment())
	e.apply(files{"a.yaml": workload{name: "web"}.deployment()})
	uid := e.uid(web)
	e.write(files{
		"a.yaml": workload{name: "web", spec: "strategy: {type: Recreate}"}.deployment(),
		"b.yaml": workload{name: "probed", container: "livenessProbe: {exec: {command: [x]}}, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"}.deployment(),
	})
	e.contains(e.exits(1, "diff", "src"), "+    type: Recreate")
	e.apply(nil)
	e.stillIs(web, uid)
	e.is(web, ".spec.strategy", `{"type":"Recreate"}`)
	e.is("Deployment.apps/probed", firstContainer+".livenessProbe.tcpSocket", "")
	e.apply(files{"a.yaml": workload{name: "web"}.deployment()})
	e.is(web, ".spec.strategy.type", "RollingUpdate")
}

func TestA7NullEmptyAndAbsentStayDistinct(t *testing.T) {
	opts := func(more string) string {
		return "schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {keep: {type: integer}, opts: {type: object, " + more + "}}}}}}"
	}
	for name, schema := range (files{
		"untyped": anything, "typed": opts("properties: {a: {type: integer}}"), "nullable": opts("nullable: true, additionalProperties: {type: integer}"),
	}) {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.write(files{"crd.yaml": crd("{name: v1, served: true, storage: true, " + schema + "}")})
			specs := []string{`{"keep":1,"opts":{"a":1}}`, `{"keep":1,"opts":{}}`, `{"keep":1}`}
			if name != "typed" {
				specs = append(specs, specs[0], `{"keep":1,"opts":null}`, specs[1])
			}
			for _, spec := range specs {
				e.apply(files{"w.yaml": widget("w", spec)})
				e.is(widgetKind+"/w", ".spec", spec)
			}
			again := e.countRequests()
			e.apply(nil)
			e.none("writes once converged", again.writes())
		})
	}
}

func TestA8AnAggregatedRoleIsWrittenOnce(t *testing.T) {
	e := setUp(t)
	role := func(name, body string) string {
		return object("rbac.authorization.k8s.io/v1", "ClusterRole", name, body)
	}
	e.create(role("$NS-part, labels: {part-of: $NS}", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"))
	writes := e.countRequests()
	e.serving(files{"a.yaml": role("$NS", "rules: []\naggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: $NS}}]}")})
	e.becomes("ClusterRole.rbac.authorization.k8s.io/$NS", ".rules[*].resources[*]", "pods")
	e.idle()
	if found := writes.to("patch", "$NS"); len(found) != 1 {
		t.Errorf("writes: %s", found)
	}
}

func TestA9RewritesAndInjectionsAreStable(t *testing.T) {
	e := setUp(t)
	e.webhook("MutatingWebhookConfiguration", "configmaps", func(r *admissionRequest) verdict {
		if r.Name != "a" {
			return verdict{}
		}
		return verdict{patch: `[{"op": "replace", "path": "/data/k", "value": "rewritten"}]`}
	})
	const hook = "ValidatingWebhookConfiguration.admissionregistration.k8s.io/$NS"
	e.serving(files{"a.yaml": docs(configMap("a", "ours"),
		webhookManifest("ValidatingWebhookConfiguration", "limitranges", strings.Replace(e.deadBackend(), "}", ", caBundle: Cg==}", 1)))})
	e.reaches("src", "Synced")
	writes := e.countRequests()
	e.patch("ConfigMap/a", "controller", `{"metadata": {"annotations": {"seen": "yes"}}}`)
	e.kubectl("", "patch", "validatingwebhookconfiguration/$NS", "--field-manager=injector", "--patch", `{"webhooks": [{"name": "test.example.com", "clientConfig": {"caBundle": "Y2E="}}]}`)
	e.idle()
	e.none("writes", writes.writes())
	e.is(hook, ".webhooks[0].clientConfig.caBundle", "Y2E=")
	e.is("ConfigMap/a", ".data.k", "rewritten")
}

func TestA9AFightIsReportedAndBacksOff(t *testing.T) {
	e := setUp(t)
	e.serving(files{"a.yaml": configMap("a", "ours")})
	e.reaches("src", "Synced Healthy")
	writes := e.countRequests()
	fight := func() { e.patch("ConfigMap/a", "rival-controller", `{"data": {"k": "theirs"}}`) }
	e.eventually("the fight is reported", func() bool {
		fight()
		return containsAll(e.state("src"), []string{"Degraded", "rival-controller", "ignore rule"})
	})
	renewals := e.countRequests()
	e.eventually("it has gone on for a while", func() bool { fight(); return len(renewals.matching(isRenewal)) >= 2 })
	if found := writes.writes(); len(found) > 8 {
		t.Errorf("%d writes", len(found))
	}
	e.becomes("ConfigMap/a", ".data.k", "ours")
}

func TestA10AnAddedVariableGoesAndARestartStays(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": workload{name: "web"}.deployment()})
	e.kubectl("", "rollout", "restart", "deployment/web")
	const restartedAt = `.spec.template.metadata.annotations.kubectl\.kubernetes\.io/restartedAt`
	restart := e.field(web, restartedAt)
	e.ok("diff", "src")
	e.kubectl("", "set", "env", "deployment/web", "ADDED=1")
	e.contains(e.exits(1, "diff", "src"), "would be repaired", "- name: ADDED")

	e.run("src")
	e.becomes(web, firstContainer+".env", "")
	e.kubectl("", "set", "env", "deployment/web", "AGAIN=1")
	e.becomes(web, firstContainer+".env", "")
	e.is(web, restartedAt, restart)
	if restart == "" {
		t.Error("there was no restart")
	}
}

func TestIgnoredFieldsAreSetOnceAndThenLeftAlone(t *testing.T) {
	e := setUp(t)
	version := func(value string) string {
		return docs(workload{name: "web", spec: "replicas: 2", container: "env: [{name: A, value: " + value + "}]"}.deployment(), workload{name: "other", spec: "replicas: 1"}.deployment())
	}
	r, _ := e.serving(files{
		"trimtab.yaml": app("web", "ignore: [{kind: Deployment, name: web, paths: [/spec/replicas, /spec/template/spec/containers/*/image, /metadata/labels/a~1b]}]"),
		"web/a.yaml":   version("one"),
	})
	e.reaches("web", "Synced Healthy")
	e.is(web, ".spec.replicas", "2")
	e.kubectl("", "set", "image", "deployment/web", "main=updated:9")
	e.kubectl("", "label", "deployment/web", "a/b=c")
	e.kubectl("", "scale", "deployment/web", "deployment/other", "--replicas=3")
	e.becomes("Deployment.apps/other", ".spec.replicas", "1")
	e.reaches("web", r.push(files{"web/a.yaml": version("two")}), "Synced Healthy")
	e.is(web, firstContainer+".env[0].value", "two")
	e.is(web, firstContainer+".image", "updated:9")
	e.is(web, ".spec.replicas", "3")
	e.is(web, ".metadata.labels.a/b", "c")
	e.ok("diff", r.URL)
}

func TestMarkersThatSayNotToApplyOrOnlyToCreate(t *testing.T) {
	e := setUp(t)
	skip := []string{
		`config.kubernetes.io/local-config: "true"`, "kustomize.toolkit.fluxcd.io/reconcile: disabled", "kustomize.toolkit.fluxcd.io/ssa: Ignore",
		"argocd.argoproj.io/hook: Skip", "helm.sh/hook: pre-instal",
	}
	once := []string{"kustomize.toolkit.fluxcd.io/ssa: IfNotPresent", "client.lifecycle.config.k8s.io/mutation: ignore"}
	version := func(value string, marked bool) files {
		all := []string{configMap(annotated("applied", `config.kubernetes.io/local-config: "false"`), value), configMap("paused", value)}
		for i, mark := range skip {
			all = append(all, configMap(annotated(fmt.Sprint("never", i), mark), value))
			if !marked {
				mark = ""
			}
			all = append(all, configMap(annotated(fmt.Sprint("later", i), mark), value))
		}
		for i, mark := range once {
			all = append(all, configMap(annotated(fmt.Sprint("once", i), mark), value), configMap(annotated(fmt.Sprint("found", i), mark), value))
		}
		return files{"a.yaml": docs(all...)}
	}
	e.create(docs(configMap("found0", "0"), configMap("found1", "0")))
	e.contains(e.apply(version("1", false)), "never0 is not applied", "never4 is not applied")
	e.kubectl("", "annotate", "configmap/paused", "kustomize.toolkit.fluxcd.io/reconcile=disabled")
	e.apply(version("2", true))
	e.is("ConfigMap/applied", ".data.k", "2")
	e.is("ConfigMap/paused", ".data.k", "1")
	for i := range skip {
		e.absent(fmt.Sprint("ConfigMap/never", i))
		e.is(fmt.Sprint("ConfigMap/later", i), ".data.k", "1")
	}
	for i := range once {
		e.is(fmt.Sprint("ConfigMap/once", i), ".data.k", "1")
		e.is(fmt.Sprint("ConfigMap/found", i), ".data.k", "0")
		e.is(fmt.Sprint("ConfigMap/found", i), appLabel, "src")
	}
}

func TestNoAppMayApplyARecord(t *testing.T) {
	e := setUp(t)
	for _, name := range []string{"trimtab.cluster", "forged, labels: {state.trimtab.dev/type: app}"} {
		e.contains(e.applyFails(files{"a.yaml": configMap(name+", namespace: $NS-state", "")}), "kept for trimtab's records")
	}
}

func TestSecretValuesReachNoOutput(t *testing.T) {
	e := setUp(t)
	const first, second, byHand = "first-s3cret", "second-s3cret", "by-hand-s3cret"
	secret := func(name, body string) string { return object("v1", "Secret", name, body) }
	e.kubectl(secret("s", "stringData: {k: "+byHand+"}"), "apply", "-f", "-")
	// This webhook echoes what it is sent, as careless policies do.
	e.webhook("ValidatingWebhookConfiguration", "secrets", func(r *admissionRequest) verdict {
		_, data, _ := strings.Cut(string(r.Object.Raw), `"data"`)
		if r.Name == "denied" {
			return verdict{deny: "no: " + data + " " + second}
		}
		return verdict{warn: "seen: " + data}
	})
	r := e.remote()
	r.push(files{"a.yaml": docs(stay, secret("s", "stringData: {k: "+first+"}"))})
	seen := e.exits(1, "diff", r.URL) + e.exits(1, "diff", r.URL, "-o", "json") + e.ok("render", r.URL) + e.ok("apply", r.URL, "--dry-run")
	e.contains(seen, "-  k: '*** (before)'", "+  k: '*** (after)'")

	daemon := e.run(r.URL, "--log-level=debug")
	e.holds("src", inventory.HoldReplacesData, "s")
	e.ok("approve", "src")
	e.reaches("src", "Synced", "0 held")
	for _, bad := range []string{
		secret("denied", "stringData: {k: "+second+"}"), secret("b", "data: {k: "+second+"}"), secret("b", "stringData: {k: ["+second+"]}"),
		secret("c", "stringData: {k: 7355608123}"), secret("b", "stringData: "+second), secret("b", "stringData: {k: *"+second+"}"),
		secret("b", "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: "+second+"}"), secret("b", "stringDate: {k: "+second+"}"),
		docs(secret("b", "stringData: {k: "+second+"}"), service("s", "[{port: 80, protocol: "+second+"}]")),
	} {
		r.reports("src", r.push(files{"b.yaml": bad}), "phase: Failed", "b.yaml")
		seen += e.exits(2, "diff", r.URL) + e.ok("status", "src", "-o", "yaml")
	}
	r.push(files{"a.yaml": stay, "b.yaml": remove})
	e.vanishes("Secret/s")

	seen += daemon.log() + r.BareGit("log", "-p", "trimtab/status") + e.kubectl("", "get", "configmaps,events,leases", "--namespace", e.stateNamespace, "-o", "yaml") + fmt.Sprint(e.record("src"))
	e.contains(daemon.log(), "seen: ", "no: ")
	for _, value := range []string{first, second, byHand, "7355608123"} {
		for line := range strings.Lines(seen) {
			testenv.Lacks(t, line, value, base64.StdEncoding.EncodeToString([]byte(value)))
		}
	}
}

func TestAServiceThatTurnsHeadlessIsRecreatedOnlyIfAsked(t *testing.T) {
	e := setUp(t)
	web := func(name, more string) files {
		return files{"a.yaml": object("v1", "Service", name, "spec: {ports: [{port: 80}], "+more+"}")}
	}
	e.apply(web("web", ""))
	e.contains(e.applyFails(web("web", "clusterIP: None")), "trimtab.dev/force")
	e.exits(2, "diff", "src")
	e.contains(e.apply(web(annotated("web", "trimtab.dev/force: 'true'"), "clusterIP: None")), "recreated")
	e.is("Service/web", ".spec.clusterIP", "None")
}
