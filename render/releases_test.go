package render_test

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

const chartFile = "{apiVersion: v2, name: c, version: 1.0.0}"

func TestObjectsThatTwoReleasesPrintUnderOneNameKeepTheirReleases(t *testing.T) {
	use := func(prefix string) string {
		return "{namePrefix: " + prefix + ", helmGlobals: {chartHome: ../../charts}, helmCharts: [{name: c}]}"
	}
	output, err := renderer(t, render.Options{}).declared(t, "{path: app, namespace: web}", files{
		"charts/c/Chart.yaml":       chartFile,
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
			"c/Chart.yaml":            chartFile,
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
