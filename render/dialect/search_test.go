package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

// family is three Kustomizations in a row, and a HelmRelease.
var family = merged(valuesChart, files{
	"root/a.yaml":   kustomization("parent", "prune: true"),
	"parent/a.yaml": kustomization("child", "prune: true") + configMap("of-parent", ""),
	"child/a.yaml":  helmRelease("web", "values: {a: b}") + configMap("of-child", ""),
})

const wholeFamily = "child.ns parent.ns repo.root web.ns.hr"

func TestParentsPatchTheirChildrenToAnyDepth(t *testing.T) {
	const inner = `[{\"op\": \"add\", \"path\": \"/spec/values/a\", \"value\": \"patched\"}]`
	const patch = `[{"op": "add", "path": "/spec/patches", "value": [{"target": {"kind": "HelmRelease"}, "patch": "` + inner + `"}]}]`
	found := newRepository(t, dialect.Flux).search(family, files{
		"root/a.yaml": kustomization("parent", "patches: [{target: {kind: Kustomization}, patch: '"+patch+"'}]"),
	}).are(wholeFamily)
	testenv.Contains(t, found.text("web.ns.hr"), `"a":"patched"`)
	equal(t, found.objects("child.ns"), "of-child")
	foreign := found.app("web.ns.hr").App.Foreign
	equal(t, fmt.Sprint(foreign.DeclaredBy, " ", foreign.Ancestors[0].App, " ", foreign.Depth), "HelmRelease ns/web child.ns 3")
}

func TestASecondSearchRendersOnlyWhatHasChanged(t *testing.T) {
	for name, content := range map[dialect.Name]files{
		dialect.Flux: merged(family, files{
			"root/b.yaml":  kustomization("app", "dependsOn: [{name: child}], postBuild: {substituteFrom: [{kind: Secret, name: s}]}"),
			"child/b.yaml": secret("s, namespace: ns", "A: hunter2hunter2"), "app/b.yaml": helmRelease("db", "values: {a: '${A}'}"),
		}),
		dialect.ArgoCD: merged(valuesChart, files{
			"root/a.yaml": application("top", "root", "", "") + application("db", "chart", "", "") +
				applicationSet("{git: {"+ownRepo+", directories: [{path: 'ap*'}]}}", "app.ns", "{{.path.path}}", inCluster),
		}),
	} {
		repo := newRepository(t, name)
		last := repo.search(content, plainApp)
		for _, step := range []struct {
			change files
			want   string
		}{{nil, ""}, {files{"app/a.yaml": configMap("next", "")}, "app.ns"}} {
			var rendered []string
			next := repo.search(step.change).are(last.names())
			for _, found := range next.progress.Apps {
				if next.output(found.App.Name) != last.output(found.App.Name) {
					rendered = append(rendered, found.App.Name)
				}
			}
			equal(t, sortedList(rendered), step.want)
			last = next
		}
	}
}

