package render_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestATargetPathSetsWhatHelmsSetStringDoes(t *testing.T) {
	t.Parallel()
	const text, inline = `007,{a}\=b`, "{inline: [{name: ann, password: placeholder}, {name: bob}]}"
	content := merged(printing("{{ toJson .Values }}"), files{
		"chart/values.yaml": "defaults: [{name: admin, password: default}]",
		"chart/prod.yaml":   "{users: [{name: ann}, {name: bob, roles: [a, b]}], auth: {user: ann}}",
		"inline.yaml":       inline,
	})
	dir, r := t.TempDir(), renderer(t, render.Options{})
	gittest.WriteFiles(t, dir, content)
	r.resolver.Read = cluster(files{"login": stored("Secret", files{"pw": text})})
	rendered := func(path string) (*render.Output, error) {
		return r.declared(t, "{path: chart, helm: {valuesFiles: [prod.yaml], values: "+inline+
			", valuesFrom: [{kind: Secret, name: login, valuesKey: pw, targetPath: '"+path+"'}]}}", content)
	}
	for _, path := range []string{
		"auth.password", "users[0].password", "users[1].roles[1]", "users[3].password", "inline[0].password", "inline[1].password",
		"defaults[0].password", "grid[1][0]", `labels.a\.b/c`, `a\[0].b\,c\=d`,
	} {
		output, err := rendered(path)
		testenv.Check(t, err)
		sameObjects(t, output, rendertest.Run(t, dir, "helm", "template", "app", "chart", "--values=chart/prod.yaml", "--values=inline.yaml",
			"--set-string="+path+"="+strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(text)))
	}
	for _, path := range []string{"users[a]", "users[0", "users[-1]", "users[99999999]", "a..b", "a.", "a=b", "a,b", "auth[0]"} {
		_, err := rendered(path)
		testenv.Fails(t, err, "helm.valuesFrom: the targetPath "+path)
	}
}

func TestAChartsScriptKeepsItsOwnVariables(t *testing.T) {
	const script = `${PORT:-8080} ${HOME} ${1} ${#list[@]} ${A%.*} ${A:+x} ${PORT:-${A}} ${A:-${HOME}} ${EMPTY:-${HOME}} $${A} ${TRIMTAB_APP} ${TRIMTAB_PR:-0} ${`
	const want = `"k":"${PORT:-8080} ${HOME} ${1} ${#list[@]} ${A%.*} ${A:+x} ${PORT:-a} a ${HOME} ${A} app 0 ${"`
	const variables = "vars: {A: a, EMPTY: ''}"
	r := renderer(t, render.Options{})
	kustomization := files{"kustomization.yaml": "{helmGlobals: {chartHome: .}, helmCharts: [{name: chart}]}"}
	for _, spec := range []string{"path: chart", "path: .", "path: chart, images: [{name: a, newTag: b}]"} {
		testenv.Contains(t, describe(r.declared(t, "{"+spec+", "+variables+"}", printing(script), kustomization)), want)
	}
	testenv.Contains(t, describe(r.declared(t, "{path: chart, "+variables+"}", printing("x\n  ${KEY}: z"))), `"${KEY}":"z"`)
	testenv.Contains(t, describe(r.declared(t, "{path: chart, "+variables+", helm: {values: {text: 'echo $${A}'}}}", printing("${A} {{ .Values.text }}"))), `"k":"a echo ${A}"`)

	patched := func(patch string) (*render.Output, error) {
		return r.declared(t, "{path: chart, "+variables+", patches: [{patch: '{apiVersion: v1, kind: ConfigMap, "+patch+"}'}]}", printing("${PORT} ${A}"))
	}
	testenv.Contains(t, describe(patched("metadata: {name: a, annotations: {trimtab.dev/substitute: disabled}}")), `"k":"${PORT} ${A}"`)
	_, err := patched(`metadata: {name: a}, data: {own: "${TYPO}"}`)
	testenv.Fails(t, err, "the variable TYPO is not defined")
	_, err = r.declared(t, "{path: chart, "+variables+"}", printing("${TRIMTAB_TYPO}"))
	testenv.Fails(t, err, "chart/templates/a.yaml", "the variable TRIMTAB_TYPO is not defined")
}

