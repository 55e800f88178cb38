package render_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
)

type files = map[string]string

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func snapshot(t *testing.T, dir string, content files) *source.Snapshot {
	t.Helper()
	gittest.WriteFiles(t, dir, content)
	s, err := source.Open(dir, source.Options{})
	testenv.Check(t, err)
	taken, err := s.Snapshot(t.Context())
	testenv.Check(t, err)
	return taken
}

// testRenderer is a Renderer with the Resolver that it is given each time.
type testRenderer struct {
	renderer *render.Renderer
	resolver render.Resolver
}

func (r *testRenderer) Render(ctx context.Context, files render.Files, app render.App) (*render.Output, error) {
	return r.renderer.Render(ctx, files, app, r.resolver)
}

func renderer(t *testing.T, options render.Options) *testRenderer {
	r := render.New(options)
	t.Cleanup(r.Close)
	return &testRenderer{renderer: r}
}

// declared renders the App called app, whose spec is given in YAML.
func (r *testRenderer) declared(t *testing.T, spec string, content ...files) (*render.Output, error) {
	t.Helper()
	s := snapshot(t, t.TempDir(), merged(append(content, files{"trimtab.yaml": declare("App", "app", spec)})...))
	apps, err := render.Apps(s, ".", "source")
	testenv.Check(t, err)
	return r.Render(t.Context(), s, apps[0])
}

func merged(all ...files) files {
	content := files{}
	for _, more := range all {
		maps.Copy(content, more)
	}
	return content
}

// sameObjects compares an output with what another program printed, in any order.
func sameObjects(t *testing.T, output *render.Output, printed []byte) {
	t.Helper()
	documents, err := manifest.Decode("printed.yaml", printed)
	testenv.Check(t, err)
	var got, want []string
	for _, document := range documents {
		encoded, _ := json.Marshal(document.Value)
		want = append(want, string(encoded))
	}
	for _, object := range output.Objects {
		got = append(got, string(object.JSON))
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func app(path string) render.App { return render.App{Name: path, Spec: render.AppSpec{Path: path}} }

func describe(output *render.Output, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, o := range output.Objects {
		lines = append(lines, o.Position+" "+string(o.JSON))
	}
	return strings.Join(append(lines, output.Notices...), "\n")
}

func names(output *render.Output) (list []string) {
	for _, o := range output.Objects {
		list = append(list, o.Name+"@"+o.Position)
	}
	return list
}

func TestAFolderIsRenderedByWhatItHolds(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, files{"app/README.md": "# text"})
	testenv.Check(t, os.Symlink("../shared", filepath.Join(dir, "app/linked")))
	output, err := renderer(t, render.Options{}).Render(t.Context(), snapshot(t, dir, files{
		".trimtabignore":           "drafts/\r\n*.skip.yaml\r\n",
		"shared/s.yaml":            configMap("shared"),
		"app/a b@é+.YML":           configMap("a") + "--- # next\n# nothing\n---  \n" + configMap("b"),
		"app/c.json":               `{"apiVersion":"v1","kind":"ConfigMapList","items":[{"metadata":{"name":"c"}}]}`,
		"app/k/kustomization.yaml": "namePrefix: k-\nresources: [d@2.yaml]",
		"app/k/d@2.yaml":           "\n" + configMap("d"),
		"app/k/unlisted.yaml":      configMap("unlisted"),
		"app/values.yaml":          "replicas: 2",
		"app/.hidden.yaml":         "{", "app/#a.yaml": "{", "app/a_BACKUP_12.yaml": "{", "app/trimtab.yaml": "{",
		"app/drafts/x.yaml": "{", "app/x.skip.yaml": "{",
	}), app("app"))
	testenv.Check(t, err)
	want := []string{"a@app/a b@é+.YML:1", "b@app/a b@é+.YML:8", "c@app/c.json:1", "k-d@app/k/d@2.yaml:2 (through app/k/kustomization.yaml)", "shared@shared/s.yaml:1"}
	if got := names(output); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	testenv.Contains(t, strings.Join(output.Notices, "\n"), "app/values.yaml:1: skipped")
}

func TestBadInputNamesTheFileAndCause(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nstringData: {k: hunter2}\n"
	r := renderer(t, render.Options{})
	for want, content := range map[string]files{
		"app/a.yaml:6: the object has no kind":                {"app/a.yaml": configMap("a") + "---\napiVersion: v1\nknid: ConfigMap"},
		"app/a.yaml:1: the object has no kind;":               {"app/a.yaml": "ApiVersion: v1\nKind: ConfigMap"},
		"app/a.yaml:1: the Pod has no apiVersion":             {"app/a.yaml": "kind: Pod"},
		"app/a.yaml:1: the Secret has no metadata.name":       {"app/a.yaml": secret},
		"the value of v in metadata.labels is not text":       {"app/a.yaml": configMap("a") + "  labels: {v: 1.0}"},
		"app/a.yaml:1: the document is a single value":        {"app/a.yaml": "../base/a.yaml"},
		"app/a.json:1: the document is a bare list":           {"app/a.json": `[{"kind": "Pod"}]`},
		"app/a.yaml:1: the ConfigMap has SOPS metadata":       {"app/a.yaml": configMap("a") + "sops: {mac: x}"},
		"belong in a file called trimtab.yaml":                {"app/trimtab.yml": "apiVersion: trimtab.dev/v1alpha1\nkind: App"},
		"app/main.jsonnet: Jsonnet and CUE":                   {"app/main.jsonnet": "{}", "app/jsonnetfile.json": "{}"},
		"app: validation: chart.metadata.version is required": {"app/Chart.yaml": "name: x"},
		"app/Kustomization.yaml: kustomize does not know":     {"app/Kustomization.yaml": "resources: []"},
		"the path app is not in the source":                   {"ap/a.yaml": configMap("a")},
		"base/a.yaml:5: invalid YAML":                         {"app/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a") + "data: \"x\n"},
		"app/kustomization.yaml:1: it names gone.yaml":        {"app/kustomization.yaml": "resources: [gone.yaml]"},
		"app/kustomization.yaml:1: ../x is outside":           {"app/kustomization.yaml": "resources: [../../x]", "x/kustomization.yaml": "resources: []"},
		"app/kustomization.yaml:1: /x.env is outside":         {"app/kustomization.yaml": "configMapGenerator: [{name: a, files: [/x.env]}]"},
		"unknown field \"resorces\"":                          {"app/kustomization.yaml": "resorces: []"},
		"missing metadata.name":                               {"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": secret},
		"invalid literal source":                              {"app/kustomization.yaml": "secretGenerator: [{name: a, literals: [hunter2]}]"},
		"git@git.invalid:org/repo: remote content is not":     {"app/kustomization.yaml": "resources: ['git@git.invalid:org/repo']"},
		"https://git.invalid/x: remote content is not":        {"app/kustomization.yaml": "components: ['https://u:hunter2@git.invalid/x']"},
		"inline document:2: invalid YAML":                     {"app/kustomization.yaml": `patches: [{target: {kind: Secret}, patch: "- op: add\n  path: /a\n value: hunter2"}]`},
		"unable to parse SM or JSON patch":                    {"app/kustomization.yaml": `patches: [{target: {kind: Secret}, patch: "stringData: {a: hunter2}"}]`},
		"indent with spaces, not tabs":                        {"app/a.yaml": configMap("a") + "data:\n\tk: v"},
	} {
		_, err := r.Render(t.Context(), snapshot(t, t.TempDir(), content), app("app"))
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), "hunter2", ".trimtab-source")
	}
}

func TestABuildMakesNoRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	_, err := renderer(t, render.Options{}).Render(t.Context(), snapshot(t, t.TempDir(), files{
		"kustomization.yaml": "transformers: [t.yaml]",
		"t.yaml":             "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: " + server.URL + "/patch.yaml",
	}), app("."))
	testenv.Fails(t, err, "only a kustomization itself may name a remote file")
	if requests.Load() != 0 {
		t.Error("the build reached the server")
	}
}

// savings are the ways in which people and Windows save a text file.
func savings() map[string]func(string) string {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(s))
			return s
		}
	}
	return map[string]func(string) string{
		"CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"final separator":  func(s string) string { return s + "---\n\n" },
		"padded separator": func(s string) string { return strings.ReplaceAll(s, "\n---\n", "\n---  # next\n") },
	}
}

func TestF1F2EveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	objects := configMap("a") + "data:\n  text: |\n    café\n    ---\n    two\n---\n" + configMap("b")
	clean := files{
		"trimtab.yaml":         declare("App", "plain", "{path: plain}") + "---\n" + declare("App", "k", "{path: k}"),
		"plain/a.yaml":         objects,
		"k/a.yaml":             objects,
		"k/patch.yaml":         configMap("b") + "data: {patched: é}\n",
		"k/kustomization.yaml": "resources: [a.yaml]\npatches: [{path: patch.yaml}]\n",
	}
	r := renderer(t, render.Options{})
	all := func(content files) (text string) {
		s := snapshot(t, t.TempDir(), content)
		apps, err := render.Apps(s, ".", "source")
		testenv.Check(t, err)
		for _, app := range apps {
			text += describe(r.Render(t.Context(), s, app))
		}
		return text
	}
	want := all(clean)
	testenv.Contains(t, want, `"café\n---\ntwo\n"`, `"patched":"é"`)
	for name, save := range savings() {
		saved := files{}
		for file, text := range clean {
			saved[file] = save(text)
		}
		if got := all(saved); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestGeneratorFilesArePassedOnByteForByte(t *testing.T) {
	got := describe(renderer(t, render.Options{}).Render(t.Context(), snapshot(t, t.TempDir(), files{
		"kustomization.yaml": "configMapGenerator: [{name: a, files: [k=app.yaml, bin], envs: [a.env]}]",
		"app.yaml":           "{ not yaml\r\n", "bin": "\xff\x00", "a.env": savings()["UTF-16LE"]("A=b\n"),
	}), app(".")))
	testenv.Contains(t, got, `"k":"{ not yaml\r\n"`, `"bin":"/wA="`, `"A":"b"`)
}

// explosion is a small kustomization that doubles its output at each level.
func explosion() files {
	content := files{
		"good/kustomization.yaml": "resources: [a.yaml]", "good/a.yaml": configMap("a"),
		"0/kustomization.yaml": "resources: [a.yaml]", "0/a.yaml": configMap("a") + "data: {k: " + strings.Repeat("x", 1<<20) + "}",
	}
	for i := 1; i <= 30; i++ {
		content[fmt.Sprintf("%d/kustomization.yaml", i)] = "resources: [a, b]"
		for _, half := range []string{"a", "b"} {
			content[fmt.Sprintf("%d/%s/kustomization.yaml", i, half)] = fmt.Sprintf("namePrefix: %s\nresources: [../../%d]", half, i-1)
		}
	}
	return content
}

func TestARunawayBuildFailsAloneAndSaysWhichLimit(t *testing.T) {
	s := snapshot(t, t.TempDir(), explosion())
	r := renderer(t, render.Options{Memory: 48 << 20, Timeout: time.Hour})
	_, err := r.Render(t.Context(), s, app("30"))
	testenv.Fails(t, err, "30/kustomization.yaml", "memory limit of 48 MiB")
	_, err = r.Render(t.Context(), s, app("good"))
	testenv.Check(t, err)

	_, err = renderer(t, render.Options{Timeout: 50 * time.Millisecond}).Render(t.Context(), s, app("30"))
	testenv.Fails(t, err, "30/kustomization.yaml", "time limit of 50ms")
}

func TestAnAppPastTheSizeLimitIsRefused(t *testing.T) {
	big := files{"kustomization.yaml": "configMapGenerator: [{name: a, files: [a=f, b=f, c=f, d=f, e=f]}]", "f": strings.Repeat("x", 30<<20)}
	_, err := renderer(t, render.Options{}).Render(t.Context(), snapshot(t, t.TempDir(), big), app("."))
	testenv.Fails(t, err, "f: the App is past the limit of 128 MiB")
}

func TestACustomSchemaDoesNotLeakIntoTheNextBuild(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: %s}]}"
	content := files{"custom/schema.json": `{"definitions": {}}`}
	for dir, extra := range (files{"custom": "openapi: {path: schema.json}", "usual": ""}) {
		content[dir+"/kustomization.yaml"] = "resources: [a.yaml]\npatches: [{path: b.yaml}]\n" + extra
		content[dir+"/a.yaml"], content[dir+"/b.yaml"] = fmt.Sprintf(pod, "one"), fmt.Sprintf(pod, "two")
	}
	s, r := snapshot(t, t.TempDir(), content), renderer(t, render.Options{})
	testenv.Lacks(t, describe(r.Render(t.Context(), s, app("custom"))), `"one"`, "error")
	testenv.Contains(t, describe(r.Render(t.Context(), s, app("usual"))), `"one"`, `"two"`)
}

func TestOnlineBoutiqueRendersAsKustomizeBuildDoes(t *testing.T) {
	root, kustomize := testenv.Corpus(t, "online-boutique/kustomize"), testenv.Tool(t, "kustomize")
	dirs, _ := filepath.Glob(root + "/tests/*")
	if len(dirs) == 0 {
		t.Fatal("the corpus has no kustomizations")
	}
	s, r := snapshot(t, root, nil), renderer(t, render.Options{})
	for _, dir := range append(dirs, root, root+"/base") {
		built, err := exec.Command(kustomize, "build", dir).Output()
		testenv.Check(t, err)
		relative, _ := filepath.Rel(root, dir)
		output, err := r.Render(t.Context(), s, app(relative))
		testenv.Check(t, err)
		sameObjects(t, output, built)
	}
}
