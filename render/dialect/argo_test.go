package dialect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

const (
	inCluster = "destination: {server: 'https://kubernetes.default.svc', namespace: shop}"
	ownRepo   = "repoURL: '" + ownURL + ".git'"
)

func argoObject(kind, metadata, spec string) string {
	return object("argoproj.io/v1alpha1", kind, metadata, "spec: {"+spec+"}")
}

// application declares a folder of the repository, with more fields of its source and of its spec.
func application(name, path, source, spec string) string {
	return argoObject("Application", name, fmt.Sprintf("%s, source: {%s, path: %s, %s}, %s", inCluster, ownRepo, path, source, spec))
}

func sameAsPrinted(t *testing.T, got string, printed []byte) {
	t.Helper()
	equal(t, got, strings.Join(decode(t, string(printed)), "\n"))
}

func TestAHelmSourceGivesWhatHelmTemplateDoes(t *testing.T) {
	t.Parallel()
	content := merged(valuesChart, files{
		"chart/values.yaml":      "{own: chart, gone: chart, deep: {a: chart, b: chart}, list: [{a: 1}, {a: 2}]}",
		"chart/one.yaml":         "{one: file, two: first, deep: {a: one}, big: 10000000, gone: null}",
		"chart/crds/a.yaml":      object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "as.example.com", ""),
		"chart/templates/b.yaml": configMap("facts", `v: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Values.big }} {{ .Capabilities.APIVersions.Has "a/v1" }} {{ lookup "v1" "ConfigMap" "shop" "live" | len }}"`),
		"env/two.yaml":           "{two: second, deep: {c: two}, list: [{b: 1}]}",
		"env/note.txt":           "a, b\n",
		"inline.yaml":            "{two: inline, big: 20000000, deep: {b: null}}",
	})
	for options, flags := range (files{
		"valueFiles: [one.yaml, ../env/two.yaml], values: '" + content["inline.yaml"] + "'":                                                  "web -n shop --include-crds -f chart/one.yaml -f env/two.yaml -f inline.yaml",
		"valueFiles: [/env/two.yaml, no.yaml, one.yaml], ignoreMissingValueFiles: true, releaseName: other, namespace: away, skipCrds: true": "other -n away -f env/two.yaml -f chart/one.yaml",
		"values: 'one: loses', apiVersions: [a/v1], valuesObject: " + content["inline.yaml"]:                                                 "web -n shop --include-crds -a a/v1 -f inline.yaml",
		`valueFiles: [../env/two.yaml], fileParameters: [{name: deep.note, path: ../env/note.txt}], parameters: [
			{name: text, value: '1', forceString: true}, {name: text, value: loses}, {name: big, value: '30000000'}, {name: 'list[1].a', value: 'true'},
			{name: gone, value: 'null'}, {name: comma, value: 'a,b'}, {name: items, value: '{a,2}'}, {name: 'dot\.ted', value: $ARGOCD_APP_NAME-$$x}]`: `web -n shop --include-crds
			-f env/two.yaml --set-file deep.note=env/note.txt --set-string text=1 --set text=loses --set big=30000000 --set list[1].a=true
			--set gone=null --set comma=a\,b --set items={a,2} --set dot\.ted=web-$x`,
	}) {
		repo := newRepository(t, dialect.ArgoCD)
		repo.setCluster(configMap("live, namespace: shop", ""))
		found := repo.search(content, files{"root/a.yaml": application("web", "chart", "helm: {"+strings.ReplaceAll(options, "\t", " ")+"}", "")})
		printed := rendertest.Run(t, repo.dir, "helm", strings.Fields("template ./chart --name-template "+flags)...)
		sameAsPrinted(t, found.text("web"), printed)
	}
}

