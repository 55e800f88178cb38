package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// incumbent is a repository that another tool has deployed. No controller of that tool runs, so the test writes as one would.
type incumbent struct {
	*env
	repo *remote
	// flags say how the repository is read.
	flags []string
	// deployers are the tool's own objects, and deployed what those have made.
	deployers, deployed []string
}

const (
	fluxKustomizations = "Kustomization.kustomize.toolkit.fluxcd.io/"
	fluxReleases       = "HelmRelease.helm.toolkit.fluxcd.io/"
	argoApplications   = "Application.argoproj.io/"
	argoSets           = "ApplicationSet.argoproj.io/"
	// releasedWeb is the Deployment of Flux's release.
	releasedWeb = "Deployment.apps/$NS-web/web"
)

var toolKinds sync.Once

// besideTools uses the second cluster, as the tests of the first define kinds of these names themselves.
func besideTools(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	needControlPlane(t)
	flux := testenv.Tool(t, "flux")
	testenv.Check(t, startSecond())
	e := setUpOn(t, second)
	e.create(namespace("$NS-state")) // so that no namespace is made for a good reason
	toolKinds.Do(func() {
		installation, err := e.within(exec.Command(flux, "install", "--export", "--components=source-controller,kustomize-controller,helm-controller")).Output()
		e.check(err)
		var definitions []string
		for document := range strings.SplitSeq(string(installation), "\n---\n") {
			if strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
				definitions = append(definitions, document+"\n")
			}
		}
		for _, kind := range []string{"Application", "ApplicationSet"} {
			plural := strings.ToLower(kind) + "s"
			definitions = append(definitions, object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+".argoproj.io",
				fmt.Sprintf("spec: {group: argoproj.io, scope: Namespaced, names: {plural: %s, kind: %s}, versions: [{name: v1alpha1, served: true, storage: true, %s}]}", plural, kind, anything)))
		}
		e.kubectl(docs(definitions...), "apply", "--server-side", "-f", "-")
		e.kubectl(docs(definitions...), "wait", "--for=condition=Established", "-f", "-")
	})
	return e
}

// applyAs has kubectl apply manifests, each of which mark has changed.
func (in *incumbent) applyAs(manifests string, mark func(*unstructured.Unstructured), flags ...string) {
	in.Helper()
	documents, err := manifest.Decode("test.yaml", []byte(in.expand(manifests)))
	in.check(err)
	var marked []byte
	for _, document := range documents {
		u := unstructured.Unstructured{Object: document.Value.(map[string]any)}
		mark(&u)
		encoded, err := u.MarshalJSON()
		in.check(err)
		marked = append(marked, encoded...)
	}
	in.kubectl(string(marked), append([]string{"apply", "-f", "-"}, flags...)...)
}

// asFlux applies as the Kustomization with some name does.
func (in *incumbent) asFlux(name, manifests string) {
	in.Helper()
	in.applyAs(manifests, func(u *unstructured.Unstructured) {
		u.SetLabels(labels.Merge(u.GetLabels(), labels.Set{"kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": in.id}))
	}, "--server-side", "--force-conflicts", "--field-manager=kustomize-controller")
}

// asArgo applies as an Application does that tracks by "annotation" or by "label".
func (in *incumbent) asArgo(tracking, name, manifests string) {
	in.Helper()
	in.applyAs(manifests, func(u *unstructured.Unstructured) {
		if tracking == "label" {
			u.SetLabels(labels.Merge(u.GetLabels(), labels.Set{"app.kubernetes.io/instance": name}))
			return
		}
		id := fmt.Sprintf("%s:%s/%s:%s/%s", name, u.GroupVersionKind().Group, u.GetKind(), cmp.Or(u.GetNamespace(), in.id), u.GetName())
		u.SetAnnotations(labels.Merge(u.GetAnnotations(), labels.Set{"argocd.argoproj.io/tracking-id": id}))
	}, "--field-manager=argocd-controller")
}

