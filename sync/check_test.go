package sync_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

type files = map[string]string

// checkCase is a source, and the texts that each of its faults has, in the order of the Apps.
type checkCase struct {
	name    string
	dialect dialect.Name
	path    string
	options trimsync.CheckOptions
	files   files
	faults  [][]string
}

func (c checkCase) run(t *testing.T) (faults []string) {
	t.Helper()
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, c.files)
	src, err := source.Open(dir, source.Options{})
	testenv.Check(t, err)
	defer src.Close()
	findings, err := trimsync.Job{Source: src, Name: "src", Namespace: "default", Dialect: c.dialect, Path: c.path}.Check(t.Context(), c.options)
	if err != nil {
		faults = append(faults, err.Error())
	}
	for _, finding := range findings {
		for _, text := range finding.Errors {
			faults = append(faults, finding.App+": "+text)
		}
	}
	if len(faults) != len(c.faults) {
		t.Fatalf("found %d faults, want %d:\n%s", len(faults), len(c.faults), strings.Join(faults, "\n"))
	}
	for i, wanted := range c.faults {
		testenv.Contains(t, faults[i], wanted...)
	}
	return faults
}

func checkAll(t *testing.T, cases []checkCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t) })
	}
}

// yaml writes a manifest. With a body of one line, it has five with the separator.
func yaml(apiVersion, kind, metadata, body string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n---\n", apiVersion, kind, metadata, body)
}

func app(name, more string) string {
	return yaml("trimtab.dev/v1alpha1", "App", name, "spec: {path: "+name+", namespace: shop, "+more+"}")
}

func kustomization(name, more string) string {
	return yaml("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name+", namespace: flux-system",
		"spec: {path: "+name+", prune: true, targetNamespace: shop, sourceRef: {kind: GitRepository, name: flux-system}, "+more+"}")
}

func settings(name string) string { return yaml("v1", "ConfigMap", name, "data: {k: v}") }

