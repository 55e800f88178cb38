package appset

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

var pool *worker.Pool

func TestMain(m *testing.M) {
	worker.Serve()
	pool = worker.NewPool(time.Minute, 1<<30)
	code := m.Run()
	pool.Close()
	os.Exit(code)
}

var clusters = []Cluster{
	{Name: "Stage_1", Server: "https://stage.example", Labels: map[string]string{"env": "stage"}},
	{Name: "prod", Server: "https://prod.example", Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"region": "eu"}},
}

// repositories serves the repository "repo" at the revision "main".
type repositories struct {
	files fstest.MapFS
	// failures are by the name of a file or a folder.
	failures map[string]error
	listed   []string
}

func newRepositories(files map[string]string) *repositories {
	r := &repositories{files: fstest.MapFS{}}
	for name, text := range files {
		r.files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return r
}

func (r *repositories) check(url, revision, name string) error {
	if url != "repo" || revision != "main" {
		return fmt.Errorf("there is no %s at %s", url, revision)
	}
	return r.failures[name]
}

func (r *repositories) List(url, revision, dir string) ([]Entry, error) {
	if err := r.check(url, revision, dir); err != nil {
		return nil, err
	}
	r.listed = append(r.listed, dir)
	if r.files[dir] != nil {
		return nil, fs.ErrNotExist
	}
	found, err := fs.ReadDir(r.files, dir)
	var entries []Entry
	for _, entry := range slices.Backward(found) { // no order is promised
		entries = append(entries, Entry{entry.Name(), entry.IsDir()})
	}
	return entries, err
}

func (r *repositories) Read(url, revision, name string) ([]byte, error) {
	if err := r.check(url, revision, name); err != nil {
		return nil, err
	}
	return r.files.ReadFile(name)
}

// expandSpec takes the spec of an ApplicationSet as YAML.
func expandSpec(t *testing.T, spec string, r Repositories) ([][]byte, error) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(spec))
	testenv.Check(t, err)
	set := `{"kind": "ApplicationSet", "metadata": {"name": "set", "namespace": "argocd"}, "status": {}, "spec": ` + string(encoded) + "}"
	return Expand(t.Context(), pool, []byte(set), clusters, r)
}

func names(t *testing.T, applications [][]byte) []string {
	t.Helper()
	var result []string
	for _, text := range applications {
		var app application
		testenv.Check(t, json.Unmarshal(text, &app))
		result = append(result, app.Metadata.Name)
	}
	return result
}

// expansionCase is an item of a file in testdata.
type expansionCase struct {
	Name  string            `json:"name"`
	Files map[string]string `json:"files"`
	Spec  json.RawMessage   `json:"spec"`
	// Names are those of all Applications, and First is the whole of the first.
	Names []string        `json:"names"`
	First json.RawMessage `json:"first"`
	Error string          `json:"error"`
}

func TestSetsExpandAsInArgoCD(t *testing.T) {
	for _, topic := range []string{"generators", "git", "templates", "errors"} {
		text, err := os.ReadFile("testdata/" + topic + ".yaml")
		testenv.Check(t, err)
		var cases []expansionCase
		testenv.Check(t, yaml.UnmarshalStrict(text, &cases))
		for _, c := range cases {
			t.Run(topic+"/"+c.Name, c.run)
		}
	}
}

func (c expansionCase) run(t *testing.T) {
	applications, err := expandSpec(t, string(c.Spec), newRepositories(c.Files))
	if c.Error != "" {
		if err == nil || !strings.Contains(err.Error(), c.Error) {
			t.Fatalf("got %v, want %q", err, c.Error)
		}
		return
	}
	testenv.Check(t, err)
	if got := names(t, applications); !slices.Equal(got, c.Names) {
		t.Fatalf("got %q, want %q", got, c.Names)
	}
	if c.First == nil {
		return
	}
	got, err := yaml.JSONToYAML(applications[0])
	testenv.Check(t, err)
	want, err := yaml.JSONToYAML(c.First)
	testenv.Check(t, err)
	if string(got) != string(want) {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func numbered(name string, count int) string {
	var elements []string
	for i := range count {
		elements = append(elements, fmt.Sprintf(`{%s: "%d"}`, name, i))
	}
	return "{list: {elements: [" + strings.Join(elements, ",") + "]}}"
}

func TestApplicationsAreLimited(t *testing.T) {
	matrix := func(first, second string) string { return "{matrix: {generators: [" + first + "," + second + "]}}" }
	run := func(generators string) ([][]byte, error) {
		return expandSpec(t, "{generators: ["+generators+"], template: {metadata: {name: '{{a}}-{{b}}'}}}", nil)
	}
	full := matrix(numbered("a", 100), numbered("b", 100))
	applications, err := run(full)
	if err != nil || len(applications) != maxApplications {
		t.Fatalf("got %d Applications, %v", len(applications), err)
	}
	for at, generators := range map[string]string{
		"spec.generators":           full + "," + numbered("c", 1),
		"spec.generators[0].matrix": matrix(full, matrix(numbered("c", 100), numbered("d", 100))),
	} {
		_, err := run(generators)
		if err == nil || !strings.HasPrefix(err.Error(), at+" gives more than 10000 Applications") {
			t.Errorf("%s: got %v", at, err)
		}
	}
}