// incumbentChart has a hook, and its version in the labels of its pods. marks are more labels of each object.
func incumbentChart(version, marks string) files {
	metadata := ", namespace: '{{ .Values.target | default .Release.Namespace }}', labels: {" + marks + "}"
	return files{
		"web/Chart.yaml":  "apiVersion: v2\nname: web\nversion: " + version,
		"web/values.yaml": "{image: 'image:1', extra: true}",
		"web/templates/all.yaml": docs(
			object("apps/v1", "Deployment", "web"+metadata, `spec: {selector: {matchLabels: {app: web}}, template: {
  metadata: {labels: {app: web, chart: 'web-{{ .Chart.Version | replace "+" "_" }}'}}, spec: {containers: [{name: main, image: '{{ .Values.image }}'}]}}}`),
			object("v1", "ConfigMap", "settings"+metadata, "data: {k: v, {{ if .Values.extra }}extra: here{{ end }} }"),
			object("v1", "Secret", "login"+metadata, "stringData: {password: '{{ .Values.password }}'}"),
			workload{name: annotated("migrate"+metadata, "helm.sh/hook: 'pre-install,pre-upgrade'")}.job()),
	}
}

func fluxObject(kind, name, spec string) string {
	version := map[string]string{"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2", "GitRepository": "source.toolkit.fluxcd.io/v1"}[kind]
	return object(version, kind, name+", namespace: $NS", "spec: {interval: 1m, "+spec+"}")
}

func prunedFolder(name, path, more string) string {
	return fluxObject("Kustomization", name, "path: "+path+", prune: true, sourceRef: {kind: GitRepository, name: src}, "+more)
}

func fluxWebRelease(values string) string {
	return fluxObject("HelmRelease", "web", `targetNamespace: $NS-web, chart: {spec: {chart: ./web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: src}}},
  valuesFrom: [{kind: Secret, name: values}], values: {`+values+"}")
}

func fluxBackEnd(image string) string {
	return docs(workload{name: "api, namespace: $NS", image: image}.deployment(), configMap("api, namespace: $NS", "1"))
}

// fluxFiles has the Kustomization apps, and in that the Kustomization api and the HelmRelease web.
func fluxFiles(url string) files {
	content := files{
		"cluster/all.yaml":  docs(fluxObject("GitRepository", "src", "url: '"+url+"', ref: {branch: main}"), prunedFolder("apps", "./apps", "deletionPolicy: Delete"), namespace("$NS-web")),
		"apps/api.yaml":     prunedFolder("api", "./api", "wait: true"),
		"apps/release.yaml": fluxWebRelease("image: 'image:2'"),
		"api/all.yaml":      fluxBackEnd("image:1"),
	}
	maps.Copy(content, incumbentChart("1.2.3", ""))
	return content
}

// underFlux deploys fluxFiles from a root that only the cluster has.
func underFlux(e *env, repo *remote) *incumbent {
	in := &incumbent{
		env: e, repo: repo, flags: []string{"--dialect=flux", "--path=cluster", "--name=src"},
		deployers: []string{fluxKustomizations + "root", fluxKustomizations + "apps", fluxKustomizations + "api", fluxReleases + "web"},
		deployed:  []string{"Namespace/$NS-web", "Deployment.apps/api", "ConfigMap/api", releasedWeb, "ConfigMap/$NS-web/settings", "Secret/$NS-web/login", "Job.batch/$NS-web/migrate"},
	}
	content := fluxFiles(repo.URL)
	repo.push(content)
	e.create(docs(prunedFolder("root", "./cluster", ""), object("v1", "Secret", "values", "stringData: {values.yaml: 'password: hunter2-hunter2'}")))
	in.asFlux("root", content["cluster/all.yaml"])
	in.asFlux("apps", docs(content["apps/api.yaml"], content["apps/release.yaml"]))
	in.asFlux("api", content["api/all.yaml"])
	for _, name := range in.deployers {
		e.patch(name, "gotk", `{"metadata": {"finalizers": ["finalizers.fluxcd.io"]}}`)
	}
	gittest.WriteFiles(e, e.home, e.expandAll(incumbentChart("1.2.3+abcdef123456", "helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: $NS")))
	in.asHelmController("install")
	return in
}

// asHelmController has the real helm store the release beside the HelmRelease, and put its objects in another namespace.
func (in *incumbent) asHelmController(verb string, flags ...string) {
	in.Helper()
	args := []string{verb, in.id + "-web-web", "web", "--force-conflicts", "--set", "image=image:2,password=hunter2-hunter2,target=" + in.id + "-web"}
	in.helmOK(append(args, flags...)...)
}

