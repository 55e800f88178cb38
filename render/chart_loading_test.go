package render_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/resource"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

// awkwardChart is laid over a chart in the folder chart, whose values file is prod.yaml.
type awkwardChart struct {
	files files
	// links lead from a name to a target.
	links files
	// packed are folders that helm package turns into the named archives.
	packed files
	// builds is true if helm needs helm dependency build first.
	builds bool
	// refusal is part of trimtab's error, where helm refuses the chart too.
	refusal string
	// redefined is true if the first edition of the rules gave other objects.
	redefined bool
}

// telling is a chart whose ConfigMap shows all that was loaded for it.
func telling(dir, fields string, more files) files {
	const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Template.BasePath | replace "/" "." }}}
data:
  chart: {{ toJson .Chart | quote }}
  values: {{ toJson .Values | quote }}
  printed: {{ print .Values | quote }}
  files: {{ toJson .Files | quote }}
`
	return rendertest.Chart(dir, fields, merged(files{"templates/all.yaml": template}, more))
}

func top(fields string, more files) files { return telling("chart", "version: 1.0.0\n"+fields, more) }

func sub(name string, more files) files { return telling("chart/charts/"+name, "version: 1.0.0", more) }

func crd(kind string) string { return strings.ReplaceAll(widgets, "idget", kind) }

func TestAChartsFilesAreLoadedAsHelmLoadsThem(t *testing.T) {
	t.Parallel()
	const summed = `data: {sum: {{ include (print .Template.BasePath "/a.yaml") . | sha256sum }}}`
	compareWithHelm(t, map[string]awkwardChart{
		"the top chart's rules hold in subcharts": {redefined: true, files: merged(
			top("", files{".helmignore": "*.md\ndraft.yaml\ncharts/db/crds/\n/a.txt\ntemplates/own.yaml\n"}),
			sub("db", files{"a.md": "a", "a.txt": "a", "templates/draft.yaml": configMap("draft"), "templates/own.yaml": configMap("own"), "crds/a.yaml": widgets}))},
		"a subchart's own rules do not": {redefined: true, files: sub("db", files{".helmignore": "a.*", "a.txt": "a", "templates/a.yaml": configMap("a")})},
		"nor does a fault in them":      {files: sub("db", files{".helmignore": "**/a"})},
		"rules for folders": {redefined: true, files: top("", files{
			".helmignore": "\ufeffci/\r\n# a comment\r\n  docs  \r\nfiles/*/b\r\n", "ci/a": "a", "files/ci": "a", "docs/a": "a", "files/a/b": "b", "files/a/c": "c",
		})},
		"a negation":                 {files: top("", files{".helmignore": "!*[ls]", "a.txt": "a", "b.yaml": "b"})},
		"a negation that hides much": {files: top("", files{".helmignore": "*.txt\n!a.txt"}), refusal: "Chart.yaml"},
		"two stars":                  {files: top("", files{".helmignore": "**/a"}), refusal: "chart/.helmignore"},
		"dot-files": {redefined: true, files: merged(
			top("", files{
				".env": "a", "files/.a/b": "b", "templates/.a.yaml": "{{ broken", "templates/.a/b.yaml": "{{ broken",
				"templates/more/.b.yaml": configMap("b"), "crds/.a.yaml": widgets,
			}),
			sub("db", files{"templates/.c.yaml": configMap("c")}))},
		"names like leftovers": {redefined: true, files: top("", files{
			"templates/a.tmp": configMap("a"), "templates/#b.yaml": configMap("b"), "templates/c.yaml~": configMap("c"), "templates/d.bak/d.yaml": configMap("d"),
		})},
		"files of other tools": {files: top("", files{
			".trimtabignore": "templates/\n*.txt", "a.txt": "a", "kustomization.yaml": "resources: [absent.yaml]", "files/trimtab.yaml": "{",
			"files/secret.yaml": "a: ENC[AES256_GCM,data:YQ==]\nsops:\n  mac: ENC[AES256_GCM,data:YQ==]\n",
		})},
		"byte order marks": {redefined: true, files: top("", files{"a.txt": "\ufeffa", "values.yaml": "\ufeffa: 1", "templates/a.yaml": "\ufeff" + configMap("a")})},
		"line ends": {redefined: true, files: top("", files{
			"a.txt": "a\r\nb\r", "values.yaml": "a: |\r\n  b\r\n  c\r\n", "crds/a.yaml": strings.ReplaceAll(widgets, "\n", "\r\n"),
			"templates/a.yaml": strings.ReplaceAll(configMap("a")+"---\n"+configMap("c"), "\n", "\r\n"), "templates/b.yaml": configMap("b") + summed,
		})},
		"bytes that are no UTF-8": {files: top("", files{"a.bin": "\x00\xff", "crds/all.bz2": "\x00\xff", "templates/a.yaml": "{{/* caf\xe9 */}}\n" + configMap("a")})},
		"empty files":             {files: top("", files{"a.txt": "", "values.yaml": "", "templates/a.yaml": "", "crds/a.yaml": "", ".helmignore": ""})},
		"links": {
			redefined: true,
			files: merged(top("", files{".helmignore": "hidden/"}), telling("db", "version: 1.0.0", nil),
				files{"shared/a.yaml": configMap("a"), "other/b.yaml": configMap("b"), "defaults.yaml": "a: 1"}),
			links: files{
				"chart/templates/shared": "../../shared", "chart/templates/hidden": "../../other", "chart/values.yaml": "../defaults.yaml",
				"chart/files": "../shared", "chart/charts/linked": "../../db",
			},
		},
		"a link to nowhere": {links: files{"chart/templates/a.yaml": "absent"}, refusal: "chart/templates/a"},
		"a later format":    {files: files{"chart/Chart.yaml": "{apiVersion: v3, name: chart, version: 1.0.0}"}, refusal: "apiVersion v3"},
		"no format":         {files: files{"chart/Chart.yaml": "{name: other, version: 1.0, appVersion: 1.10, unknown: a}"}},
		"no version":        {files: files{"chart/Chart.yaml": "{apiVersion: v2, name: chart}"}, refusal: "version is required"},
	})
}

func TestSubchartsAreLoadedAsHelmLoadsThem(t *testing.T) {
	t.Parallel()
	db := telling("db", "version: 1.0.0", files{"values.yaml": "size: 1", ".helmignore": "a.txt", "a.txt": "a", "b.txt": "b"})
	needs := func(dependencies string) files { return top("dependencies: ["+dependencies+"]", nil) }
	compareWithHelm(t, map[string]awkwardChart{
		"entries that are passed over": {
			files:  merged(db, sub("_off", nil), sub(".off", nil), files{"chart/charts/.keep": "", "chart/charts/_a/b": "b"}),
			packed: files{"db": "chart/charts/_db-1.0.0.tgz"},
		},
		"a folder whose files are all ignored": {files: files{"chart/.helmignore": "*.md", "chart/charts/notes/a.md": "a"}},
		"a folder that is no chart":            {files: files{"chart/charts/notes/a.md": "a"}, refusal: "chart/charts/notes is not a chart"},
		"a provenance file":                    {files: merged(db, files{"chart/charts/db-1.0.0.tgz.prov": "signed"}), packed: files{"db": "chart/charts/db-1.0.0.tgz"}},
		"an archive under another name":        {files: merged(db, needs("{name: db, version: 1.0.0}")), packed: files{"db": "chart/charts/vendored.tgz"}},
		"an archive of another chart": {
			files: merged(db, needs("{name: cache, version: 1.0.0}")), packed: files{"db": "chart/charts/cache-1.0.0.tgz"}, refusal: "the dependency cache",
		},
		"a damaged archive":           {files: files{"chart/charts/db-1.0.0.tgz": "<html>"}, refusal: "db-1.0.0.tgz"},
		"a folder under another name": {files: merged(needs("{name: db, version: 1.0.0}"), sub("vendored", files{"Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}"}))},
		"one that is not declared":    {files: merged(needs("{name: db, version: 1.0.0}"), sub("db", nil), sub("cache", nil))},
		"one at another version":      {files: merged(needs("{name: db, version: 2.x, alias: main, repository: 'https://charts.invalid'}"), sub("db", nil))},
		"two versions under aliases": {files: merged(needs("{name: db, version: 1.x, alias: old}, {name: db, version: 2.x, alias: new}"),
			sub("db", nil), sub("db2", files{"Chart.yaml": "{apiVersion: v2, name: db, version: 2.0.0}"}))},
		"a subchart that lacks one of its own": {files: telling("chart/charts/db", "version: 1.0.0\ndependencies: [{name: common, version: 1.0.0}]", nil)},
		"one from a folder has its own rules": {
			builds: true, files: merged(db, needs("{name: db, version: 1.x, repository: 'file://../db'}"), files{"chart/.helmignore": "b.txt\nChart.lock"}),
		},
		"one from a folder at another version": {
			builds: true, files: merged(db, needs("{name: db, version: 2.x, alias: main, repository: 'file://../db'}")), refusal: "is at 1.0.0, which is not 2.x",
		},
		"conditions and tags": {files: merged(
			needs(`{name: db, version: 1.x, alias: a, tags: [back]}, {name: db, version: 1.x, alias: b, tags: [back], condition: "absent.x,b.enabled"},
  {name: db, version: 1.x, alias: c, condition: c.enabled}, {name: db, version: 1.x, alias: d, tags: [back, front]}, {name: cache, version: 1.x, condition: cache.enabled}`),
			sub("db", files{"crds/a.yaml": widgets}), sub("cache", files{"values.yaml": "enabled: false", "crds/a.yaml": crd("adget")}),
			files{"prod.yaml": "{tags: {back: no, front: yes}, b: {enabled: true}, c: {enabled: 'false'}}"})},
		"imports, globals and nulls": {files: merged(
			top("dependencies: [{name: db, version: 1.x, import-values: [data, {child: inner, parent: taken}]}]", files{"values.yaml": "{global: {a: top}, taken: {b: top}, db: {gone: null}, kept: null}"}),
			sub("db", files{"values.yaml": "{global: {a: db, b: db}, exports: {data: {c: 1}}, inner: {a: db, b: db}, gone: 1, also: {a: 1}}"}),
			sub("db/charts/deep", nil), files{"prod.yaml": "{db: {also: null}, global: {c: prod}}"})},
		"requirements.yaml": {files: merged(sub("db", nil), sub("cache", nil), files{
			"chart/Chart.yaml":        "{apiVersion: v1, name: chart, version: 1.0.0}",
			"chart/requirements.yaml": "dependencies: [{name: db, version: 1.x, alias: main}, {name: cache, version: 1.x, condition: cached}]", "prod.yaml": "cached: false",
		})},
		"a library": {files: merged(telling("chart/charts/lib", "version: 1.0.0\ntype: library", files{"templates/_a.tpl": `{{ define "a" }}lent{{ end }}`, "crds/a.yaml": widgets}),
			files{"chart/templates/a.yaml": configMap(`{{ include "a" . }}`)})},
		"a subchart's Kubernetes version": {files: telling("chart/charts/db", "version: 1.0.0\nkubeVersion: <1.0", nil)},
		"the top chart's":                 {files: top("kubeVersion: <1.0", nil), refusal: "needs Kubernetes <1.0"},
		"a subchart's schema":             {files: sub("db", files{"values.schema.json": `{"required": ["size"]}`}), refusal: "missing property 'size'"},
		"that of one that is off": {files: merged(needs("{name: db, version: 1.x, condition: stores}"),
			sub("db", files{"values.schema.json": `{"required": ["size"]}`}), files{"prod.yaml": "stores: false"})},
		"an empty schema":          {files: files{"chart/values.schema.json": ""}, refusal: "is not JSON"},
		"a schema that is no YAML": {files: files{"chart/values.schema.json": "{\n\t\"title\"\n\t: \"\\ud83d\\ude00\"\n}"}},
	})
}

func TestValuesAreReadAsHelmReadsThem(t *testing.T) {
	t.Parallel()
	cases := map[string]awkwardChart{}
	for name, values := range map[string]struct {
		text      string
		redefined bool
	}{
		"several documents":      {text: "---\na: {b: 1, c: 1}\n--- # next\n# nothing\n---\na: {b: 2, c: null}\n...\n"},
		"only comments":          {text: "# nothing"},
		"anchors":                {text: "a: &a {b: 1, c: 1}\nd: &d {c: 2, e: 2}\nf: {<<: [*a, *d], b: 3}\ng: *a"},
		"a late merge":           {text: "a: &a {b: 1}\nc: {b: 2, <<: *a}\nd: {<<: {b: 3}, <<: *a}", redefined: true},
		"numbers":                {text: "a: [1000000, 9007199254740993, 18446744073709551615, 1e3, 1.10, 0755, 0o17, 089, 0x1F, 0b11, 1_000, +1, .5, 1:30, -0, 1e400]"},
		"booleans and dates":     {text: "a: [y, N, yes, Off, 'on', TRUE, tRUE, ~, Null, 2001-01-01, 2001-01-01T10:00:00Z, =]"},
		"keys that are not text": {text: "a: {on: a, 'off': b, n: c, 010: d, 0x10: e, 1.0: f, 1.23456789: g, 80: h, 2001-01-01: i}", redefined: true},
		"a repeated key":         {text: "a: {b: 1}\na: {c: 2}"},
		"tags":                   {text: "a: [!!str 1, !!float 1, !!binary YQ==, !own text, !own {b: 1}, !own 1]"},
		"no final line end":      {text: "a: |\n  text", redefined: true},
	} {
		cases[name] = awkwardChart{files: files{"prod.yaml": values.text}, redefined: values.redefined}
		cases[name+", as defaults"] = awkwardChart{files: files{"chart/values.yaml": values.text}}
	}
	cases["a list"] = awkwardChart{files: files{"prod.yaml": "- a"}, refusal: "prod.yaml:1"}
	cases["infinity"] = awkwardChart{files: files{"prod.yaml": "a: .inf"}, refusal: "prod.yaml:1"}
	compareWithHelm(t, cases)
}

func TestAChartsOutputIsReadAsHelmReadsIt(t *testing.T) {
	t.Parallel()
	prints := func(text string) files { return files{"chart/templates/a.yaml": text} }
	a, b := configMap("a"), configMap("b")
	compareWithHelm(t, map[string]awkwardChart{
		"only comments":          {files: prints("# a\n---\n---\n\n# b\n---\n" + a + "---\n# c")},
		"an indented first line": {files: prints("  {{ if true }}" + a + "{{ end }}---\n\n  " + b)},
		"joined separators":      {files: prints("---" + a + `---{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}` + "\n--- " + b)},
		"a block at the end":     {files: prints(a + "data:\n  k: |\n    text\n{{- /* trims */ -}}\n"), redefined: true},
		"a block in the middle":  {files: prints(a + "data:\n  k: |\n    text\n\n\n---\n" + b + "data:\n  k: >-\n    text")},
		"repeated keys":          {files: prints(a + "  labels: {a: b}\n  labels: {c: d, c: e}\n")},
		"keys that are not text": {files: prints(a + "data: {on: a, 010: b, 9000: c}"), redefined: true},
		"lists": {files: prints("{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}\n---\n" +
			"{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: b}}]}\n---\n{apiVersion: v1, kind: List, items: []}")},
		"notes and partials": {files: merged(sub("db", files{"templates/NOTES.txt": "Installed."}), files{
			"chart/templates/MORE-NOTES.txt": "Installed.", "chart/templates/_a.yaml": a, "chart/templates/_b/b.txt": b,
		})},
		"crds": {files: files{
			"chart/crds/a/b.YML": widgets + "---\n" + crd("adget"), "chart/crds/README.md": "{{ text", "chart/crds/c.txt": crd("udget"),
			"chart/crds/d.json": `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "d"}, "data": {"k": "{{ .Values }}"}}`,
		}},
		"one object twice": {files: merged(prints(a+"---\n"+a), sub("db", files{"templates/a.yaml": "{kind: ConfigMap, apiVersion: v1, metadata: {name: a}}"}),
			files{"chart/crds/a.yaml": widgets, "chart/crds/b.yaml": "# again\n" + widgets})},
	})
}

func compareWithHelm(t *testing.T, cases map[string]awkwardChart) {
	testenv.Runs(t, "helm")
	r := renderer(t, render.Options{})
	r.resolver.Capabilities = func(context.Context) (render.Capabilities, error) {
		return render.Capabilities{KubeVersion: "v1.31.2"}, nil
	}
	app := render.App{Name: "web", Spec: render.AppSpec{Path: "chart", Helm: &render.Helm{ValuesFiles: []string{"../prod.yaml"}}}}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			dir := c.write(t)
			output, err := r.Render(t.Context(), snapshot(t, dir, nil), app)
			printed, refusal := c.helmTemplate(t, dir)
			if (refusal != nil) != (c.refusal != "") {
				t.Fatalf("helm: %v\n%s", refusal, printed)
			}
			if refusal != nil {
				testenv.Fails(t, err, c.refusal)
				return
			}
			testenv.Check(t, err)
			var got []string
			for _, object := range output.Objects {
				got = append(got, string(object.JSON))
			}
			slices.Sort(got)
			if want := installed(t, printed); !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
			if (output.Edition == 2) != c.redefined {
				t.Errorf("it rests on edition %d", output.Edition)
			}
		})
	}
}

func (c awkwardChart) write(t *testing.T) string {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, merged(top("", nil), files{"prod.yaml": ""}, c.files))
	place := func(name string) string {
		name = filepath.Join(dir, name)
		testenv.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		return name
	}
	for name, target := range c.links {
		testenv.Check(t, os.Symlink(target, place(name)))
	}
	for folder, name := range c.packed {
		rendertest.Run(t, dir, "helm", "package", folder)
		testenv.Check(t, os.Rename(filepath.Join(dir, folder+"-1.0.0.tgz"), place(name)))
	}
	return dir
}

func (c awkwardChart) helmTemplate(t *testing.T, dir string) (string, error) {
	helm := func(args ...string) (string, error) {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "helm"), args...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=/dev/null"}
		cmd.Stderr = &stderr
		printed, err := cmd.Output()
		if err != nil {
			return stderr.String(), err
		}
		return string(printed), nil
	}
	if c.builds {
		if printed, err := helm("dependency", "build", "chart"); err != nil {
			return printed, err
		}
	}
	return helm("template", "web", "chart", "--include-crds", "--kube-version=1.31.2", "--values=prod.yaml")
}

// installed reads a manifest with the library that helm install uses, and returns each object once.
func installed(t *testing.T, manifest string) (objects []string) {
	infos, err := resource.NewLocalBuilder().Unstructured().Flatten().Stream(strings.NewReader(manifest), "manifest").Do().Infos()
	testenv.Check(t, err)
	for _, info := range infos {
		encoded, err := json.Marshal(info.Object)
		testenv.Check(t, err)
		objects = append(objects, strings.TrimSpace(string(encoded)))
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}

func TestAnObjectThatAChartRepeatsIsRenderedOnce(t *testing.T) {
	r := renderer(t, render.Options{})
	twice := rendertest.Chart("web/chart", "version: 1.0.0", files{
		"templates/a.yaml": configMap("a"), "templates/b.yaml": configMap("a") + "  namespace: {{ .Release.Namespace }}",
	})
	const patch = "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: patched}}'}]"
	for name, c := range map[string]struct {
		spec  string
		files files
		want  int
	}{
		"with and without its namespace": {spec: "{path: web/chart, namespace: shop}", want: 1},
		"under a patch":                  {spec: "{path: web/chart, " + patch + "}", want: 1},
		"beside the chart too":           {spec: "{path: web, helm: {chart: chart}}", files: files{"web/a.yaml": configMap("a")}, want: 1},
		"in a kustomization":             {spec: "{path: web}", files: files{"web/kustomization.yaml": "{helmGlobals: {chartHome: .}, helmCharts: [{name: chart, namespace: own}]}"}, want: 1},
		"in another namespace":           {spec: "{path: web/chart}", files: files{"web/chart/templates/c.yaml": configMap("a") + "  namespace: other"}, want: 2},
		"with other content":             {spec: "{path: web/chart}", files: files{"web/chart/templates/c.yaml": configMap("a") + "data: {k: v}"}, want: 2},
	} {
		output, err := r.declared(t, c.spec, twice, c.files)
		if err != nil || len(output.Objects) != c.want {
			t.Errorf("%s:\n%s", name, describe(output, err))
		}
	}
}

func TestTwoCopiesOfASubchartAlwaysRenderAlike(t *testing.T) {
	r := renderer(t, render.Options{})
	content := top("dependencies: [{name: db, version: 1.x}]", nil)
	for folder, version := range (files{"a": "1.2.0", "b": "1.10.0", "c": "1.10.0", "d": "1.1.0"}) {
		content = merged(content, sub(folder, files{"Chart.yaml": "{apiVersion: v2, name: db, version: " + version + "}", "templates/a.yaml": configMap("from-" + folder)}))
	}
	for i := range 10 {
		testenv.Contains(t, describe(r.declared(t, "{path: chart}", content, files{"chart/values.yaml": strings.Repeat("#", i)})), "from-b")
	}
}

func TestAChartsArchiveMayHaveAnyName(t *testing.T) {
	dir := awkwardChart{packed: files{"chart": "web/chart.tar.gz"}}.write(t)
	spec := render.AppSpec{Path: "web", Helm: &render.Helm{Chart: "chart.tar.gz"}}
	output, err := renderer(t, render.Options{}).Render(t.Context(), snapshot(t, dir, nil), render.App{Name: "web", Spec: spec})
	testenv.Contains(t, describe(output, err), `"name":"chart.templates"`)
}

func TestNoErrorQuotesTheQueryOfARepository(t *testing.T) {
	r := renderer(t, render.Options{})
	r.resolver.Chart = func(context.Context, string, string, string) ([]byte, error) { return nil, errors.New("it is away") }
	for _, repository := range []string{"https://charts.invalid/a?sig=hunter2&b=hunter2", "https://charts.invalid?user=hunter2@hunter2", "https://a:hunter2?@charts.invalid"} {
		_, err := r.declared(t, "{helm: {repo: '"+repository+"', chart: db}}")
		testenv.Fails(t, err, "the chart db in https://", ": it is away")
		testenv.Lacks(t, err.Error(), "hunter2")
		_, err = r.declared(t, "{path: chart}", top("dependencies: [{name: db, version: 1.x, repository: '"+repository+"'}]", nil))
		testenv.Fails(t, err, "the dependency db", ": it is away")
		testenv.Lacks(t, err.Error(), "hunter2")
	}
}
