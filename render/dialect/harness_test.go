package dialect_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
)

type files = map[string]string

// ownURL is how declarations name the repository under test. Nothing is fetched from it.
const ownURL = "https://git.example/org/repo"

// renderer serves all tests, as its workers are slow to start under the race detector.
var renderer *render.Renderer

func TestMain(m *testing.M) {
	// Each check runs another program.
	if os.Getenv("RAPID_CHECKS") == "" {
		_ = flag.Set("rapid.checks", "30")
	}
	renderer = render.New(render.Options{})
	defer renderer.Close()
	m.Run()
}

// repository is a folder whose path "root" is searched for Apps.
type repository struct {
	t        *testing.T
	dir      string
	source   source.Source
	root     dialect.Root
	memory   *dialect.Memory
	resolver render.Resolver
}

func newRepository(t *testing.T, name dialect.Name) *repository {
	t.Helper()
	dir := t.TempDir()
	s, err := source.Open(dir, source.Options{AllowedHosts: []string{"127.0.0.1:*"}})
	testenv.Check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	remotes := s.Remotes()
	resolver := render.Resolver{File: remotes.File, Chart: remotes.Chart, Signed: remotes.Signed}
	resolver.Repository = func(ctx context.Context, url, ref string) (render.Files, string, error) {
		snapshot, err := remotes.Repository(ctx, url, ref)
		if err != nil {
			return nil, "", err
		}
		return snapshot, snapshot.Revision(), nil
	}
	root := dialect.Root{
		Dialect: name, Source: "repo", Path: "root", Namespace: "default", URLs: []string{ownURL},
		Cluster: "default", Clusters: []render.Cluster{{Name: "default"}},
	}
	r := &repository{t: t, dir: dir, source: s, root: root, memory: &dialect.Memory{}, resolver: resolver}
	r.setCluster()
	return r
}

// setCluster gives the destination some objects, written in YAML.
func (r *repository) setCluster(objects ...string) {
	byName := map[string][]byte{}
	for _, encoded := range decode(r.t, strings.Join(objects, "")) {
		content := render.Object{JSON: []byte(encoded)}.Content()
		byName[content.GetKind()+content.GetNamespace()+"/"+content.GetName()] = []byte(encoded)
	}
	r.resolver.Read = func(_ context.Context, q render.Query) ([]byte, error) {
		return byName[q.Kind+q.Namespace+"/"+q.Name], nil
	}
}

// search writes some files over those that are there, and finds the Apps.
func (r *repository) search(changes ...files) findings {
	r.t.Helper()
	gittest.WriteFiles(r.t, r.dir, merged(changes...))
	snapshot, err := r.source.Snapshot(r.t.Context())
	testenv.Check(r.t, err)
	progress, err := dialect.NewSearch(r.root, r.memory).Run(r.t.Context(), 2, func(task dialect.Task) (*render.Output, error) {
		return renderer.Render(r.t.Context(), snapshot, task.App, r.resolver)
	})
	testenv.Check(r.t, err)
	for _, found := range progress.Apps {
		if !found.Settled {
			r.t.Errorf("%s is not settled at the end of the search", found.App.Name)
		}
	}
	return findings{r.t, progress}
}

// findings are those of a complete search.
type findings struct {
	t        *testing.T
	progress dialect.Progress
}

func (f findings) app(name string) dialect.Found {
	f.t.Helper()
	i := slices.IndexFunc(f.progress.Apps, func(found dialect.Found) bool { return found.App.Name == name })
	if i < 0 {
		f.t.Fatalf("there is no App %s, only %s\n%s", name, f.names(), f.errors())
	}
	return f.progress.Apps[i]
}

// output is that of an App which must not fail.
func (f findings) output(name string) *render.Output {
	f.t.Helper()
	found := f.app(name)
	testenv.Check(f.t, found.Err)
	return found.Output
}

// text is the JSON of an App's objects.
func (f findings) text(name string) string {
	f.t.Helper()
	return strings.Join(encoded(f.output(name)), "\n")
}

// objects names an App's.
func (f findings) objects(name string) string {
	f.t.Helper()
	var names []string
	for _, o := range f.output(name).Objects {
		names = append(names, o.Name)
	}
	return sortedList(names)
}

