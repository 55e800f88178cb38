package render_test

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func customObject(name, spec string) string {
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: " + name + "\nspec:\n" + spec + "\n"
}

func TestAReferenceHasTheTypeThatItIsItselfWrittenWith(t *testing.T) {
	const (
		bare, quoted = "  size: ${N}", `  size: "${N}"`
		number, text = `"spec":{"size":3}`, `"spec":{"size":"3"}`
		resources    = "resources: [a.yaml]\n"
	)
	jsonPatch := func(value string) string { return "- op: replace\n  path: /spec/size\n  value: " + value + "\n" }
	const targeted = "patches: [{path: p.yaml, target: {kind: Widget}}]"
	values := printing(`{{ kindOf .Values.a.size }} {{ kindOf .Values.b.size }}`)
	const both = "a:\n  size: ${N}\nb:\n  size: '${N}'\n"
	indented := func(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }
	for name, c := range map[string]struct {
		spec    string
		content files
		want    string
	}{
		"one key in two places": {"", files{"app/a.yaml": customObject("w", "  a:\n  "+bare+"\n  b:\n  "+quoted)}, `{"a":{"size":3},"b":{"size":"3"}}`},
		"items of a list":       {"", files{"app/a.yaml": customObject("w", "  l:\n  - ${N}\n  - '${N}'")}, `"l":[3,"3"]`},
		"aliases":               {"", files{"app/a.yaml": customObject("w", "  a: &n ${N}\n  b: *n\n  c:\n    <<: \n      d: ${N}\n    d: '${N}'")}, `{"a":3,"b":3,"c":{"d":"3"}}`},
		"an exempt object":      {"", files{"app/a.yaml": customObject("w\n  annotations: {trimtab.dev/substitute: disabled}", bare)}, `"size":"${N}"`},
		"two objects of a kustomization": {"", files{
			"app/kustomization.yaml": resources, "app/a.yaml": customObject("a", bare) + "---\n" + customObject("b", quoted),
		}, `"name":"b"},` + text},
		"what kustomize reads otherwise": {"", files{
			"app/kustomization.yaml": resources, "app/a.yaml": customObject("w", "  é: &n ${N}\n  a: *n\n  word: yes"),
		}, `{"a":3,"word":"yes","é":3}`},
		"a patch that quotes": {"", files{
			"app/kustomization.yaml": resources + "patches: [{path: p.yaml}]", "app/a.yaml": customObject("w", bare), "app/p.yaml": customObject("w", quoted),
		}, text},
		"an inline JSON patch": {"", files{
			"app/kustomization.yaml": resources + "patches:\n- target: {kind: Widget}\n  patch: |\n" + indented(jsonPatch("${N}"), "    "), "app/a.yaml": customObject("w", quoted),
		}, number},
		"a replacement": {"", files{
			"app/kustomization.yaml": resources + "replacements: [{source: {kind: Widget, fieldPath: spec.size}, targets: [{select: {kind: Widget}, fieldPaths: [spec.copy]}]}]",
			"app/a.yaml":             customObject("w", bare+"\n  copy: x"),
		}, `{"copy":3,"size":3}`},
		"a merge key": {"", files{
			"app/kustomization.yaml": resources + "patches: [{path: p.yaml}]",
			"app/a.yaml":             "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: ${N}\n    image: a",
			"app/p.yaml":             "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: '${N}', image: b}]}}",
		}, `"containers":[{"image":"b","name":"3"}]`},
		"the App's patch that quotes": {"patches: [{path: p.yaml}]", files{"app/a.yaml": customObject("w", bare), "app/p.yaml": customObject("w", quoted)}, text},
		"the App's JSON patch":        {targeted, files{"app/a.yaml": customObject("w", quoted), "app/p.yaml": jsonPatch("${N}")}, number},
		"a values file":               {"path: chart\n  helm: {valuesFiles: [v.yaml]}", merged(values, files{"chart/v.yaml": both}), "float64 string"},
		"the App's values":            {"path: chart\n  helm:\n    values:\n" + indented(both, "      "), values, "float64 string"},
		"an override": {"path: chart\n  helm:\n    values:\n      a: {size: x}\n      b:\n        size: ${N}\n  overrides:\n  - clusters: [eu]\n    helm:\n      values:\n" +
			indented(both, "        "), values, "float64 string"},
		"valuesInline": {"path: .", merged(values, files{
			"kustomization.yaml": "helmGlobals: {chartHome: .}\nhelmCharts:\n- name: chart\n  valuesInline:\n" + indented(both, "    "),
		}), "float64 string"},
		"a template, beside the same text in its values": {"path: chart\n  helm: {values: {a: {size: '$${N}'}, b: {size: x}}}",
			merged(values, files{"chart/templates/w.yaml": customObject("w", bare+"\n  text: {{ .Values.a.size }}")}), `{"size":3,"text":"${N}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(c.spec, "path:") {
				c.spec = "path: app\n  " + c.spec
			}
			r := renderer(t, render.Options{})
			got := describe(r.placed(t, "\n  vars: {'N': '3'}\n  "+c.spec, c.content))
			testenv.Contains(t, got, c.want)
		})
	}
}

// placed renders an App as it is in the cluster eu.
func (r *testRenderer) placed(t *testing.T, spec string, content files) (*render.Output, error) {
	t.Helper()
	s := snapshot(t, t.TempDir(), merged(content, files{"trimtab.yaml": declare("App", "app", spec)}))
	apps, err := render.Apps(s, ".", "source")
	testenv.Check(t, err)
	app, _, _ := apps[0].In("eu", []render.Cluster{{Name: "eu"}})
	return r.Render(t.Context(), s, app)
}

func TestOnlyATypeThatTheFirstEditionGaveOtherwiseRestsOnTheSecond(t *testing.T) {
	r := renderer(t, render.Options{})
	for spec, want := range map[string]int{"  a: ${N}\n  b: '${N}'": 0, "  a:\n  - ${N}\n  - '${N}'": 2} {
		output, err := r.declared(t, "{path: a.yaml, vars: {'N': '3'}}", files{"a.yaml": customObject("w", spec)})
		testenv.Check(t, err)
		if output.Edition != want {
			t.Errorf("%s rests on the edition %d", spec, output.Edition)
		}
	}
}