// deployment has a field of its container on line 14.
func deployment(field string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: main
          image: web:1
          # one more field
          ` + field + "\n"
}

var widgets = yaml("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", `spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, maximum: 9}
                host: {type: string, pattern: '^[a-z]+\.example\.com$'}`)

func TestCheckFindsFaultsBetweenApps(t *testing.T) {
	checkAll(t, []checkCase{{
		name:  "none",
		files: files{"trimtab.yaml": app("a", "") + app("b", "dependsOn: [a]"), "a/x.yaml": settings("a"), "b/x.yaml": settings("b")},
	}, {
		name:   "an unknown dependency is told to the App that names it alone",
		files:  files{"trimtab.yaml": app("a", "dependsOn: [b]") + app("b", "dependsOn: [cahce]"), "a/x.yaml": settings("a"), "b/x.yaml": settings("b")},
		faults: [][]string{{"b: trimtab.yaml:6", "cahce"}},
	}, {
		name:   "a cycle",
		files:  files{"trimtab.yaml": app("a", "dependsOn: [b]") + app("b", "dependsOn: [a]"), "a/x.yaml": settings("a"), "b/x.yaml": settings("b")},
		faults: [][]string{{"a: trimtab.yaml:1", "a -> b -> a"}, {"b: trimtab.yaml:6", "b -> a -> b"}},
	}, {
		name:   "an object of two Apps",
		files:  files{"trimtab.yaml": app("a", "") + app("b", ""), "a/x.yaml": settings("same"), "b/y.yaml": settings("other") + settings("same, namespace: shop")},
		faults: [][]string{{"b: b/y.yaml:6", "ConfigMap/shop/same is declared twice", "a/x.yaml:1"}},
	}, {
		name:  "one name in two namespaces",
		files: files{"trimtab.yaml": app("a", "") + app("b", ""), "a/x.yaml": settings("same"), "b/y.yaml": settings("same, namespace: other")},
	}, {
		name:   "an App that cannot be rendered hides no other fault",
		files:  files{"trimtab.yaml": app("a", "") + app("b", ""), "a/x.yaml": "kind: [", "b/x.yaml": deployment("imagePullPolcy: Always")},
		faults: [][]string{{"a: a/x.yaml"}, {"b: b/x.yaml:14"}},
	}, {
		name: "a Kustomization with kustomize's own apiVersion", dialect: dialect.Flux, path: "cluster",
		files:  files{"cluster/all.yaml": strings.Replace(kustomization("a", ""), "kustomize.toolkit.fluxcd.io/v1", "kustomize.config.k8s.io/v1beta1", 1)},
		faults: [][]string{{"cluster/all.yaml:1", "Flux has no kind Kustomization in kustomize.config.k8s.io"}},
	}, {
		name: "Flux's dependencies", dialect: dialect.Flux, path: "cluster",
		files: files{
			"cluster/all.yaml": kustomization("a", "dependsOn: [{name: b}]") + kustomization("b", "dependsOn: [{name: a}]") + kustomization("c", "dependsOn: [{name: gone}]"),
			"a/x.yaml":         settings("a"), "b/x.yaml": settings("b"), "c/x.yaml": settings("c"),
		},
		faults: [][]string{{"cluster/all.yaml:1", "cycle"}, {"cluster/all.yaml:6", "cycle"}, {"cluster/all.yaml:11", "gone"}},
	}})
}

func TestCheckFindsTheLineOfAFieldThatASchemaRejects(t *testing.T) {
	cronJob := yaml("batch/v1beta1", "CronJob", "nightly", "spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: b}]}}}}}")
	const patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replcas: 2\n"
	checkAll(t, []checkCase{{
		name:   "an unknown field",
		files:  files{"web.yaml": settings("first") + deployment("imagePullPolcy: Always")},
		faults: [][]string{{"web.yaml:19", "Deployment/default/web", "imagePullPolcy"}},
	}, {
		name:   "a file from Windows",
		files:  files{"web.yaml": "\ufeff" + strings.ReplaceAll(deployment("ports: [{containerPort: http}]"), "\n", "\r\n")},
		faults: [][]string{{"web.yaml:14", "containerPort"}},
	}, {
		name:   "in a base",
		path:   "overlay",
		files:  files{"base/web.yaml": deployment("tty: maybe"), "base/kustomization.yaml": "resources: [web.yaml]", "overlay/kustomization.yaml": "{resources: [../base], namePrefix: x-}"},
		faults: [][]string{{"base/web.yaml:14", "tty"}},
	}, {
		name:   "in a patch",
		files:  files{"web.yaml": deployment("tty: true"), "patch.yaml": patch, "kustomization.yaml": "{resources: [web.yaml], patches: [{path: patch.yaml}]}"},
		faults: [][]string{{"patch.yaml:5", "replcas"}},
	}, {
		name:   "in a chart's template",
		path:   "web",
		files:  rendertest.Chart("web", "version: 1.0.0", files{"templates/web.yaml": deployment("imagePullPolcy: {{ .Release.Name }}")}),
		faults: [][]string{{"templates/web.yaml:14", "imagePullPolcy"}},
	}, {
		name: "under a Kustomization of Flux's", dialect: dialect.Flux, path: "cluster",
		files:  files{"cluster/all.yaml": kustomization("a", "postBuild: {substitute: {TTY: maybe}}"), "a/web.yaml": deployment("tty: ${TTY}")},
		faults: [][]string{{"a.flux-system: a/web.yaml:14", "tty"}},
	}, {
		name: "by the CRD of another App",
		files: files{
			"trimtab.yaml": app("a", "") + app("b", ""), "b/crd.yaml": widgets,
			"a/w.yaml": yaml("example.com/v1", "Widget", "good", "spec: {size: 9}") + yaml("example.com/v1", "Widget", "bad", "spec:\n  size: 10"),
		},
		faults: [][]string{{"a: a/w.yaml:10", "Widget/shop/bad", "size"}},
	}, {
		name:  "a kind with no CRD at hand",
		files: files{"w.yaml": yaml("example.com/v1", "Widget", "any", "spec: {size: 10}")},
	}, {
		name:   "a removed API",
		files:  files{"jobs.yaml": settings("first") + cronJob},
		faults: [][]string{{"jobs.yaml:6", "batch/v1beta1", "1.25"}},
	}, {
		name:    "an API that the cluster still has",
		options: trimsync.CheckOptions{KubeVersion: "1.24"},
		files:   files{"jobs.yaml": cronJob},
	}})
}

func TestCheckTellsChartsOfTheAPIsThatOtherAppsBring(t *testing.T) {
	content := rendertest.Chart("a", "version: 1.0.0", files{
		"templates/w.yaml": `{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "it needs widgets" }}{{ end }}` + "\n" + settings("a"),
	})
	content["trimtab.yaml"] = app("a", "")
	checkCase{files: content, faults: [][]string{{"it needs widgets"}}}.run(t)
	checkCase{files: content, options: trimsync.CheckOptions{APIVersions: []string{"example.com/v1"}}}.run(t)
	content["trimtab.yaml"] += app("b", "")
	content["b/crd.yaml"] = widgets
	checkCase{files: content}.run(t)
}

func TestCheckTakesNoStandInForAFault(t *testing.T) {
	key := rendertest.NewKey(t)
	secret := yaml("v1", "Secret", "login, namespace: flux-system", "stringData: {HOST: a.example.com, SIZE: '3'}")
	sealed := key.Encrypt("secret.yaml", strings.TrimSuffix(secret, "---\n"), "--encrypted-regex", "^(data|stringData)$")
	widget := yaml("example.com/v1", "Widget", "w", "spec: {host: '${HOST}'}") + yaml("example.com/v1", "Widget", "x", "spec:\n  size: ${SIZE}")
	const decrypts = "decryption: {provider: sops, secretRef: {name: sops-age}}"
	const substitutes = "postBuild: {substituteFrom: [{kind: Secret, name: login}]}"
	checkAll(t, []checkCase{{
		name:  "an encrypted file",
		files: files{"secret.yaml": sealed},
	}, {
		name:  "variables from the cluster",
		files: files{"trimtab.yaml": app("a", "varsFrom: [{kind: Secret, name: login}]"), "a/crd.yaml": widgets, "a/w.yaml": widget},
	}, {
		name:  "variables from the cluster in built-in kinds",
		files: files{"trimtab.yaml": app("a", "varsFrom: [{kind: ConfigMap, name: sizes}]"), "a/w.yaml": deployment("resources: {limits: {cpu: '${CPU}'}}")},
	}, {
		name:   "a fault beside them",
		files:  files{"trimtab.yaml": app("a", "varsFrom: [{kind: Secret, name: login}]"), "a/w.yaml": deployment("imagePullPolcy: ${POLICY}")},
		faults: [][]string{{"a/w.yaml:14", "imagePullPolcy"}},
	}, {
		name: "Flux's variables from the cluster", dialect: dialect.Flux, path: "cluster",
		files: files{"cluster/all.yaml": kustomization("a", substitutes), "a/crd.yaml": widgets, "a/w.yaml": widget},
	}, {
		name: "Flux's variables from an encrypted file", dialect: dialect.Flux, path: "cluster",
		files: files{
			"cluster/all.yaml": kustomization("a", substitutes) + strings.Replace(kustomization("keys", decrypts), "targetNamespace: shop, ", "", 1),
			"keys/secret.yaml": sealed, "a/crd.yaml": widgets, "a/w.yaml": widget,
		},
	}})
}

func TestCheckShowsNoSecretValue(t *testing.T) {
	faults := checkCase{
		dialect: dialect.Flux, path: "cluster",
		files: files{
			"cluster/all.yaml": kustomization("a", "postBuild: {substituteFrom: [{kind: Secret, name: login}]}") +
				yaml("v1", "Secret", "login, namespace: flux-system", "stringData: {HOST: correct-horse}"),
			"a/crd.yaml": widgets,
			"a/s.yaml":   yaml("v1", "Secret", "s", "stringData: {password: battery-staple}\nimmutable: ${HOST}"),
			"a/w.yaml":   yaml("example.com/v1", "Widget", "w", "spec: {host: '${HOST}'}"),
		},
		faults: [][]string{{"a/s.yaml:5", "immutable"}, {"a/w.yaml:4", "host"}},
	}.run(t)
	testenv.Lacks(t, strings.Join(faults, "\n"), "correct-horse", "battery-staple")
}