// names lists the Apps, with a ! after each that fails.
func (f findings) names() string {
	var names []string
	for _, found := range f.progress.Apps {
		name := found.App.Name
		if found.Err != nil {
			name += "!"
		}
		names = append(names, name)
	}
	return sortedList(names)
}

func (f findings) errors() (text string) {
	for _, found := range f.progress.Apps {
		if found.Err != nil {
			text += found.App.Name + ": " + found.Err.Error() + "\n"
		}
	}
	return text
}

// are checks the names.
func (f findings) are(want string) findings {
	f.t.Helper()
	if got := f.names(); got != want {
		f.t.Fatalf("the Apps are %s, want %s\n%s", got, want, f.errors())
	}
	return f
}

func sortedList(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }

// equal compares a value, as it is printed, with a text.
func equal(t *testing.T, got any, want string) {
	t.Helper()
	if printed := fmt.Sprint(got); printed != want {
		t.Errorf("got  %s\nwant %s", printed, want)
	}
}

func merged(all ...files) files {
	content := files{}
	for _, more := range all {
		maps.Copy(content, more)
	}
	return content
}

// decode returns the JSON of some YAML documents, sorted.
func decode(t *testing.T, text string) (objects []string) {
	t.Helper()
	documents, err := manifest.Decode("printed.yaml", []byte(text))
	testenv.Check(t, err)
	for _, document := range documents {
		object, _ := json.Marshal(document.Value)
		objects = append(objects, string(object))
	}
	slices.Sort(objects)
	return objects
}

// encoded returns the JSON of an output's objects, sorted.
func encoded(output *render.Output) (objects []string) {
	for _, o := range output.Objects {
		objects = append(objects, string(o.JSON))
	}
	slices.Sort(objects)
	return objects
}

// object writes a YAML document. metadata and rest are the insides of mappings.
func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, metadata, rest)
}

func configMap(metadata, data string) string {
	return object("v1", "ConfigMap", metadata, "data: {"+data+"}")
}

func secret(metadata, data string) string {
	return object("v1", "Secret", metadata, "stringData: {"+data+"}")
}

func deployment(name string) string {
	const pod = "{metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: 'web:1'}, {name: b, image: 'host:5000/side:2'}], volumes: [{name: v, configMap: {name: settings}}]}}"
	return object("apps/v1", "Deployment", name, "spec: {replicas: 1, selector: {matchLabels: {app: a}}, template: "+pod+"}")
}

const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"

// ownSource is the reference to the source that Flux's bootstrap makes.
const ownSource = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}"

// fluxObject writes one in the namespace ns.
func fluxObject(kind, name, spec string) string {
	group := map[string]string{"Kustomization": "kustomize.toolkit", "HelmRelease": "helm.toolkit", "ArtifactGenerator": "source.extensions"}[kind]
	if group == "" {
		group = "source.toolkit"
	}
	return object(group+".fluxcd.io/v1", kind, name+", namespace: ns", "spec: {"+spec+"}")
}

// kustomization declares the folder of its own name.
func kustomization(name, spec string) string {
	return fluxObject("Kustomization", name, "interval: 1m, "+ownSource+", path: ./"+name+", "+spec)
}

// helmRelease declares the chart in the folder "chart".
func helmRelease(name, spec string) string {
	return fluxObject("HelmRelease", name, "chart: {spec: {chart: ./chart, "+ownSource+"}}, "+spec)
}

// valuesChart shows in one ConfigMap what it was given.
var valuesChart = files{
	"chart/Chart.yaml":  "{apiVersion: v2, name: chart, version: 1.0.0}",
	"chart/values.yaml": "own: chart",
	"chart/templates/a.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  in: {{ .Release.Namespace }}
values: {{ toJson .Values }}
`,
}

// clusterSecret is one in the namespace ns, as a cluster returns it.
func clusterSecret(name string, data files) string {
	var entries []string
	for key, value := range data {
		entries = append(entries, fmt.Sprintf("%s: %q", key, base64.StdEncoding.EncodeToString([]byte(value))))
	}
	return object("v1", "Secret", name+", namespace: ns", "data: {"+strings.Join(entries, ", ")+"}")
}
