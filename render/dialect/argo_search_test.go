package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

var plainApp = files{"app/a.yaml": configMap("a", "")}

func TestAppsOfAppsAreFoundWithoutArgoCDsOwnObjects(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	found := repo.search(plainApp, files{
		"root/a.yaml": application("top", "root", "", "") + application("middle", "chart", "helm: {values: 'child: leaf'}", "") +
			configMap("argocd-cm, labels: {app.kubernetes.io/part-of: argocd}", "") + configMap("kept", ""),
		"chart/Chart.yaml":       valuesChart["chart/Chart.yaml"],
		"chart/templates/a.yaml": application("{{ .Values.child }}", "app", "", ""),
	}).are("leaf middle top")
	equal(t, found.objects("top"), "kept")
	testenv.Contains(t, fmt.Sprint(found.output("top").Notices), "Argo CD's own installation is left out: ConfigMap argocd-cm")
	equal(t, found.app("leaf").App.Foreign.Ancestors[0].App, "middle")
}

func TestTheSyncPolicyKeepsItsMeaning(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	const all = "automated: {prune: true, selfHeal: true}"
	for policy, want := range (files{
		"":              "manual report hold ",
		"automated: {}": " report hold ",
		all:             "   ",
		"automated: {enabled: false, prune: true}":                                 "manual report hold ",
		all + ", syncOptions: [Prune=false, Delete=confirm, ServerSideApply=true]": "  none hold",
	}) {
		declared := application("web, finalizers: [resources-finalizer.argocd.argoproj.io]", "app", "", "syncPolicy: {"+policy+"}")
		found := repo.search(plainApp, files{"root/a.yaml": declared + application("bare", "app", "", "")}).are("bare repo.root web")
		app := found.app("web").App
		equal(t, strings.Join([]string{app.Spec.Sync, app.Spec.Drift, app.Spec.Prune, app.Foreign.OnRemoval}, " "), want)
		equal(t, found.app("bare").App.Foreign.OnRemoval, render.PruneNone)
	}
}

func TestWhatArgoCDHasAndTrimtabLacksFailsByName(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	for want, declared := range (files{
		"the plug-in vault":              application("web", "app", "plugin: {name: vault}", ""),
		"tagPrefix":                      application("web", "app", "tagPrefix: a/", ""),
		"spec.sourceHydrator":            application("web", "app", "", "sourceHydrator: {drySource: {}}"),
		"the sync option Typo=true":      application("web", "app", "", "syncPolicy: {syncOptions: [Typo=true]}"),
		"spec.source.helm.valuefiles":    application("web", "app", "helm: {valuefiles: []}", ""),
		"ignoreDifferences[0].jqPath":    application("web", "app", "", "ignoreDifferences: [{kind: A, jqPathExpressions: ['.[']}]"),
		"no App declares the AppProject": application("web", "app", "", "project: shop"),
		"either name or server":          argoObject("Application", "web", "source: {"+ownRepo+", path: app}"),
		"spec.source or spec.sources":    argoObject("Application", "web", inCluster),
	}) {
		testenv.Fails(t, repo.search(plainApp, files{"root/a.yaml": declared}).are("repo.root web!").app("web").Err, "root/a.yaml:2", want)
	}
	found := repo.search(files{"root/a.yaml": argoObject("ApplicationSet", "set", "strategy: {type: RollingSync}")}).are("repo.root set.appset!")
	testenv.Contains(t, found.errors(), "spec.strategy.type: RollingSync")
}

func TestAnAppThatLacksItsProjectAlsoSaysWhyItCannotBeRendered(t *testing.T) {
	found := newRepository(t, dialect.ArgoCD).search(files{"root/a.yaml": application("web", "app", "", "project: own"), "app/a.yaml": configMap("a", "") + "]"})
	testenv.Fails(t, found.app("web").Err, "no App declares the AppProject own", "it may declare that itself", "app/a.yaml")
}

func TestAProjectBoundsItsApps(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	const repos, destinations = "sourceRepos: ['https://git.example/org/*'], ", "destinations: [{server: '*', namespace: 'sh*'}], "
	search := func(project string) dialect.Found {
		return repo.search(plainApp, files{"root/a.yaml": application("web", "app", "", "project: p") + argoObject("AppProject", "p", project)}).app("web")
	}
	for project, want := range (files{
		destinations: "sourceRepos does not allow",
		destinations + "sourceRepos: ['*', '!https://git.example/**']":                             "sourceRepos does not allow",
		repos + "destinations: [{name: other, namespace: '*'}]":                                    `destinations does not allow the namespace "shop"`,
		repos + "destinations: [{server: '*', namespace: '*'}, {server: '*', namespace: '!shop'}]": "destinations does not allow",
		repos + destinations + "signatureKeys: [{keyID: a}]":                                       "spec.signatureKeys",
		repos + destinations + "destinationServiceAccounts: [{server: '*', namespace: a}]":         "destinationServiceAccounts has none",
	}) {
		testenv.Fails(t, search(project).Err, "its AppProject p", want)
	}
	found := search(repos + destinations + "clusterResourceWhitelist: [{group: '', kind: Namespace}], namespaceResourceBlacklist: [{group: '*', kind: Secret}], " +
		"destinationServiceAccounts: [{server: '*', namespace: '*', defaultServiceAccount: deployer}], syncWindows: [{kind: deny, schedule: '0 0 * * *', duration: 1h, applications: ['w*']}]")
	testenv.Check(t, found.Err)
	equal(t, fmt.Sprint(found.App.Foreign.ServiceAccount, " ", len(found.App.Spec.Rollout.Windows)), "shop/deployer 1")
	for object, allowed := range map[[2]string]bool{
		{"ConfigMap", "shed"}: true, {"Namespace", ""}: true, {"ConfigMap", "away"}: false, {"Secret", "shop"}: false, {"Node", ""}: false,
	} {
		if refusal := found.App.OutOfBounds(schema.GroupKind{Kind: object[0]}, object[1], "a"); (refusal == "") != allowed {
			t.Errorf("%s: the refusal is %q", object, refusal)
		}
	}
	// An App cannot leave its bounds by declaring another.
	repo.search(files{"app/b.yaml": application("free, namespace: argocd", "app", "", "")}).are("repo.root web!")
}

