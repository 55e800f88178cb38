package dialect_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

func TestAGeneratedArtifactHasWhatIsCopiedIntoIt(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	content := merged(valuesChart, files{
		"apps/a.yaml": configMap("a", ""), "apps/sub/b.yaml": configMap("b", ""), "apps/c.test.yaml": configMap("c", ""), "env/values.yaml": "env: eu",
	})
	search := func(copies, user string) findings {
		generator := fluxObject("ArtifactGenerator", "g", "sources: [{alias: r, kind: GitRepository, name: flux-system}], artifacts: [{name: made, copy: ["+copies+"]}]")
		return repo.search(content, files{"root/a.yaml": user + generator})
	}
	const made = "{kind: ExternalArtifact, name: made}"
	user := fluxObject("Kustomization", "app", "path: ./out, sourceRef: "+made)
	for copies, want := range (files{
		"{from: '@r/apps/**', to: '@artifact/out/'}":                                                                                                                       "a b c",
		"{from: '@r/apps/*.yaml', to: '@artifact/out/', exclude: ['*.test.yaml']}":                                                                                         "a",
		"{from: '@r/apps/sub', to: '@artifact/out/'}, {from: '@r/apps/a.yaml', to: '@artifact/elsewhere/'}":                                                                "b",
		"{from: '@r/apps/**', to: '@artifact/out/'}, {from: '@r/apps/c.test.yaml', to: '@artifact/out/a.yaml'}, {from: '@r/apps/a.yaml', to: '@artifact/out/c.test.yaml'}": "a b c",
	}) {
		found := search(copies, user)
		equal(t, found.objects("app.ns"), want)
		testenv.Contains(t, found.output("app.ns").Objects[0].Position, "apps/")
	}
	for copies, want := range (files{
		"{from: '@r/apps/*.json', to: '@artifact/out/'}": "no file matches",
		"{from: '@r/absent', to: '@artifact/out/'}":      "does not exist",
		"{from: '@x/apps', to: '@artifact/out/'}":        "must name a source's alias",
		"{from: '@r/apps', to: '@artifact/../out/'}":     "outside the artifact",
		"{from: '@r/apps', to: '@artifact/other/'}":      "is not in the artifact made",
	}) {
		testenv.Fails(t, search(copies, user).app("app.ns").Err, want)
	}
	release := fluxObject("HelmRelease", "web", "chartRef: "+made)
	found := search("{from: '@r/chart/**', to: '@artifact/'}, {from: '@r/env/values.yaml', to: '@artifact/values.yaml', strategy: Merge}", release)
	testenv.Contains(t, found.text("web.ns.hr"), `"values":{"env":"eu","own":"chart"}`)
}

func TestARepositoryIncludesAnother(t *testing.T) {
	t.Parallel()
	other := gittest.New(t, "other")
	other.Push(files{"deploy/kustomization.yaml": "resources: [a.yaml]", "deploy/a.yaml": configMap("remote", "")})
	repo := newRepository(t, dialect.Flux)
	found := repo.search(plainApp, files{
		"app/kustomization.yaml": "resources: [a.yaml, ../vendor/other]",
		"root/a.yaml": fluxObject("Kustomization", "app", "path: app, sourceRef: {kind: GitRepository, name: own}") +
			fluxObject("GitRepository", "own", "url: 'ssh://git@git.example/org/repo.git', include: [{repository: {name: other}, fromPath: deploy, toPath: vendor/other}]") +
			fluxObject("GitRepository", "other", "url: '"+other.Serve().URL+"', ref: {branch: main}"),
	})
	equal(t, found.objects("app.ns"), "a remote")
	equal(t, repo.search(files{"app/a.yaml": configMap("next", "")}).objects("app.ns"), "next remote")
}

func TestAChartIsFetchedWithTheLoginThatItsSourceNames(t *testing.T) {
	t.Parallel()
	charts := rendertest.ServeCharts(t, false)
	charts.Publish("remote", "1.2.0", files{"templates/a.yaml": configMap("remote", "")})
	charts.Password.Store(new("hunter2"))
	const spec = "chart: remote, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}"
	content := files{"root/a.yaml": fluxObject("HelmRelease", "web", "chart: {spec: {"+spec+"}}") +
		fluxObject("HelmRelease", "referring", "chartRef: {kind: HelmChart, name: c}") + fluxObject("HelmChart", "c", spec) +
		fluxObject("HelmRepository", "charts", "url: '"+charts.URL+"', secretRef: {name: login}") +
		fluxObject("HelmRelease", "stranger", "chart: {spec: {chart: remote, sourceRef: {kind: HelmRepository, name: open}}}") +
		fluxObject("HelmRepository", "open", "url: '"+charts.URL+"'")}
	repo := newRepository(t, dialect.Flux)
	testenv.Fails(t, repo.search(content).app("web.ns.hr").Err, "the Secret ns/login", "does not exist")
	repo.setCluster(clusterSecret("login", files{"username": "u", "password": "wrong-password"}))
	testenv.Lacks(t, repo.search().are("referring.ns.hr! repo.root stranger.ns.hr! web.ns.hr!").errors(), "wrong-password")
	repo.setCluster(clusterSecret("login", files{"username": "u", "password": "hunter2"}))
	equal(t, repo.search().are("referring.ns.hr repo.root stranger.ns.hr! web.ns.hr").objects("web.ns.hr"), "remote")
}

