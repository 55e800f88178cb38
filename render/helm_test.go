package render_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

// printing is a chart whose one ConfigMap has what a template prints as its key k.
func printing(template string) files {
	return rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": configMap("a") + "data:\n  k: >-\n    " + template})
}

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}
`

func umbrella() files {
	job := func(name, phases string) string {
		return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s, annotations: {helm.sh/hook: %q, helm.sh/hook-weight: '-1'}}\n", name, phases)
	}
	return merged(
		rendertest.Chart("chart", `version: 1.2.3
dependencies:
  - {name: db, version: 1.x, alias: main, import-values: [{child: exported, parent: imported}]}
  - {name: db, version: 1.x, alias: spare, condition: spare.enabled}
  - {name: cache, version: 2.0.0, repository: "file://../cache"}`, files{
			"values.yaml":            "global: {tier: gold}\nspare: {enabled: false}\nmain: {size: 2}\nbig: 10000000\ndropped: {a: 1}",
			"values.schema.json":     `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"big": {"type": "number"}}}`,
			"prod.yaml":              "main: {size: 3}\ndropped: null",
			".helmignore":            "draft-*\n",
			"files/a.txt":            "text\n",
			"crds/widgets.yaml":      widgets,
			"templates/draft-a.yaml": "{{ broken",
			"templates/NOTES.txt":    "Installed {{ .Release.Name }}.",
			"templates/_a.tpl":       `{{ define "name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`,
			"templates/hooks.yaml":   job("migrate", "post-install,pre-upgrade") + "---\n" + job("check", "test"),
			"templates/a.yaml": configMap(`{{ include "name" . }}`) + `data:
  all: {{ toJson .Values | quote }}
  big: {{ .Values.big | quote }}
  where: {{ .Release.Namespace }} {{ .Release.Service }} {{ .Release.IsInstall }} {{ .Template.Name }} {{ .Capabilities.KubeVersion.Minor }}
  shape: {{ regexMatch "{(v[0-9])*[^}]*}}$" (.Capabilities | toString) | quote }}
  sum: {{ include (print .Template.BasePath "/hooks.yaml") . | sha256sum }}
  {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
---
{{- "" -}}
` + configMap("joined"),
		}),
		rendertest.Chart("chart/charts/db", "version: 1.4.0", files{
			"values.yaml": "size: 1\nexported: {port: 5432}", "crds/a.yaml": strings.ReplaceAll(widgets, "idget", "adget"),
			"templates/a.yaml": configMap(`{{ include "name" . }}`) + "data: {k: '{{ .Values.size }} {{ .Values.global.tier }}'}",
		}),
		rendertest.Chart("cache", "version: 2.0.0", files{"templates/a.yaml": configMap("cache")}),
	)
}

func TestChartsRenderAsHelmTemplateDoes(t *testing.T) {
	testenv.Runs(t, "helm")
	for name, prepare := range map[string]func(dir string){
		"helm create": func(dir string) {
			rendertest.Run(t, dir, "helm", "create", "chart")
			gittest.WriteFiles(t, dir, files{"chart/prod.yaml": "ingress: {enabled: true}\nautoscaling: {enabled: true}"})
		},
		"subcharts, CRDs and hooks": func(dir string) { gittest.WriteFiles(t, dir, umbrella()) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, r := t.TempDir(), renderer(t, render.Options{})
			prepare(dir)
			r.resolver.Capabilities = func(context.Context) (render.Capabilities, error) {
				return render.Capabilities{KubeVersion: "v1.31.2"}, nil
			}
			spec := render.AppSpec{Path: "chart", Namespace: "shop", Helm: &render.Helm{ValuesFiles: []string{"prod.yaml"}, Values: map[string]any{"replicaCount": 4}}}
			output, err := r.Render(t.Context(), snapshot(t, dir, nil), render.App{Name: "web", Spec: spec})
			testenv.Check(t, err)

			rendertest.Run(t, dir, "helm", "dependency", "build", "chart")
			want := rendertest.Run(t, dir, "helm", "template", "web", "chart", "--include-crds", "--skip-tests",
				"--namespace=shop", "--kube-version=1.31.2", "--values=chart/prod.yaml", "--set-json=replicaCount=4")
			sameObjects(t, output, want)

			rendertest.Run(t, dir, "helm", "package", "chart")
			spec.Helm.Chart = "../chart-" + map[bool]string{true: "0.1.0", false: "1.2.3"}[name == "helm create"] + ".tgz"
			output, err = r.Render(t.Context(), snapshot(t, dir, nil), render.App{Name: "archived", Spec: withRelease(spec, "web")})
			testenv.Check(t, err)
			sameObjects(t, output, want)
		})
	}
}