func applicationSet(generator, name, path, destination string) string {
	const spec = "goTemplate: true, generators: [%s], template: {metadata: {name: '%s'}, spec: {source: {%s, path: '%s'}, %s}}"
	return argoObject("ApplicationSet", "set", fmt.Sprintf(spec, generator, name, ownRepo, path, destination))
}

func TestGitGeneratorsFollowTheRepository(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	folders := applicationSet("{git: {"+ownRepo+", revision: HEAD, directories: [{path: 'apps/*'}, {path: apps/old, exclude: true}]}}", "{{.path.basename}}", "{{.path.path}}", inCluster)
	found := repo.search(files{"root/a.yaml": folders, "apps/a/a.yaml": configMap("a", ""), "apps/old/a.yaml": configMap("old", "")}).are("a repo.root")
	equal(t, fmt.Sprint(found.app("a").App.Set, " ", found.app("a").App.Position, " ", found.objects("a")), "set root/a.yaml:2 a")
	repo.search(files{"apps/b/a.yaml": configMap("b", ""), "apps/a": gittest.Remove}).are("b repo.root")

	byFile := applicationSet("{git: {"+ownRepo+", files: [{path: 'envs/**/*.json'}]}}", "{{.name}}", "apps/b", inCluster)
	repo.search(files{"root/a.yaml": byFile, "envs/x/a.json": `{"name": "eu"}`, "envs/y/z/a.json": `[{"name": "us"}]`}).are("eu repo.root us")
	found = repo.search(files{"envs/x/a.json": `{"name": `}).are("eu repo.root set.appset! us")
	testenv.Contains(t, found.errors(), "root/a.yaml:2", "envs/x/a.json")
}

func TestEachClusterGetsItsOwnApps(t *testing.T) {
	to := func(name, destination, path string) string {
		return argoObject("Application", name, "source: {"+ownRepo+", path: "+path+"}, destination: {"+destination+"}")
	}
	content := merged(plainApp, files{
		"root/a.yaml": application("middle", "middle", "", "") + to("lost", "name: typo", "app") + to("barred", "name: vault", "app"),
		"middle/a.yaml": to("by-server", "server: 'https://eu.example:443'", "edge") +
			applicationSet("{clusters: {selector: {matchLabels: {tier: edge}}}}", "agent-{{.name}}", "app", "destination: {server: '{{.server}}'}"),
		"edge/a.yaml": application("inner", "app", "", "") + to("back", "name: hub", "app"),
	})
	edge := map[string]string{"tier": "edge"}
	for cluster, want := range (files{"hub": "barred! middle repo.root", "eu": "agent-eu back! barred.in.hub! by-server inner", "us": "agent-us barred.in.hub!"}) {
		repo := newRepository(t, dialect.ArgoCD)
		repo.root.Cluster = cluster
		repo.root.Clusters = []render.Cluster{
			{Name: "eu", Server: "https://eu.example", Labels: edge}, {Name: "us", Labels: edge},
			{Name: "hub", Server: "https://kubernetes.default.svc"}, {Name: "vault", Labels: edge, Barred: true},
		}
		found := repo.search(content)
		// A fault in the hub shows everywhere, as the App may have been meant for any cluster.
		equal(t, found.names(), want)
		testenv.Contains(t, found.progress.Elsewhere["lost"], "the cluster typo, which is not known")
	}
}

func TestASlipInTheHubKeepsTheAppsOfAnotherCluster(t *testing.T) {
	repo := newRepository(t, dialect.ArgoCD)
	repo.root.Cluster = "eu"
	repo.root.Clusters = []render.Cluster{{Name: "eu"}, {Name: "hub", Server: "https://kubernetes.default.svc"}}
	far := argoObject("Application", "far", "source: {"+ownRepo+", path: app}, destination: {name: eu}")
	repo.search(plainApp, files{"root/a.yaml": application("middle", "middle", "", ""), "middle/a.yaml": far}).are("far")
	for want, slip := range (files{
		"has no kind application in argoproj.io": strings.Replace(far, "Application", "application", 1),
		"has no kind Application in argoproj.oi": strings.Replace(far, "argoproj.io", "argoproj.oi", 1),
	}) {
		testenv.Contains(t, repo.search(files{"middle/a.yaml": slip}).are("far middle.in.hub!").errors(), want)
	}
	equal(t, fmt.Sprint(repo.search(files{"middle/a.yaml": ""}).are("").progress.Hub.Apps["middle"].IsEmpty), "true")
	equal(t, fmt.Sprint(repo.search(files{"middle/a.yaml": configMap("other", "")}).are("").progress.Hub.Apps["middle"].IsEmpty), "false")
}
