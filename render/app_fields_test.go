package render_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

var chartOfValues = rendertest.Chart("app", "version: 1.0.0", files{"templates/a.yaml": configMap("a") + "data: {{ toJson .Values }}"})

func TestAnAppsFilesMayBeInAnotherSource(t *testing.T) {
	remote := snapshot(t, t.TempDir(), merged(chartOfValues, files{"app/eu.yaml": "v: eu", "plain/a.yaml": configMap("remote")}))
	r := renderer(t, render.Options{})
	r.resolver.Repository = func(_ context.Context, url, ref string) (render.Files, string, error) {
		if url != "https://git.example/a" || ref != "v2" {
			return nil, "", fmt.Errorf("there is no %q", ref)
		}
		return remote, "commit", nil
	}
	const from = "source: {url: 'https://git.example/a', ref: v2}"
	for spec, want := range (files{
		from + ", path: plain":                               `https://git.example/a//plain/a.yaml:1 {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"remote"}}`,
		from + ", path: app, helm: {valuesFiles: [eu.yaml]}": `"v":"eu"`,
		from:                 `"name":"remote"`,
		from + ", path: own": "error: the path own is not in https://git.example/a",
		from + ", path: app, helm: {valuesFiles: [../../own/a.yaml]}": "outside its own repository",
		from + ", path: plain, components: [../../own]":               "outside its own repository",
		"source: {url: 'https://git.example/a', ref: v3}":             `there is no "v3"`,
	}) {
		testenv.Contains(t, describe(r.declared(t, "{"+spec+"}", files{"own/a.yaml": configMap("own")})), want)
	}
}

func TestComponentsGiveWhatKustomizeMakesOfThem(t *testing.T) {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	parts := files{
		"parts/tls/kustomization.yaml": component + "resources: [a.yaml]\npatches: [{target: {name: a}, patch: '{kind: ConfigMap, metadata: {name: a}, data: {tls: some}}'}]",
		"parts/tls/a.yaml":             configMap("tls"),
		"app/more/kustomization.yaml":  component + "labels: [{pairs: {team: shop}}]\nconfigMapGenerator: [{name: more, literals: [a=b]}]",
	}
	const components = "components: [../parts/tls, more]"
	r := renderer(t, render.Options{})
	judge := func(kustomization string) []byte {
		dir := t.TempDir()
		gittest.WriteFiles(t, dir, merged(parts, files{"app/a.yaml": configMap("a"), "app/kustomization.yaml": kustomization + "resources: [a.yaml]\n" + components}))
		return rendertest.Run(t, dir, "kustomize", "build", "app")
	}
	plain := judge("")
	for _, c := range []struct {
		spec    string
		content files
		want    []byte
	}{
		{"", files{"app/a.yaml": configMap("a"), "app/kustomization.yaml": "namePrefix: x-\nresources: [a.yaml]"}, judge("namePrefix: x-\n")},
		{"", files{"app/a.yaml": configMap("a")}, plain},
		{"", chartOfValues, plain},
		{", helm: {values: {tls: none}}", chartOfValues, plain},
	} {
		output, err := r.declared(t, "{path: app, "+components+c.spec+"}", parts, c.content)
		testenv.Check(t, err)
		sameObjects(t, output, c.want)
		_, err = r.declared(t, "{path: app, components: [more, ../typo]"+c.spec+"}", parts, c.content)
		testenv.Fails(t, err, "../typo, which does not exist")
	}
}