func withRelease(spec render.AppSpec, name string) render.AppSpec {
	spec.Helm.ReleaseName = name
	return spec
}

func TestAChartSavedOnWindowsRendersAlike(t *testing.T) {
	r, clean := renderer(t, render.Options{}), umbrella()
	const spec = "{path: chart, helm: {valuesFiles: [prod.yaml]}}"
	want := describe(r.declared(t, spec, clean))
	testenv.Lacks(t, want, "error")
	for _, way := range []string{"CRLF", "BOM", "UTF-16LE"} {
		saved := files{"chart/templates/a.yaml~": "{{ broken"}
		for name, text := range clean {
			saved[name] = savings()[way](text)
		}
		// As in helm, a checksum of a template follows its line ends.
		unchanged := files{"chart/files/a.txt": "text\n", "chart/templates/hooks.yaml": clean["chart/templates/hooks.yaml"]}
		if got := describe(r.declared(t, spec, saved, unchanged)); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", way, got, want)
		}
	}
}

func TestABadChartNamesTheFileAndCause(t *testing.T) {
	r := renderer(t, render.Options{})
	r.resolver.Capabilities = func(context.Context) (render.Capabilities, error) {
		return render.Capabilities{KubeVersion: "v1.34.3", Unanswered: []string{"away.example"}}, nil
	}
	metadata := func(fields string) files { return rendertest.Chart("chart", "version: 1.0.0\n"+fields, nil) }
	for want, content := range map[string]files{
		"chart/templates/a.yaml:7":                          printing("{{ .Values.a.b }}"),
		"give a host":                                       printing(`{{ required "give a host" .Values.host }}`),
		`function "env" not defined`:                        printing(`{{ env "HOME" }}`),
		"the output of chart/templates/a.yaml, line 5":      printing("x\n  - y"),
		"the API away.example does not answer":              printing(`{{ .Capabilities.APIVersions.Has "away.example/v1/Thing" }}`),
		"chart/values.yaml:1: invalid YAML":                 {"chart/values.yaml": "a: ["},
		"chart/prod.yaml:1: values must be a mapping":       {"chart/prod.yaml": "- a"},
		"it names prod.yaml, which does not exist":          {"chart/prod.yaml": gittest.Remove},
		"chart is not a chart: it has no Chart.yaml":        {"chart/Chart.yaml": gittest.Remove},
		"missing property 'host'":                           {"chart/values.schema.json": `{"required": ["host"]}`},
		"needs Kubernetes <1.30, but the cluster is v1.34":  metadata("kubeVersion: <1.30"),
		"is a library chart":                                metadata("type: library"),
		"the dependency db: it is not in the charts folder": metadata("dependencies: [{name: db, version: 1.0.0, repository: '@stable'}]"),
		"../db is outside the source":                       metadata("dependencies: [{name: db, version: 1.0.0, repository: 'file://../../db'}]"),
		"Chart.lock has 0.9.0, which is not 1.x": merged(metadata("dependencies: [{name: db, version: 1.x, repository: 'https://charts.invalid'}]"),
			files{"chart/Chart.lock": "dependencies: [{name: db, version: 0.9.0}]"}),
	} {
		_, err := r.declared(t, "{path: chart, helm: {valuesFiles: [prod.yaml]}}", printing("x"), files{"chart/prod.yaml": ""}, content)
		testenv.Fails(t, err, want)
	}
	testenv.Contains(t, describe(r.declared(t, "{path: chart}", printing("x"), files{"chart/values.schema.json": `{"$ref": "file:///absent.json"}`})),
		`"k":"x"`, "the values of chart are not checked")
}

func TestASchemaThatRefersToOtherFilesChecksWhatItStatesItself(t *testing.T) {
	const schema = `{"additionalProperties": false, "properties": {
  "size": {"type": "integer"},
  "not": {"$ref": "https://127.0.0.1:1/a.json", "type": "integer"},
  "either": {"oneOf": [{"$ref": "file:///a.json"}, {"$ref": "#/$defs/b"}]}
}, "$defs": {"b": {"$ref": "b.json"}}}`
	r := renderer(t, render.Options{})
	with := func(schema, values string) (*render.Output, error) {
		chart := rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": configMap("a"), "values.schema.json": schema})
		return r.declared(t, "{path: chart, helm: {values: {"+values+"}}}", chart)
	}
	testenv.Contains(t, describe(with(schema, "size: 1, not: a, either: b")), `"name":"a"`, "are not checked against the other files")
	_, err := with(schema, "size: large")
	testenv.Fails(t, err, "/size", "want integer")
	_, err = with(`{"oneOf": [{"$ref": "a.json"}], "properties": {"a": {"$ref": "#/oneOf/0"}}}`, "a: 1")
	testenv.Check(t, err)
	_, err = with("type: object", "")
	testenv.Fails(t, err, "values.schema.json", "is not JSON")
}

