package render_test

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestVariablesAreValuesOfTheTypeThatTheirFieldHas(t *testing.T) {
	objects := `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${TRIMTAB_APP}-${TRIMTAB_CLUSTER}
spec:
  replicas: "${N}"
  paused: ${OFF:=false}
  template:
    spec:
      containers:
        - args:
            - ${N}
            - ${EMPTY:-${REGION}} $${N} $$N ${TRICK}
          ports:
            - containerPort: ${N}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: w
  labels:
    size: ${N}
spec:
  bare: ${N}
  quoted: "${N}"
  tag: ${TAG}
---
` + configMap("ours") + "  annotations: {trimtab.dev/substitute: disabled}\ndata: {k: '${x#y} $${z}'}\n---\n" +
		configMap("flux") + "  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {f: '${x}'}"
	r := renderer(t, render.Options{})
	r.resolver.Cluster, r.resolver.Vars = "eu", files{"REGION": "cluster", "N": "1"}
	r.resolver.Read = cluster(files{"v": stored("ConfigMap", files{"REGION": "from", "N": "2", "TRIMTAB_APP": "other"})})
	for _, kustomization := range []files{nil, {"app/kustomization.yaml": "resources: [a.yaml]"}} {
		got := describe(r.declared(t, `{path: app, varsFrom: [{kind: ConfigMap, name: v}], vars: {N: "3", EMPTY: "", TAG: "1.10", TRICK: "${N}\n---\nk: v"}}`,
			files{"app/a.yaml": objects}, kustomization))
		testenv.Contains(t, got, `"name":"app-eu"`, `"paused":false,"replicas":3`, `"args":["3","from ${N} $$N ${N}\n---\nk: v"]`, `"containerPort":3`,
			`"size":"3"`, `"bare":3,"quoted":"3","tag":"1.10"`, `"k":"${x#y} $${z}"`, `"f":"${x}"`)
	}
	testenv.Contains(t, describe(r.declared(t, "{path: app}", files{"app/a.yaml": objects})), `"replicas":"${N}"`, "$${N}")
}

func TestABadReferenceNamesItsFileAndField(t *testing.T) {
	r := renderer(t, render.Options{})
	r.resolver.Read = cluster(files{"s": stored("Secret", files{"PW": "hunter2"})})
	for want, object := range map[string]string{
		"app/a.yaml:1: ConfigMap a: data.k: the variable GONE is not defined": configMap("a") + "data: {k: 'x ${GONE}'}",
		"data.k: a ${ starts none of":                                         configMap("a") + "data: {k: '${PW%x}'}",
		"data.${PW}: a variable can stand only in a value":                    configMap("a") + "data: {'${PW}': x}",
		"a variable from a Secret cannot stand in a name":                     configMap("${PW}"),
		"stringData.k: a variable in it is not defined":                       "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: 'a${hunter2}'}}",
		`quote a variable: "${NAME}"`:                                         configMap("a") + "data: {k: ${PW}}",
	} {
		_, err := r.declared(t, "{path: app, varsFrom: [{kind: Secret, name: s}]}", files{"app/a.yaml": object})
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), "hunter2")
	}
	for want, spec := range map[string]string{
		"varsFrom: ConfigMap default/gone does not exist": "varsFrom: [{kind: ConfigMap, name: gone}]",
		"varsFrom[0] needs a name, and the kind":          "varsFrom: [{kind: Pod, name: a}]",
		"TRIMTAB_PR starts with TRIMTAB_":                 "vars: {TRIMTAB_PR: x}",
		"spec.vars has a number where text is wanted":     "vars: {A: 1}",
		"patches[0] needs either patch or path":           "patches: [{}]",
		"helm.version needs helm.repo":                    "helm: {version: 1.0.0}",
	} {
		_, err := r.declared(t, "{path: app, "+spec+"}", files{"app/a.yaml": configMap("a")})
		testenv.Fails(t, err, want)
	}
}

func TestVariablesReachValuesAndOwnTemplatesButNoSubchart(t *testing.T) {
	r := renderer(t, render.Options{})
	content := merged(printing("{{ add1 .Values.count }} {{ .Values.text }} ${A} $${B}"), files{"chart/prod.yaml": "count: ${N}\ntext: ${A} $${N}"},
		rendertest.Chart("chart/charts/theirs", "version: 1.0.0", files{"templates/a.yaml": configMap("theirs") + "data: {script: '${A} $${B} ${C%x}'}"}))
	testenv.Contains(t, describe(r.declared(t, "{path: chart, vars: {A: a, 'N': '1'}, helm: {valuesFiles: [prod.yaml]}}", content)), `"k":"2 a ${N} a ${B}"`, `"script":"${A} $${B} ${C%x}"`)
	_, err := r.declared(t, `{path: chart, vars: {A: "a\nb: c", 'N': '1'}, helm: {valuesFiles: [prod.yaml]}}`, content)
	testenv.Fails(t, err, "chart/prod.yaml: text: the variable A has several lines")
}

func TestPatchesAndImagesGoOverAnyRenderer(t *testing.T) {
	deployment := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, image: 'shop:1', args: ['on']}]}}}}"
	r := renderer(t, render.Options{})
	for name, content := range map[string]files{
		"plain":     {"app/a.yaml": deployment},
		"kustomize": {"app/a.yaml": deployment, "app/kustomization.yaml": "resources: [a.yaml]"},
		"chart":     rendertest.Chart("app", "version: 1.0.0", files{"templates/a.yaml": deployment}),
		"service":   {"app/a.yaml": declare("ServiceDefinition", "web", "{image: 'shop:1', args: ['on']}")},
	} {
		got := describe(r.declared(t, `{path: app, namespace: shop, vars: {R: "5"}, images: [{name: shop, newName: mirror/shop, newTag: "2"}], patches: [{path: p.yaml},
  {target: {kind: Deployment, namespace: shop}, patch: "[{op: add, path: /spec/replicas, value: '${R}'}]"}]}`,
			content, files{"app/p.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, workingDir: /w}]}}}}"}))
		t.Log(name)
		testenv.Contains(t, got, "a.yaml", `"args":["on"]`, `"image":"mirror/shop:2"`, `"replicas":5`, `"workingDir":"/w"`)
	}
	_, err := r.declared(t, "{path: app, patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}'}]}", files{"app/a.yaml": configMap("a")})
	testenv.Fails(t, err, "the App's patches and images", "other")
}

func TestAGeneratedNameFollowsTheVariables(t *testing.T) {
	r := renderer(t, render.Options{})
	name := func(tag string) string {
		output, err := r.declared(t, "{path: a.yaml, vars: {TAG: "+tag+"}}", files{"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: g-}, data: {k: '${TAG}'}}"})
		testenv.Check(t, err)
		return output.Objects[0].Name
	}
	if a, again, b := name("a"), name("a"), name("b"); a != again || a == b {
		t.Errorf("the names are %s, %s and %s", a, again, b)
	}
}