func TestAnArtifactMustBeSignedByAKeyThatItsSourceNames(t *testing.T) {
	t.Parallel()
	server := rendertest.ServeRegistry(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	signer := rendertest.NewSigner(t, nil)
	signer.Sign(server.URL("org/app"), server.Push("org/app", "1.0.0", files{"a.yaml": configMap("signed", "")}), rendertest.SigTag)
	server.Push("org/app", "2.0.0", files{"a.yaml": configMap("unsigned", "")})
	server.Password.Store(new("hunter2"))
	repo := newRepository(t, dialect.Flux)
	repo.setCluster(
		clusterSecret("keys", files{"a.pub": signer.PublicKey}),
		clusterSecret("login", files{".dockerconfigjson": fmt.Sprintf(`{"auths": {%q: {"username": "u", "password": "hunter2"}}}`, server.Host)}),
	)
	search := func(spec string) findings {
		return repo.search(files{"root/a.yaml": fluxObject("Kustomization", "app", "sourceRef: {kind: OCIRepository, name: s}") +
			fluxObject("OCIRepository", "s", "url: '"+server.URL("org/app")+"', secretRef: {name: login}, "+spec)})
	}
	const verify = ", verify: {provider: cosign, secretRef: {name: keys}}"
	equal(t, search("ref: {semver: 1.x}"+verify).objects("app.ns"), "signed")
	equal(t, search("ref: {tag: 2.0.0}").objects("app.ns"), "unsigned")
	testenv.Fails(t, search("ref: {tag: 2.0.0}"+verify).app("app.ns").Err, "sign")
	testenv.Fails(t, search("ref: {tag: 1.0.0}, verify: {secretRef: {name: login}}").app("app.ns").Err, "no key that ends in .pub")
}

func TestAChartRefNamesAChartInARegistry(t *testing.T) {
	t.Parallel()
	charts := rendertest.ServeCharts(t, true)
	charts.Publish("remote", "1.2.0", files{"templates/a.yaml": configMap("remote", "")})
	repo := newRepository(t, dialect.Flux)
	for _, ref := range []string{"tag: 1.2.0", "semver: '>=1'"} {
		declared := fluxObject("HelmRelease", "web", "chartRef: {kind: OCIRepository, name: s}") + fluxObject("OCIRepository", "s", "url: '"+charts.URL+"/remote', ref: {"+ref+"}")
		equal(t, repo.search(files{"root/a.yaml": declared}).objects("web.ns.hr"), "remote")
	}
}

func TestAChartMustBeSignedByAKeyThatItsDeclarationNames(t *testing.T) {
	t.Parallel()
	server := rendertest.ServeRegistry(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	for _, version := range []string{"1.0.0", "2.0.0"} {
		dir := t.TempDir()
		gittest.WriteFiles(t, dir, rendertest.Chart("remote", "version: "+version, files{"templates/a.yaml": configMap("remote", "")}))
		rendertest.Run(t, dir, "helm", "package", "remote")
		rendertest.Run(t, dir, "helm", "push", "--plain-http", "remote-"+version+".tgz", server.URL("charts"))
	}
	signed, _ := server.Manifest("charts/remote", "1.0.0")
	signer := rendertest.NewSigner(t, nil)
	signer.Sign(server.URL("charts/remote"), fmt.Sprintf("sha256:%x", sha256.Sum256(signed)), rendertest.SigTag)
	repo := newRepository(t, dialect.Flux)
	repo.setCluster(clusterSecret("keys", files{"a.pub": signer.PublicKey}))
	search := func(version string) findings {
		const verify = "verify: {provider: cosign, secretRef: {name: keys}}"
		return repo.search(files{"root/a.yaml": fluxObject("HelmRelease", "referring", "chartRef: {kind: OCIRepository, name: s}") +
			fluxObject("OCIRepository", "s", "url: '"+server.URL("charts/remote")+"', ref: {tag: "+version+"}, "+verify) +
			fluxObject("HelmRelease", "web", "chart: {spec: {chart: remote, version: "+version+", sourceRef: {kind: HelmRepository, name: charts}, "+verify+"}}") +
			fluxObject("HelmRepository", "charts", "type: oci, url: '"+server.URL("charts")+"'")})
	}
	for _, app := range []string{"referring.ns.hr", "web.ns.hr"} {
		equal(t, search("1.0.0").objects(app), "remote")
		testenv.Fails(t, search("2.0.0").app(app).Err, "sign")
	}
}