func TestKustomizeOptionsGiveWhatKustomizeEditDoes(t *testing.T) {
	t.Parallel()
	content := files{
		"app/kustomization.yaml": "resources: [a.yaml]\nnamePrefix: own-\ncommonAnnotations: {own: a}\ncomponents: [../one]\n" +
			"images: [{name: web, newName: own/web, newTag: '7'}]\nreplicas: [{name: web, count: 2}]\nlabels: [{pairs: {team: own}}]",
		"app/a.yaml":             deployment("web"),
		"one/kustomization.yaml": component + "resources: [a.yaml]", "one/a.yaml": configMap("one", ""),
		"two/kustomization.yaml": component + "resources: [a.yaml]", "two/a.yaml": configMap("two", ""),
	}
	for options, edits := range (files{
		"namePrefix: a-, nameSuffix: -b, namespace: away, replicas: [{name: web, count: '5'}]":        "set nameprefix a-; set namesuffix -- -b; set replicas web=5; set namespace away",
		"images: ['web:2', 'host:5000/side=other@sha256:abc']":                                        "set image web:2 host:5000/side=other@sha256:abc",
		"images: ['web=*:3', 'host:5000/side:4@sha256:abc']":                                          "set image web=*:3 host:5000/side:4@sha256:abc",
		"images: ['web=next:*', 'host:5000/side=host:5000/next']":                                     "set image web=next:* host:5000/side=host:5000/next",
		"commonLabels: {a: $ARGOCD_APP_NAME}, commonAnnotations: {b: $ARGOCD_APP_NAME}":               "add label a:web; add annotation b:$ARGOCD_APP_NAME",
		"commonLabels: {a: b}, labelWithoutSelector: true, labelIncludeTemplates: true":               "add label --without-selector --include-templates a:b",
		"commonLabels: {team: next}, labelWithoutSelector: true, forceCommonLabels: true":             "add label --force --without-selector team:next",
		"components: [../one, ../absent, ../two], ignoreMissingComponents: true":                      "add component ../one ../two",
		`patches: [{target: {kind: Deployment}, patch: '[{"op":"remove","path":"/spec/selector"}]'}]`: `add patch --kind Deployment --patch [{"op":"remove","path":"/spec/selector"}]`,
	}) {
		repo := newRepository(t, dialect.ArgoCD)
		found := repo.search(content, files{"root/a.yaml": application("web", "app", "kustomize: {"+options+"}", "")})
		if err := found.app("web").Err; err != nil {
			t.Errorf("%s: %v", options, err)
			continue
		}
		for edit := range strings.SplitSeq(edits, ";") {
			rendertest.Run(t, filepath.Join(repo.dir, "app"), "kustomize", strings.Fields("edit "+edit)...)
		}
		sameAsPrinted(t, found.text("web"), rendertest.Run(t, repo.dir, "kustomize", "build", "app"))
	}
}

func TestADirectoryIsReadAsArgoCDReadsIt(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	content := files{
		"app/a.yaml": configMap("a", "v: first") + configMap("a", "v: last"), "app/b.yml": configMap("b", ""),
		"app/c.json":       `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}`,
		"app/values.yaml":  "replicas: {{ no manifest",
		"app/skipped.yaml": "# +argocd:skip-file-rendering\n" + configMap("skipped", ""),
		"app/sub/d.yaml":   configMap("d", ""), "app/sub/deep/e.yaml": configMap("e", ""),
	}
	for options, want := range (files{
		"":                                     "a b c",
		"recurse: true":                        "a b c d e",
		"recurse: true, include: '*.yaml'":     "a d e",
		"recurse: true, exclude: 'sub/deep/*'": "a b c d",
		"include: '{a.yaml,*.json}'":           "a c",
		"recurse: true, include: 'sub/*', exclude: '*/e.yaml'": "d",
	}) {
		found := repo.search(content, files{"root/a.yaml": application("web", "app", "directory: {"+options+"}", "")})
		equal(t, options+": "+found.objects("web"), options+": "+want)
		testenv.Lacks(t, found.text("web"), "first")
	}
}

func TestJsonnetGetsItsVariablesAndLibraries(t *testing.T) {
	const options = "directory: {jsonnet: {libs: [vendor], extVars: [{name: app, value: $ARGOCD_APP_NAME}], tlas: [{name: count, value: '1 + 1', code: true}]}}"
	repo := newRepository(t, dialect.ArgoCD)
	found := repo.search(files{
		"root/a.yaml":          application("web", "app", options, ""),
		"vendor/map.libsonnet": "function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}",
		"app/many.jsonnet":     "function(count) [(import 'map.libsonnet')(std.extVar('app') + i) for i in std.range(1, count)]",
		"app/one.jsonnet":      "(import 'map.libsonnet')('one')",
	})
	equal(t, found.objects("web"), "one web1 web2")
	testenv.Fails(t, repo.search(files{"app/one.jsonnet": "error 'broken'"}).app("web").Err, "app/one.jsonnet", "broken")
}

