package dialect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

// references are values of a manifest, for postBuild to work on.
var references = []string{
	`${TEXT}`, `"${TEXT}"`, `a-${TEXT}-b`, `$TEXT`, `$${TEXT}`, `$$`, `a$$b`, `${NUMBER}`, `"${NUMBER}"`, `${QUOTE}${NUMBER}${QUOTE}`,
	`${FLAG}`, `${LINES}`, `${UNSET}`, `a${UNSET}`, `${EMPTY:=fallback}`, `${UNSET:=fallback}`, `${UNSET:-3}`, `${UNSET=yes}`,
	`${TEXT:=fallback}`, `${UNSET:=${TEXT}}`, `${TEXT^^}`, `${TEXT^}`, `${TEXT,,}`, `${#TEXT}`, `${TEXT:2}`, `${TEXT:1:3}`,
	`${TEXT#some}`, `${TEXT%text}`, `${TEXT/e/E}`, `${TEXT//e/E}`, `${LIST}`, `'1.10'`, `1.5`, `"yes"`, `010`, `9007199254740993`,
	"|\n    one ${TEXT}\n    two ${LINES} \\n $1\n",
	`"` + strings.Repeat("a long line with ${UNSET:=two words} in it ", 4) + `"`,
	"\"tab\\t${TEXT} é\"",
}

var variables = map[string][]string{
	"TEXT":   {"some-text", "two words", "Ünï", "${NUMBER}", `back\slash`},
	"NUMBER": {"3", "1.10", "0755", "1e3", "9007199254740993"},
	"FLAG":   {"true", "no", "null"},
	"LINES":  {"one\ntwo\n"},
	"QUOTE":  {`"`},
	"EMPTY":  {""},
	"LIST":   {"[a, 1]", "{a: b}"},
}

// some draws each choice or leaves it out.
func some(r *rapid.T, choices ...string) (drawn []string) {
	for _, choice := range choices {
		if rapid.Bool().Draw(r, choice) {
			drawn = append(drawn, choice)
		}
	}
	return drawn
}

func oneOf(r *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "choice") }

func drawObject(r *rapid.T, name string) string {
	const mark = "{kustomize.toolkit.fluxcd.io/substitute: disabled}"
	metadata := oneOf(r, "", "namespace: own", "labels: {a: b}", "labels: "+mark, "annotations: "+mark, "annotations: {a: 'x-${TEXT}'}")
	text := fmt.Sprintf("---\napiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: %s\n  %s\nspec:\n", name, metadata)
	for i := range 6 {
		text += fmt.Sprintf("  k%d: %s\n", i, oneOf(r, references...))
	}
	return text
}

// drawFolder returns the folder "app", and those that it may refer to.
func drawFolder(r *rapid.T) files {
	content := files{
		"base/kustomization.yaml":      "resources: [a.yaml]\nnamePrefix: base-",
		"base/a.yaml":                  drawObject(r, "a") + deployment("other"),
		"loose.yaml":                   drawObject(r, "loose"),
		"parts/one/kustomization.yaml": component + "resources: [a.yaml]\ncommonAnnotations: {part: one}",
		"parts/one/a.yaml":             drawObject(r, "part"),
		"parts/two/kustomization.yaml": component + "configMapGenerator: [{name: extra, literals: ['a=x${TEXT}']}]",
		"app/README.md":                "no manifest",
	}
	shape := oneOf(r, "plain", "kustomization", "plain", "kustomization", "plain", "empty", "no resources")
	switch shape {
	case "empty":
		return content
	case "no resources":
		return merged(content, files{"app/kustomization.yaml": oneOf(r,
			"resources: []", "# nothing", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "bases: [../base]", "configMapGenerator: [{name: a, literals: [a=b]}]",
		)})
	}
	content["app/web.yaml"] = deployment("web") + drawObject(r, "web") + object("v1", "Namespace", "own", "")
	if shape == "kustomization" {
		resources := append(some(r, "../base", "../loose.yaml"), "web.yaml")
		content["app/a.env"] = "A=x${TEXT}\n"
		content["app/"+oneOf(r, "kustomization.yaml", "kustomization.yml", "Kustomization")] = "resources: [" + strings.Join(resources, ", ") + "]\n" + strings.Join(some(r,
			"namespace: inner", "namePrefix: in-", "labels: [{pairs: {team: shop}, includeSelectors: true}]",
			"images: [{name: web, newName: inner/web, newTag: '7'}]", "components: [../parts/two]",
			"configMapGenerator: [{name: settings, envs: [a.env]}]", "secretGenerator: [{name: login, literals: ['a=${TEXT}']}]",
			"patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/replicas, value: 2}'}]",
		), "\n")
		return content
	}
	extras := files{
		"app/deep/er/b.yml":            drawObject(r, "b"),
		"app/.hidden.yaml":             configMap("hidden", ""),
		"app/c.json":                   `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}`,
		"app/blank.yaml":               "# nothing\n---\n",
		"app/list.yaml":                "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: item}}]}",
		"app/local.yaml":               configMap("local, annotations: {config.kubernetes.io/local-config: 'true'}", ""),
		"app/inner/kustomization.yaml": "resources: [../../base]",
		"app/inner/unlisted.yaml":      configMap("unlisted", ""),
		"app/.sourceignore":            oneOf(r, "deep/", "*.yml", "*.yml\n!b.yml", "/list.yaml", "deep\n!b.yml"),
		"app/deep/.sourceignore":       "er/b.yml",
	}
	for _, name := range some(r, slices.Sorted(maps.Keys(extras))...) {
		content[name] = extras[name]
	}
	return content
}

