package render_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestACachedRenderEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	const remote = "https://git.invalid/r.git"
	apps := func(more string) string {
		return declare("AppSet", "all", "{paths: [plain, base, chart], template: {varsFrom: [{kind: ConfigMap, name: v, optional: true}], "+more+"}}") + "---\n" +
			declare("App", "valued", "{path: chart, helm: {valuesFiles: [prod.yaml]}}")
	}
	// The first of each is how it starts. Names with a colon are the Resolver's.
	choices := map[string][]string{
		"trimtab.yaml":                 {apps(""), apps("vars: {A: own}"), apps("namespace: other"), apps("images: [{name: i, newTag: x}]"), apps("patches: [{path: ../patch.yaml, target: {kind: ConfigMap}}]")},
		"patch.yaml":                   {configMap("any") + "data: {p: one}", configMap("any") + "data: {p: two}"},
		"plain/a.yaml":                 {configMap("a") + "data: {k: '${A:=none}'}", configMap("b"), "{"},
		"plain/service.yaml":           {declare("ServiceDefinition", "s", "{image: i, config: {files: [s.json]}}")},
		"plain/s.json":                 {"[1]", `["${A}"]`},
		"plain/sub/b.yaml":             {configMap("c")},
		"plain/sub/kustomization.yaml": {"resources: [../../base]", "resources: [b.yaml]", "helmGlobals: {chartHome: ../..}\nhelmCharts: [{name: chart}]"},
		".trimtabignore":               {"", "sub/", "a.yaml"},
		"base/kustomization.yaml":      {"resources: [r.yaml, '" + remote + "']", "configMapGenerator: [{name: g, files: [r.yaml]}]"},
		"base/kustomization.yml":       {gittest.Remove, "resources: []"},
		"base/r.yaml":                  {configMap("r"), configMap("s")},
		"chart/Chart.yaml":             {"{apiVersion: v2, name: chart, version: 1.0.0}"},
		"chart/values.yaml":            {"v: one", "v: two"},
		"chart/prod.yaml":              {"v: prod", "v: live"},
		"chart/templates/a.yaml": {
			configMap("t") + `data: {k: "{{ .Values.v }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ (lookup "v1" "ConfigMap" "n" "v").data }}"}`,
			configMap("t") + `data: {k: {{ .Files.Get "prod.yaml" | quote }}}`,
		},
		":variable": {"one", "two"}, ":object": {"one", "two"}, ":version": {"v1.33.0", "v1.34.0"}, ":remote": {"one", "two"},
	}
	remotes := map[string]render.Files{}
	for _, name := range []string{"one", "two", gittest.Remove} {
		remotes[name] = snapshot(t, t.TempDir(), files{"kustomization.yaml": "configMapGenerator: [{name: " + name + "}]"})
	}
	state := files{}
	cached, fresh := renderer(t, render.Options{}), renderer(t, render.Options{})
	resolver := func() render.Resolver {
		return render.Resolver{
			Vars: map[string]string{"A": state[":variable"]},
			Capabilities: func(context.Context) (render.Capabilities, error) {
				return render.Capabilities{KubeVersion: state[":version"]}, nil
			},
			Repository: func(context.Context, string, string) (render.Files, string, error) {
				return remotes[state[":remote"]], state[":remote"], nil
			},
			Read: func(context.Context, render.Query) ([]byte, error) {
				if state[":object"] == gittest.Remove {
					return nil, nil
				}
				return json.Marshal(map[string]any{"kind": "ConfigMap", "data": files{"A": state[":object"]}})
			},
		}
	}
	names, dir := slices.Sorted(maps.Keys(choices)), t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		for _, name := range names {
			state[name] = choices[name][0]
		}
		for range 5 {
			s := snapshot(t, dir, state)
			declared, err := render.Apps(s, ".", "source")
			testenv.Check(t, err)
			cached.resolver, fresh.resolver = resolver(), resolver()
			fresh.renderer.Keep(nil)
			for _, a := range declared {
				if got, want := describe(cached.Render(t.Context(), s, a)), describe(fresh.Render(t.Context(), s, a)); got != want {
					r.Fatalf("%s: cached\n%s\nfresh\n%s", a.Name, got, want)
				}
			}
			name := rapid.SampledFrom(names).Draw(r, "input")
			state[name] = rapid.SampledFrom(append(choices[name], gittest.Remove)).Draw(r, "content")
		}
	})
}

func TestOnlyTheAppsThatReadAFileAreRenderedAgain(t *testing.T) {
	dir, r := t.TempDir(), renderer(t, render.Options{})
	last := map[string]*render.Output{}
	for _, step := range []struct {
		change files
		want   string
	}{
		{merged(rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": configMap("{{ .Values.v }}"), "eu.yaml": "v: a", "us.yaml": "v: b"}), files{
			"trimtab.yaml": declare("AppSet", "folders", "{paths: [one, two, plain]}") + "---\n" +
				declare("App", "eu", "{path: chart, helm: {valuesFiles: [eu.yaml]}}") + "---\n" + declare("App", "us", "{path: chart, helm: {valuesFiles: [us.yaml]}}"),
			"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a"),
			"plain/s.yaml": declare("ServiceDefinition", "s", "{image: i, config: {files: [../s.toml]}}"), "s.toml": "a = 1",
			"one/kustomization.yaml": "resources: [../base]", "two/kustomization.yaml": "resources: [../base]",
		}), "one two plain eu us "},
		{files{"README.md": "x", "one/notes.txt": "x"}, ""},
		{files{"base/a.yaml": configMap("b")}, "one two "},
		{files{"plain/new/q.yaml": configMap("q")}, "plain "},
		{files{"s.toml": "a = 2"}, "plain "},
		{files{"chart/us.yaml": "v: c"}, "us "},
		{files{"chart/templates/a.yaml": configMap("x-{{ .Values.v }}")}, "eu us "},
	} {
		s, rendered := snapshot(t, dir, step.change), ""
		apps, err := render.Apps(s, ".", "source")
		testenv.Check(t, err)
		for _, a := range apps {
			output, err := r.Render(t.Context(), s, a)
			testenv.Check(t, err)
			if output != last[a.Name] {
				last[a.Name], rendered = output, rendered+a.Name+" "
			}
		}
		if rendered != step.want {
			t.Errorf("after %v: rendered %q, want %q", step.change, rendered, step.want)
		}
	}
}