func TestSeveralSourcesLendEachOtherValues(t *testing.T) {
	t.Parallel()
	charts := rendertest.ServeCharts(t, false)
	charts.Publish("remote", "1.2.0", files{"templates/a.yaml": valuesChart["chart/templates/a.yaml"], "large.yaml": "size: large"})
	other := gittest.New(t, "other")
	other.Push(files{"v.yaml": "from: other"})
	otherURL := other.Serve().URL
	repo := newRepository(t, dialect.ArgoCD)
	search := func(helm string) findings {
		sources := fmt.Sprintf("{repoURL: '%s', chart: remote, targetRevision: 1.*, helm: {%s}}, {%s, ref: values, path: app}, {repoURL: '%s', ref: other}", charts.URL, helm, ownRepo, otherURL)
		return repo.search(files{"root/a.yaml": argoObject("Application", "web", inCluster+", sources: ["+sources+"]"), "env/v.yaml": "env: own", "app/a.yaml": configMap("beside", "")})
	}
	found := search("valueFiles: [large.yaml, $values/env/v.yaml, $other/v.yaml, $values/no.yaml, no.yaml], ignoreMissingValueFiles: true")
	equal(t, found.objects("web"), "beside web")
	testenv.Contains(t, found.text("web"), `"values":{"env":"own","from":"other","size":"large"}`)
	for helm, want := range (files{
		"valueFiles: [$values/no.yaml]":                                   "no.yaml, which does not exist",
		"valueFiles: [no.yaml]":                                           "no.yaml",
		"valueFiles: [$typo/v.yaml], ignoreMissingValueFiles: true":       "give one of the sources the ref typo",
		"valueFiles: [$other/../env/v.yaml]":                              "outside its own repository",
		"valueFiles: ['secrets://v.yaml'], ignoreMissingValueFiles: true": "needs a plug-in",
	}) {
		testenv.Fails(t, search(helm).app("web").Err, want)
	}
}

func TestFilesInTheFolderOverrideTheSource(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	found := repo.search(valuesChart, files{
		"root/a.yaml": application("web", "app", "kustomize: {namePrefix: spec-, nameSuffix: -spec}", "") + application("other", "app", "", "") +
			application("db", "chart", "helm: {releaseName: kept, parameters: [{name: a, value: spec}]}", ""),
		"app/kustomization.yaml":       "resources: [a.yaml]",
		"app/a.yaml":                   deployment("a"),
		"app/.argocd-source.yaml":      "{path: elsewhere, kustomize: {namePrefix: all-, images: ['web:2']}}",
		"app/.argocd-source-web.yaml":  "kustomize: {images: ['web:3']}",
		"chart/.argocd-source-db.yaml": "helm: {parameters: [{name: tag, value: '4', forcestring: true}]}",
	})
	testenv.Contains(t, found.text("web"), `"all-a-spec"`, `"web:3"`)
	testenv.Contains(t, found.text("other"), `"all-a"`, `"web:2"`)
	testenv.Contains(t, found.text("db"), `"name":"kept"`, `"values":{"own":"chart","tag":"4"}`)
	found = repo.search(files{"app/.argocd-source.yaml": "kustomize: {imagez: []}"})
	testenv.Fails(t, found.app("web").Err, "app/.argocd-source.yaml:1", "imagez")
}

func TestIgnoredDifferencesNameObjectsAndFields(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	content := files{"app/a.yaml": deployment("a") + deployment("b, namespace: away") + configMap("a", "k/1: v")}
	for rule, want := range (files{
		"group: apps, kind: Deployment, jsonPointers: [/spec/replicas]":                                                                           "[{apps Deployment shop a [/spec/replicas] []} {apps Deployment away b [/spec/replicas] []}]",
		"kind: Deployment, jsonPointers: [/spec/replicas]":                                                                                        "[]",
		"group: '*', kind: '*', name: a, managedFieldsManagers: [hpa]":                                                                            "[{apps Deployment shop a [] [hpa]} { ConfigMap shop a [] [hpa]}]",
		`kind: ConfigMap, jqPathExpressions: ['.data["k/1"]']`:                                                                                    "[{ ConfigMap shop a [/data/k~11] []}]",
		`group: apps, kind: Deployment, namespace: away, jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "b") | .image']`: "[{apps Deployment away b [/spec/template/spec/containers/1/image] []}]",
	}) {
		found := repo.search(content, files{"root/a.yaml": application("web", "app", "", "ignoreDifferences: [{"+rule+"}]")})
		equal(t, found.output("web").Ignore, want)
	}
}

func TestALinkInADirectoryStaysWithinTheSource(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	outside := t.TempDir()
	gittest.WriteFiles(t, outside, files{"a.yaml": configMap("outside", "")})
	gittest.WriteFiles(t, repo.dir, files{"root/a.yaml": application("web", "app", "", ""), "app/a.yaml": configMap("a", ""), "b.yaml": configMap("b", "")})
	testenv.Check(t, os.Symlink("../b.yaml", filepath.Join(repo.dir, "app/b.yaml")))
	equal(t, repo.search().objects("web"), "a b")
	testenv.Check(t, os.Symlink(filepath.Join(outside, "a.yaml"), filepath.Join(repo.dir, "app/c.yaml")))
	testenv.Fails(t, repo.search().app("web").Err, "app/c.yaml")
}