func TestARunawayTemplateSaysWhichLimit(t *testing.T) {
	t.Parallel()
	_, err := renderer(t, render.Options{Timeout: time.Second}).declared(t, "{path: chart}", printing("{{ range 1000000000000 }}{{ end }}"))
	testenv.Fails(t, err, "chart: the render was stopped at the time limit of 1s")
	_, err = renderer(t, render.Options{Memory: 128 << 20, Timeout: time.Hour}).declared(t, "{path: chart}", printing(`{{ range 100000 }}{{ repeat 1000000 "x" }}{{ end }}`))
	testenv.Fails(t, err, "chart: the render was stopped at the memory limit of 128 MiB")
}

// cluster answers from objects, by name.
func cluster(objects map[string]string) func(context.Context, render.Query) ([]byte, error) {
	return func(_ context.Context, q render.Query) ([]byte, error) {
		if object, found := objects[q.Name]; found {
			return []byte(object), nil
		}
		return nil, nil
	}
}

func stored(kind string, data map[string]string) string {
	encoded := map[string]any{}
	for key, value := range data {
		encoded[key] = value
		if kind == "Secret" {
			encoded[key] = []byte(value)
		}
	}
	object, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": kind, "data": encoded})
	return string(object)
}

func TestValuesComeFromFilesThenTheClusterThenTheApp(t *testing.T) {
	r := renderer(t, render.Options{})
	r.resolver.Read = cluster(files{"plain": stored("ConfigMap", files{"values.yaml": "{b: from, c: from}"}), "secret": stored("Secret", files{"pw": "a: hunter2"})})
	output, err := r.declared(t, `{path: chart, helm: {valuesFiles: [one.yaml, ../two.yaml], values: {c: inline}, valuesFrom: [
  {kind: ConfigMap, name: plain}, {kind: Secret, name: secret, valuesKey: pw, targetPath: 'auth.x\.y'}, {kind: Secret, name: absent, optional: true}]}}`,
		printing("{{ toJson .Values }}"), files{"chart/one.yaml": "{z: one, a: one}", "two.yaml": "{a: two, b: two}"})
	testenv.Contains(t, strings.ReplaceAll(describe(output, err), `\`, ""), `{"a":"two","auth":{"x.y":"a: hunter2"},"b":"from","c":"inline","z":"one"}`)
	if !output.Objects[0].Sensitive {
		t.Error("a ConfigMap with a Secret's value is not sensitive")
	}
	_, err = r.declared(t, "{path: chart, helm: {valuesFrom: [{kind: Secret, name: secret, valuesKey: pw}]}}", printing("{{ fail .Values.a }}"))
	testenv.Fails(t, err, "chart/templates/a.yaml", "***")
	testenv.Lacks(t, err.Error(), "hunter2")
}

func TestA11WhatAChartDrawsIsPlayedBack(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {%s}\n"
	chart := rendertest.Chart("chart", "version: 1.0.0", files{
		"templates/bare.yaml": fmt.Sprintf(secret, "bare", `kept: x{{ randAlphaNum 16 }}, keptHash: {{ htpasswd "u" "p" | quote }}, renewed: {{ (genCA "ca" 1).Cert | sha256sum }}`),
		"templates/looked.yaml": `{{ $old := lookup "v1" "Secret" "default" "looked" }}` + "\n" +
			fmt.Sprintf(secret, "looked", `keptOld: {{ if $old }}{{ $old.data.k | b64dec }}{{ else }}x{{ randAlphaNum 16 }}{{ end }}, keptToo: x{{ randAlphaNum 16 }}`),
		"templates/_a.tpl": `{{ define "pw" }}x{{ randAlphaNum 16 }}{{ end }}`,
		"templates/many.yaml": fmt.Sprintf(secret, "many", `
  {{- if .Values.a }}
  added: x{{ randAlphaNum 16 }}, helped: {{ include "pw" . }},
  {{- end }}
  keptBelow: x{{ randAlphaNum 16 }},
  keptHelped: {{ include "pw" . }},
  {{- range $i, $user := compact (list (.Values.a | ternary "added" "") "keptA" "keptB") }}
  {{ $user }}: x{{ randAlphaNum 16 }},
  {{- end }}`),
		"templates/roll.yaml": configMap("roll") + `data: {renewedRoll: x{{ randAlphaNum 16 }}, renewedAt: "{{ now }}", keptKeys: "{{ keys (dict "a" 1 "b" 2 "c" 3 "d" 4) }}"}`,
	})
	var memo []byte
	live := files{}
	fields := func(values string) files {
		r := renderer(t, render.Options{})
		r.resolver.Read, r.resolver.Recall = cluster(live), func(context.Context, string) ([]byte, error) { return memo, nil }
		r.resolver.Remember = func(_ context.Context, _ string, drawn []byte) error { memo = drawn; return nil }
		output, err := r.declared(t, "{path: chart, helm: {values: {"+values+"}}}", chart)
		testenv.Check(t, err)
		found := files{}
		for _, match := range regexp.MustCompile(`"((?:kept|renewed)\w*)":"([^"]+)"`).FindAllStringSubmatch(describe(output, nil), -1) {
			found[match[1]] = match[2]
		}
		return found
	}
	first := fields("a: false")
	live["looked"] = strings.Replace(stored("Secret", files{"k": first["keptOld"]}), "{", `{"metadata": {"labels": {"trimtab.dev/app": "app"}},`, 1)
	restarted, upgraded := fields("a: false"), fields("a: true")
	for name, value := range first {
		if restarted[name] != value || (upgraded[name] == value) != strings.HasPrefix(name, "kept") {
			t.Errorf("%s is %s, after a restart %s, and after an upgrade %s", name, value, restarted[name], upgraded[name])
		}
	}
	if len(first) != 12 {
		t.Errorf("first %v, upgraded %v", first, upgraded)
	}
}

