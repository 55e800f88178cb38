package render_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

const chartYAML = "{apiVersion: v2, name: c, version: 1.0.0}"

func TestObjectsThatTwoReleasesPrintUnderOneNameKeepTheirReleases(t *testing.T) {
	use := func(prefix string) string {
		return "{namePrefix: " + prefix + ", helmGlobals: {chartHome: ../../charts}, helmCharts: [{name: c}]}"
	}
	output, err := renderer(t, render.Options{}).declared(t, "{path: app, namespace: web}", files{
		"charts/c/Chart.yaml":       chartYAML,
		"charts/c/templates/a.yaml": configMap("settings"),
		"app/kustomization.yaml":    "resources: [a, b]",
		"app/a/kustomization.yaml":  use("a-"),
		"app/b/kustomization.yaml":  use("b-"),
	})
	testenv.Check(t, err)
	var got []string
	for _, o := range output.Objects {
		got = append(got, o.Name+" "+o.Release)
		testenv.Lacks(t, string(o.JSON), "annotations")
	}
	if got, want := strings.Join(got, ", "), "a-settings web/release-name/c/1, b-settings web/release-name/c/2"; got != want {
		t.Errorf("the objects are %s, want %s", got, want)
	}
}

func TestEachUseOfABaseHasReleasesOfItsOwn(t *testing.T) {
	content := files{
		"base/charts/c/Chart.yaml":       chartYAML,
		"base/charts/c/templates/a.yaml": configMap("settings") + "data: {in: '{{ .Release.Namespace }}', drawn: '{{ randAlphaNum 16 }}'}",
		"base/kustomization.yaml":        "helmCharts: [{name: c, releaseName: db}]",
		"middle/kustomization.yaml":      "resources: [../base]",
		"a/kustomization.yaml":           "{namespace: one, namePrefix: a-, resources: [../middle]}",
		"b/kustomization.yaml":           "{namespace: one, namePrefix: b-, resources: [../middle]}",
		"c/kustomization.yaml":           "{namespace: two, resources: [../base]}",
		"app/kustomization.yaml":         "resources: [../a, ../c, ../b]",
	}
	output, err := renderer(t, render.Options{}).declared(t, "{path: app}", content)
	testenv.Check(t, err)
	var got []string
	drawn := map[string]bool{}
	for _, o := range output.Objects {
		data, _, _ := unstructured.NestedStringMap(o.Content().Object, "data")
		got = append(got, o.Namespace+"/"+o.Name+" in "+data["in"]+" of "+o.Release)
		drawn[data["drawn"]] = true
	}
	slices.Sort(got)
	const want = "one/a-settings in one of one/db/c/1, one/b-settings in one of one/db/c/2, two/settings in two of two/db/c/1"
	if got := strings.Join(got, ", "); got != want || len(drawn) != len(output.Objects) {
		t.Errorf("the objects are %s, with %d different draws", got, len(drawn))
	}
}

func TestAChartThatMayShowItsRevisionIsKnown(t *testing.T) {
	r := renderer(t, render.Options{})
	for _, c := range []struct {
		file, text string
		shows      bool
	}{
		{"templates/_a.tpl", "{{ $.Release.Revision }}", true},
		{"templates/_a.tpl", "{{ with .Release }}{{ .Revision }}{{ end }}", true},
		{"templates/_a.tpl", `{{ index .Release "Revision" }}`, true},
		{"values.yaml", "name: '{{ .Release.Revision }}'", true},
		{"charts/sub/templates/_a.tpl", "{{ .Release.Revision }}", true},
		{"templates/_a.tpl", "{{ .Values.revisionHistoryLimit }} {{ .Values.RevisionHistory }}", false},
		{"README.md", "{{ .Release.Revision }}", false},
		{"templates/NOTES.txt", "{{ .Release.Revision }}", false},
	} {
		output, err := r.declared(t, "{path: c}", files{
			"c/Chart.yaml":            chartYAML,
			"c/charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
			"c/templates/a.yaml":      configMap("a"),
			"c/" + c.file:             c.text,
		})
		testenv.Check(t, err)
		if got := output.Releases[0].ShowsRevision; got != c.shows {
			t.Errorf("with %s in %s, ShowsRevision is %t", c.text, c.file, got)
		}
	}
}