func (in *incumbent) argoSpec(path, more string) string {
	return fmt.Sprintf("{project: default, source: {repoURL: %q, path: '%s'}, destination: {server: 'https://kubernetes.default.svc', namespace: $NS}, %s}", in.repo.URL, path, more)
}

const (
	argoAutomated = "syncPolicy: {automated: {prune: true, selfHeal: true}}"
	argoCascade   = "finalizers: [resources-finalizer.argocd.argoproj.io]"
)

// argoApplication is named after the test, since Argo CD's marks name no namespace.
func (in *incumbent) argoApplication(name, more string) string {
	return object("argoproj.io/v1alpha1", "Application", "$NS-"+name+", namespace: $NS, "+argoCascade, "spec: "+in.argoSpec(name, more))
}

func argoShop(image string) string {
	return docs(workload{name: "web", image: image}.deployment(), workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync")}.job(),
		object("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS", ""))
}

// underArgo deploys an App of Apps that only the cluster has: one with a hook, a manual one, and an ApplicationSet.
func underArgo(e *env, tracking string) *incumbent {
	in := &incumbent{
		env: e, repo: e.remote(), flags: []string{"--dialect=argocd", "--path=root", "--name=src"},
		deployers: []string{argoApplications + "$NS-root", argoApplications + "$NS-shop", argoApplications + "$NS-manual", argoSets + "$NS-set", argoApplications + "$NS-one"},
		deployed:  []string{"Deployment.apps/web", "Job.batch/migrate", "ClusterRole.rbac.authorization.k8s.io/$NS", "ConfigMap/manual", "ConfigMap/one"},
	}
	set := object("argoproj.io/v1alpha1", "ApplicationSet", "$NS-set, namespace: $NS",
		"spec: {generators: [{list: {elements: [{name: one}]}}], template: {metadata: {name: '$NS-{{name}}'}, spec: "+in.argoSpec("{{name}}", argoAutomated)+"}}")
	content := files{
		"root/all.yaml": docs(in.argoApplication("shop", argoAutomated), in.argoApplication("manual", ""), set),
		"shop/all.yaml": argoShop("image:1"), "manual/all.yaml": configMap("manual", "1"), "one/all.yaml": configMap("one", "1"),
	}
	in.repo.push(content)
	e.create(docs(in.argoApplication("root", argoAutomated), in.argoApplication("one", argoAutomated)))
	for _, name := range []string{"root", "shop", "manual", "one"} {
		in.asArgo(tracking, e.id+"-"+name, content[name+"/all.yaml"])
	}
	e.patch(argoApplications+"$NS-one", "argocd-applicationset-controller", fmt.Sprintf(
		`{"metadata": {"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "$NS-set", "uid": %q, "controller": true}]}}`, e.uid(argoSets+"$NS-set")))
	return in
}

// underHelm has the real helm install the chart that is the App web.
func underHelm(e *env) *incumbent {
	in := &incumbent{env: e, repo: e.remote(), flags: []string{"--dialect=trimtab"}, deployed: []string{"Deployment.apps/web", "ConfigMap/settings", "Secret/login", "Job.batch/migrate"}}
	content := incumbentChart("1.2.3", "")
	content["trimtab.yaml"] = app("web", "")
	in.repo.push(content)
	gittest.WriteFiles(e, e.home, e.expandAll(content))
	e.helmOK("install", "web", "web")
	return in
}

// takeover gives the arguments of that command for the repository.
func (in *incumbent) takeover(flags ...string) []string {
	return append(append([]string{"takeover", in.repo.URL}, in.flags...), flags...)
}

func (in *incumbent) follow(flags ...string) *process {
	in.Helper()
	return in.run(in.repo.URL, append(flags, in.flags...)...)
}

// noting reads some JSONPaths of objects, and returns a function which checks that they are still the same.
func (in *incumbent) noting(names []string, paths ...string) (areTheSame func()) {
	in.Helper()
	read := func(name string) string { return in.field(name, strings.Join(paths, "} {")) }
	before := map[string]string{}
	for _, name := range names {
		in.exist(name)
		before[name] = read(name)
	}
	return func() {
		in.Helper()
		for _, name := range names {
			if now := read(name); now != before[name] {
				in.Errorf("%s was\n  %s\nand is\n  %s", name, before[name], now)
			}
		}
	}
}