func TestTheManifestsBesideAChartAreAppliedToo(t *testing.T) {
	dir, r := t.TempDir(), renderer(t, render.Options{})
	gittest.WriteFiles(t, dir, printing("{{ .Values.kind }}"))
	rendertest.Run(t, dir, "helm", "package", "chart")
	r.resolver.Chart = func(context.Context, string, string, string) ([]byte, error) {
		return os.ReadFile(filepath.Join(dir, "chart-1.0.0.tgz"))
	}
	content := merged(printing("{{ .Values.kind }}"), rendertest.Chart("web/own", "version: 1.0.0", files{"templates/a.yaml": configMap("own")}), files{
		"web/extra.yaml": configMap("extra"), "web/chart/nested.yml": configMap("nested"),
		"web/draft.yaml": configMap("draft"), "web/.trimtabignore": "draft.yaml",
		"web/prod.yaml":    "{apiVersion: v1, kind: Prod, metadata: {name: values}}",
		"web/staging.yaml": "kind: DaemonSet", "web/secrets.yaml": rendertest.NewKey(t).Encrypt("secrets.yaml", "password: hunter2"),
		"built/kustomization.yaml": "{namePrefix: p-, resources: [extra.yaml]}", "built/extra.yaml": configMap("extra"),
	})
	const remote = "repo: 'https://charts.invalid', chart: chart"
	for spec, want := range map[string]string{
		"{path: web, helm: {valuesFiles: [prod.yaml], " + remote + "}}":                 "nested extra a",
		"{path: web, helm: {valuesFiles: [prod.yaml], chart: 'oci://r.invalid/chart'}}": "nested extra a",
		"{path: web, helm: {valuesFiles: [prod.yaml], chart: ../chart}}":                "nested extra a",
		"{path: web, helm: {valuesFiles: [prod.yaml], chart: own}}":                     "nested extra own",
		"{path: built, helm: {" + remote + "}}":                                         "p-extra a",
		"{path: web/extra.yaml, helm: {" + remote + "}}":                                "extra a",
		"{path: web/staging.yaml, helm: {" + remote + "}}":                              "a",
		"{path: chart, helm: {chart: .}}":                                               "a",
		"{helm: {" + remote + "}}":                                                      "a",
	} {
		output, err := r.declared(t, spec, content)
		testenv.Check(t, err)
		var got []string
		for _, o := range output.Objects {
			got = append(got, o.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s renders %q, want %q", spec, got, want)
		}
	}
	const spec = "{path: web, helm: {valuesFiles: [prod.yaml], " + remote + "}}"
	testenv.Contains(t, describe(r.declared(t, spec, content)), `"k":"Prod"`, "web/own: skipped, as the App's chart is chart")
	_, err := r.declared(t, spec, content, files{"web/typo.yaml": "{apiVersion: v1, Kind: ConfigMap, metadata: {name: typo}}"})
	testenv.Fails(t, err, "web/typo.yaml:1", "has no kind")
}

func TestAnOverrideGivesAChartAPathOrLeavesItWithout(t *testing.T) {
	const spec = "{helm: {chart: chart}, clusters: [eu, us], overrides: [{clusters: [eu], helm: {values: {a: 1}}}, {clusters: [us], path: us, helm: {chart: ../chart}}]}"
	s := snapshot(t, t.TempDir(), merged(printing("x"), files{"us/b.yaml": configMap("b"), "trimtab.yaml": declare("App", "app", spec)}))
	apps, err := render.Apps(s, ".", "source")
	testenv.Check(t, err)
	for cluster, want := range map[string]int{"eu": 1, "us": 2} {
		placed, _, _ := apps[0].In(cluster, []render.Cluster{{Name: "eu"}, {Name: "us"}})
		output, err := renderer(t, render.Options{}).Render(t.Context(), s, placed)
		testenv.Check(t, err)
		if len(output.Objects) != want {
			t.Errorf("in %s it renders\n%s", cluster, describe(output, nil))
		}
	}
}