func TestANameFollowsFromItsDeclarationAlone(t *testing.T) {
	long := strings.Repeat("x", 70)
	declarations := []string{helmRelease("a", ""), helmRelease("a.b", ""), helmRelease(long+"1", ""), helmRelease(long+"2", "")}
	for _, metadata := range []string{"a, namespace: ns", "a.ns, namespace: hr", "a.b, namespace: ns"} {
		declarations = append(declarations, object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", metadata, "spec: {path: app, "+ownSource+"}"))
	}
	repo := newRepository(t, dialect.Flux)
	names := []string{"repo.root"}
	for _, declaration := range declarations {
		name := repo.search(plainApp, valuesChart, files{"root/a.yaml": declaration}).progress.Apps[1].App.Name
		testenv.Check(t, naming.Check(name))
		names = append(names, name)
	}
	repo.search(files{"root/a.yaml": strings.Join(declarations, "")}).are(sortedList(names))
}

func TestARootWithItsOwnDeclarationIsRenderedByThat(t *testing.T) {
	found := newRepository(t, dialect.Flux).search(plainApp, files{
		"root/a.yaml": kustomization("root", "postBuild: {substitute: {A: filled}}") + kustomization("app", "namePrefix: '${A}-'") + configMap("b", "a: '${A}'"),
	}).are("app.ns root.ns")
	testenv.Contains(t, found.text("root.ns"), `"a":"filled"`)
	equal(t, found.objects("app.ns"), "filled-a")
}

func TestARootIsDecryptedWithTheKeyThatItsDeclarationNames(t *testing.T) {
	key := rendertest.NewKey(t)
	repo := newRepository(t, dialect.Flux)
	content := merged(plainApp, files{
		"root/a.yaml": kustomization("root", "decryption: {provider: sops, secretRef: {name: age}}") + kustomization("app", ""),
		"root/s.yaml": key.Encrypt("s.yaml", secret("s", "pw: hunter2"), "--encrypted-regex", "^stringData$"),
	})
	testenv.Fails(t, repo.search(content).app("root.ns").Err, "root/s.yaml", "the Secret ns/age")
	repo.setCluster(clusterSecret("age", files{"a.agekey": key.String()}))
	for range 2 {
		testenv.Contains(t, repo.search().are("app.ns root.ns").text("root.ns"), `"pw":"hunter2"`)
	}
}

func TestAFailingParentKeepsItsChildren(t *testing.T) {
	for _, broken := range []string{"root", "parent"} {
		repo := newRepository(t, dialect.Flux)
		repo.search(family).are(wholeFamily)
		failing := files{"root": "repo.root", "parent": "parent.ns"}[broken]
		want := strings.Replace(wholeFamily, failing, failing+"!", 1)
		found := repo.search(files{broken + "/b.yaml": "{", "child/b.yaml": configMap("new", "")}).are(want)
		equal(t, found.objects("child.ns"), "new of-child")

		stored := repo.memory.Declarations()
		repo.memory = &dialect.Memory{}
		testenv.Lacks(t, repo.search().names(), "child.ns")
		for app, declarations := range stored {
			testenv.Check(t, repo.memory.Restore(app, declarations))
		}
		restored := repo.search().are(want)
		equal(t, restored.app("child.ns").App.Foreign.Digest, found.app("child.ns").App.Foreign.Digest)

		repo.search(files{broken + "/b.yaml": gittest.Remove, "parent/a.yaml": ""}).are("parent.ns repo.root")
		equal(t, len(repo.memory.Declarations()), "1")
	}
	err := new(dialect.Memory).Restore("web", []byte(`{"secrets": hunter2`))
	testenv.Fails(t, err, "web", "damaged")
	testenv.Lacks(t, err.Error(), "hunter2")
}

func TestADeclarationMayMoveButNotBeInTwoForms(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	declared, other := kustomization("app", ""), kustomization("app", "namePrefix: x-")
	repo.search(plainApp, files{"root/a.yaml": kustomization("one", "") + kustomization("two", "")})
	for _, step := range []struct{ one, two, want string }{
		{declared, "", "one.ns a"},
		{"", declared, "two.ns a"},
		{declared, declared, "one.ns a"},
		{declared, other, "declared twice, and otherwise at two/a.yaml:2"},
		{declared, "", "one.ns a"},
		// What a failing parent used to declare gives way.
		{"{", other, "two.ns x-a"},
	} {
		found := repo.search(files{"one/a.yaml": step.one, "two/a.yaml": step.two})
		if app := found.app("app.ns"); app.Err != nil {
			testenv.Fails(t, app.Err, step.want)
		} else {
			equal(t, app.App.Foreign.Ancestors[0].App+" "+found.objects("app.ns"), step.want)
		}
	}
}

func TestASearchEndsWhateverIsDeclared(t *testing.T) {
	newRepository(t, dialect.Flux).search(files{
		"root/a.yaml": kustomization("one", ""), "one/a.yaml": kustomization("two", ""), "two/a.yaml": kustomization("one", "suspend: true"),
	}).are("one.ns repo.root two.ns")

	chain := files{"root/a.yaml": application("a0", "a0", "", "")}
	for i := range limit.DeclarationDepth + 2 {
		chain[fmt.Sprintf("a%d/a.yaml", i)] = application(fmt.Sprint("a", i+1), fmt.Sprint("a", i+1), "", "")
	}
	found := newRepository(t, dialect.ArgoCD).search(chain)
	equal(t, len(found.progress.Apps), fmt.Sprint(limit.DeclarationDepth+1))
	testenv.Contains(t, found.errors(), "nest past the limit")

	reads := func(name, other string) files {
		return files{
			"root/" + name + ".yaml": kustomization(name, "postBuild: {substitute: {B: b}, substituteFrom: [{kind: ConfigMap, name: "+other+", optional: true}]}"),
			name + "/a.yaml":         configMap(name+", namespace: ns", "A: 'x${A}'"),
		}
	}
	found = newRepository(t, dialect.Flux).search(reads("one", "two"), reads("two", "one"))
	testenv.Contains(t, found.errors(), "keeps changing", "break that circle")
}

func TestASourceHasALimitOfApps(t *testing.T) {
	objects := make([]string, limit.DeclaredApps)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"object": {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "a%d"}}}`, i)
	}
	repo := newRepository(t, dialect.Flux)
	testenv.Check(t, repo.memory.Restore("repo.root", []byte(`{"objects": [`+strings.Join(objects, ",")+`]}`)))
	testenv.Contains(t, repo.search(plainApp).are("repo.root!").errors(), "past the limit of 20000 Apps")
}

func TestFluxsOwnObjectsAreLeftOut(t *testing.T) {
	const partOf = ", labels: {app.kubernetes.io/part-of: flux}"
	found := newRepository(t, dialect.Flux).search(files{
		"root/a.yaml": object("v1", "Namespace", "flux-system"+partOf, "") + deployment("source-controller"+partOf) + configMap("kept", "") +
			object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "helmreleases", "spec: {group: helm.toolkit.fluxcd.io, names: {kind: HelmRelease}}") +
			object("notification.toolkit.fluxcd.io/v1beta3", "Alert", "chat", "") + fluxObject("GitRepository", "unused", "url: "+ownURL),
	}).are("repo.root")
	equal(t, found.objects("repo.root"), "flux-system kept")
	equal(t, found.output("repo.root").LeftOut, "4")
	testenv.Contains(t, fmt.Sprint(found.output("repo.root").Notices), "installation is left out", "Deployment source-controller", "no effect: Alert chat")
}