func drawSpec(r *rapid.T) string {
	fields := some(r,
		"targetNamespace: target", "namePrefix: pre-", "nameSuffix: -post",
		"commonMetadata: {labels: {a: common, b: '${TEXT}'}, annotations: {a: common}}",
		"images: ["+oneOf(r, "{name: web, newTag: '2'}", "{name: web, newName: outer/web}", "{name: 'host:5000/side', digest: 'sha256:abc'}, {name: inner/web, newTag: '9'}")+"]",
		"components: "+oneOf(r, "[../parts/one]", "[../parts/absent, ../parts/one], ignoreMissingComponents: true"),
		"patches: ["+oneOf(r,
			`{target: {kind: Deployment, name: web}, patch: '[{"op": "replace", "path": "/spec/replicas", "value": "${NUMBER:=4}"}]'}`,
			`{target: {labelSelector: a=b}, patch: '{apiVersion: v1, kind: Any, metadata: {name: any}, spec: {k0: null, more: "${TEXT}"}}'}`,
			`{target: {kind: Thing, name: "w.*"}, patch: '{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}'}`,
		)+"]",
	)
	if oneOf(r, "postBuild", "postBuild", "postBuild", "") != "" {
		values := map[string]string{}
		for _, name := range some(r, slices.Sorted(maps.Keys(variables))...) {
			values[name] = oneOf(r, variables[name]...)
		}
		substitute, _ := json.Marshal(values)
		fields = append(fields, "postBuild: {substitute: "+string(substitute)+"}")
	}
	return strings.Join(append(fields, "prune: true"), ", ")
}

// fluxBuild returns what flux makes of the folder "app", without its owner labels.
func fluxBuild(t *testing.T, dir string) (objects []string, err error) {
	var stderr bytes.Buffer
	// It heeds .sourceignore only if it is given some path to ignore.
	cmd := exec.Command(testenv.Tool(t, "flux"), "build", "kustomization", "app", "--namespace=ns", "--path=app",
		"--kustomization-file=root/app.yaml", "--dry-run", "--ignore-paths=nothing")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=/dev/null"}
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	for _, text := range decode(t, string(printed)) {
		content := render.Object{JSON: []byte(text)}.Content()
		labels := content.GetLabels()
		delete(labels, "kustomize.toolkit.fluxcd.io/name")
		delete(labels, "kustomize.toolkit.fluxcd.io/namespace")
		if len(labels) == 0 {
			labels = nil
		}
		content.SetLabels(labels)
		object, _ := json.Marshal(content.Object)
		objects = append(objects, string(object))
	}
	slices.Sort(objects)
	return objects, nil
}

func TestAKustomizationGivesWhatFluxBuilds(t *testing.T) {
	testenv.Tool(t, "flux")
	t.Parallel()
	compared := 0
	rapid.Check(t, func(r *rapid.T) {
		content := drawFolder(r)
		content["root/app.yaml"] = kustomization("app", drawSpec(r))
		repo := newRepository(t, dialect.Flux)
		found := repo.search(content).app("app.ns")
		want, err := fluxBuild(t, repo.dir)
		if (err == nil) != (found.Err == nil) {
			r.Fatalf("flux: %v\ntrimtab: %v\n%s", err, found.Err, content)
		}
		if err != nil {
			t.Logf("both refuse it: %v", found.Err)
			return
		}
		compared += len(want)
		if got := encoded(found.Output); !slices.Equal(got, want) {
			r.Fatalf("got\n%s\nwant\n%s\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"), content)
		}
	})
	if compared == 0 {
		t.Error("flux has built no object")
	}
}

// Flux's source-controller leaves these out, and so flux build is no judge of them.
func TestAFolderHasOnlyTheFilesOfFluxsArtifact(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	declared := fluxObject("Kustomization", "app", "path: app, sourceRef: {kind: GitRepository, name: own}")
	found := repo.search(files{
		"root/a.yaml":        declared + fluxObject("GitRepository", "own", "url: "+ownURL),
		".sourceignore":      "above.yaml",
		"app/above.yaml":     configMap("above", ""),
		"app/.sops.yaml":     configMap("sops", ""),
		"app/.github/a.yaml": configMap("github", ""),
		"app/a.yaml":         configMap("a", ""),
		"app/b.yaml":         configMap("b", ""),
	})
	equal(t, found.objects("app.ns"), "a b")
	equal(t, repo.search(files{".sourceignore": "/app/*\n!/app/sub/c.yaml", "app/sub/c.yaml": configMap("c", "")}).objects("app.ns"), "c")
	found = repo.search(files{"app/sub": gittest.Remove, ".sourceignore": gittest.Remove, "root/a.yaml": declared + fluxObject("GitRepository", "own", "url: "+ownURL+", ignore: /app/b.yaml")})
	equal(t, found.objects("app.ns"), "a above github sops")
}