func TestAnObjectKeepsItsReleaseThroughAKustomization(t *testing.T) {
	chart := rendertest.Chart("charts/chart", "version: 1.0.0", files{
		"templates/a.yaml": configMap("fixed") + "  namespace: {{ .Release.Namespace }}",
		"templates/b.yaml": configMap("{{ .Release.Name }}") + "  namespace: x",
		"templates/c.yaml": configMap("{{ .Release.Name }}") + "  namespace: z",
	})
	output, err := renderer(t, render.Options{}).declared(t, "{path: .}", chart, files{
		"kustomization.yaml": "namePrefix: p-\nhelmCharts: [{name: chart, releaseName: one, namespace: a}, {name: chart, releaseName: two, namespace: b}]",
	})
	testenv.Check(t, err)
	var got []string
	for _, o := range output.Objects {
		got = append(got, o.Namespace+"/"+o.Name+" "+o.Release)
	}
	slices.Sort(got)
	if want := "a/p-fixed a/one/chart/1, b/p-fixed b/two/chart/1, x/p-one a/one/chart/1, x/p-two b/two/chart/1, z/p-one a/one/chart/1, z/p-two b/two/chart/1"; strings.Join(got, ", ") != want {
		t.Errorf("the objects and their releases are %q", got)
	}
}

func TestHelmChartsInAKustomization(t *testing.T) {
	r := renderer(t, render.Options{})
	chart := rendertest.Chart("base/charts/chart", "version: 1.0.0", files{
		"values.yaml": "{a: chart, b: chart, c: chart, d: chart}", "crds/a.yaml": widgets,
		"templates/a.yaml":    configMap("{{ .Release.Name }}") + "data: {k: '{{ .Release.Namespace }} {{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d }}', flag: 'on'}",
		"templates/b.yaml":    configMap("placed") + "  namespace: elsewhere",
		"templates/hook.yaml": configMap("hook") + "  annotations: {helm.sh/hook: pre-install}",
	})
	with := func(fields string) string {
		return describe(r.declared(t, "{path: overlay}", chart, files{
			"overlay/kustomization.yaml": "{resources: [../base], namespace: shop, namePrefix: p-}", "base/file.yaml": "{b: file, c: file}", "base/more.yaml": "d: more",
			"base/kustomization.yaml": "helmCharts: [{name: chart, releaseName: web, valuesInline: {c: inline, d: inline}, " + fields + "}]",
		}))
	}
	got := with("valuesFile: file.yaml, additionalValuesFiles: [more.yaml]")
	testenv.Contains(t, got, `"flag":"on","k":"shop chart file inline more"`, `"name":"p-web","namespace":"shop"`, `{"name":"p-placed","namespace":"elsewhere"}`, "p-hook", "base/charts/chart/templates/a.yaml (through overlay/")
	testenv.Lacks(t, got, "widgets")
	got = with("valuesMerge: merge, includeCRDs: true, skipHooks: true")
	testenv.Contains(t, got, "shop chart chart chart chart", "widgets")
	testenv.Lacks(t, got, "p-hook")
	testenv.Contains(t, with("valuesMerge: replace, valuesFile: file.yaml, namespace: own"), "own chart chart inline inline")
}