func TestAClustersVariablesChooseAnAppsFiles(t *testing.T) {
	const spec = "{path: '${DIR}', namespace: 'shop-${TRIMTAB_CLUSTER}', helm: {valuesFiles: ['${ENV}.yaml'], optionalValuesFiles: ['${TRIMTAB_CLUSTER}.yaml'], values: {c: inline}}}"
	s := snapshot(t, t.TempDir(), merged(chartOfValues, files{
		"trimtab.yaml": declare("App", "app", spec), "app/prod.yaml": "{a: prod, b: prod}", "app/eu.yaml": "{b: eu, c: eu}",
	}))
	apps, err := render.Apps(s, ".", "source")
	testenv.Check(t, err)
	r := renderer(t, render.Options{})
	for _, c := range []struct {
		cluster string
		vars    files
		want    string
	}{
		{"eu", files{"DIR": "app", "ENV": "prod"}, `{"a":"prod","b":"eu","c":"inline"}`},
		{"us", files{"DIR": "./app/", "ENV": "prod"}, `{"a":"prod","b":"prod","c":"inline"}`},
		{"us", files{"DIR": "app", "ENV": "test"}, "test.yaml, which does not exist"},
		{"us", files{"DIR": "app"}, "give it to the cluster us"},
		{"us", files{"DIR": "../app", "ENV": "prod"}, "the path ../app is outside the source"},
		{"U_S", files{"DIR": "app", "ENV": "prod"}, "not a valid namespace"},
	} {
		placed := apps[0].As(render.Cluster{Name: c.cluster, Vars: c.vars})
		testenv.Contains(t, describe(r.Render(t.Context(), s, placed)), c.want)
		if placed.Err == nil && placed.Spec.Namespace != "shop-"+c.cluster {
			t.Errorf("the namespace in %s is %s", c.cluster, placed.Spec.Namespace)
		}
	}
}

func TestADependencyIsStoredInTheFormThatItNeeds(t *testing.T) {
	apps, err := render.Apps(withConfig(declare("App", "a", "{path: ., dependsOn: [db, {app: cache}, {app: staging, soak: 30m}, {app: crds, until: Applied}]}")), "deploy", "source")
	testenv.Check(t, err)
	testenv.Check(t, apps[0].Err)
	const want = `["db","cache",{"app":"staging","soak":"30m0s"},{"app":"crds","until":"Applied"}]`
	var stored render.AppSpec
	testenv.Check(t, json.Unmarshal([]byte(`{"dependsOn":`+want+`}`), &stored))
	for _, spec := range []render.AppSpec{apps[0].Spec, stored} {
		if encoded, _ := json.Marshal(spec.DependsOn); string(encoded) != want || fmt.Sprint(spec.Dependencies()) != "[db cache staging crds]" {
			t.Errorf("got %s, want %s", encoded, want)
		}
	}
}

func TestAppsHaveTheLabelsOfTheirDeclarations(t *testing.T) {
	config := declare("App", "a, labels: {team: shop}", "{path: .}") + "---\n" + declare("AppSet", "set, labels: {team: all}", "{paths: [apps/db]}") +
		"---\n" + declare("App", "bad, labels: {team: two words}", "{path: .}") + "---\n" + declare("App", "number, labels: {tier: 1}", "{path: .}")
	apps, err := render.Apps(withConfig(config), "deploy", "source")
	testenv.Check(t, err)
	testenv.Contains(t, fmt.Sprint(apps[0].Labels, apps[0].Err, apps[1].Labels, apps[1].Err), "map[team:shop] <nil> map[team:all] <nil>")
	testenv.Fails(t, apps[2].Err, "metadata.labels", "two words")
	testenv.Fails(t, apps[3].Err, "metadata.labels")
}

func TestAFaultInHowAnAppIsSyncedNamesItsField(t *testing.T) {
	for spec, want := range (files{
		"sync: never":                                     `sync is "never", but must be auto or manual`,
		"drift: ignore":                                   "must be repair or report",
		"source: {ref: v2}":                               "source.url must be",
		"components: ['']":                                "components[0]",
		"dependsOn: [1]":                                  "an App's name as text",
		"dependsOn: [null]":                               "dependsOn[0]",
		"dependsOn: [{soak: 1m}]":                         "dependsOn[0]",
		"dependsOn: [{app: a, sook: 1m}]":                 "sook",
		"dependsOn: [{app: a, until: Ready}]":             "must be Healthy or Applied",
		"dependsOn: [{app: a, soak: -1m}]":                "soak is negative",
		"dependsOn: [{app: a, soak: soon}]":               "soon",
		"dependsOn: [{app: a, soak: 1m, until: Applied}]": "leave until out",
		"rollout: {order: [{clusters: [a], soak: -1m}]}":  "soak is negative",
		"ignore: [{kind: A}]":                             "no paths and no managers",
		"ignore: [{managers: [trimtab]}]":                 "not another field manager",
	}) {
		apps, err := render.Apps(withConfig(declare("App", "bad", "{path: ., "+spec+"}")), "deploy", "source")
		testenv.Check(t, err)
		testenv.Contains(t, spec+": "+fmt.Sprint(apps[0].Err), "trimtab.yaml:1", want)
	}
}
