package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

func TestWhatFluxHasAndTrimtabLacksFailsByName(t *testing.T) {
	from := func(kind, spec string) string {
		return fluxObject("Kustomization", "app", "sourceRef: {kind: "+kind+", name: s}") + fluxObject(kind, "s", spec)
	}
	const git, oci = "url: 'http://127.0.0.1:1/a', ", "url: 'oci://127.0.0.1:1/a', "
	repo := newRepository(t, dialect.Flux)
	for want, declared := range (files{
		"spec.kubeConfig has":                   kustomization("app", "kubeConfig: {secretRef: {name: a}}"),
		"spec.dependsOn[0].readyExpr":           kustomization("app", "dependsOn: [{name: a, readyExpr: 'true'}]"),
		"spec.decryption.provider: vault":       kustomization("app", "decryption: {provider: vault}"),
		"spec.decryption.serviceAccountName":    kustomization("app", "decryption: {provider: sops, serviceAccountName: a}"),
		"spec.deletionPolicy: Typo":             kustomization("app", "deletionPolicy: Typo"),
		`"spec.targetNamespce"`:                 kustomization("app", "targetNamespce: a"),
		"healthCheckExprs[0] for a built-in":    kustomization("app", "healthCheckExprs: [{apiVersion: apps/v1, kind: Deployment, current: 'true'}]"),
		"a path among the patches":              kustomization("app", "patches: [{path: a.yaml}]"),
		"sourceRef.kind: Bucket":                from("Bucket", ""),
		"spec.provider: aws":                    from("OCIRepository", oci+"provider: aws"),
		"verify without a secretRef":            from("OCIRepository", oci+"verify: {provider: cosign}"),
		"verify.provider: notation":             from("OCIRepository", oci+"verify: {provider: notation, secretRef: {name: a}}"),
		"spec.ref.semverFilter":                 from("OCIRepository", oci+"ref: {semver: '*', semverFilter: a}"),
		"spec.proxySecretRef":                   from("GitRepository", git+"proxySecretRef: {name: a}"),
		"spec.verify":                           from("GitRepository", "url: "+ownURL+", verify: {secretRef: {name: a}}"),
		"GitRepository ns/typo, which no App":   fluxObject("Kustomization", "app", "sourceRef: {kind: GitRepository, name: typo}"),
		"is made of itself":                     from("GitRepository", git+"include: [{repository: {name: s}}]"),
		"spec.upgrade.preserveValues":           helmRelease("web", "upgrade: {preserveValues: true}"),
		"remediation.strategy: uninstall":       helmRelease("web", "upgrade: {remediation: {strategy: uninstall}}"),
		"HelmRelease ns/web: spec.kubeConfig":   helmRelease("web", "kubeConfig: {secretRef: {name: a}}"),
		"either spec.chart or spec.chartRef":    fluxObject("HelmRelease", "web", ""),
		"ResourceSet default/set: the kind has": object("fluxcd.controlplane.io/v1", "ResourceSet", "set", ""),
	}) {
		found := repo.search(plainApp, valuesChart, files{"root/a.yaml": declared})
		testenv.Check(t, found.app("repo.root").Err)
		testenv.Contains(t, found.errors(), "root/a.yaml:2", want)
	}
}

func TestAnAppDependsOnWhatFluxCallsReady(t *testing.T) {
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: db}"
	repo := newRepository(t, dialect.Flux)
	content := merged(plainApp, valuesChart, files{
		"base/a.yaml":  helmRelease("db", "") + helmRelease("lax", "install: {disableWait: true}, upgrade: {disableWait: true}") + kustomization("inner", ""),
		"inner/a.yaml": deployment("checked, namespace: ns") + helmRelease("web", "dependsOn: [{name: db}, {name: lax}, {name: absent, namespace: away}]"),
	})
	needs := func(found dialect.Found) string {
		var list []string
		for _, d := range found.App.Spec.DependsOn {
			list = append(list, d.App+":"+d.Until)
		}
		return sortedList(list)
	}
	for spec, want := range (files{
		"":                                "base.ns:Applied",
		"wait: true":                      "base.ns: db.ns.hr: inner.ns:Applied lax.ns.hr:Applied",
		"healthChecks: [" + release + "]": "base.ns:Applied db.ns.hr:",
		"healthChecks: [{kind: Deployment, name: checked}]": "base.ns:Applied inner.ns:Applied",
	}) {
		found := repo.search(content, files{"root/a.yaml": kustomization("app", "dependsOn: [{name: base}]") + kustomization("base", spec)})
		equal(t, needs(found.app("app.ns")), want)
		equal(t, needs(found.app("web.ns.hr")), "absent.away.hr: db.ns.hr: lax.ns.hr:Applied")
	}
}

func TestADeclarationSaysWhatItPrunesAndWhatItsRemovalDeletes(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	for spec, want := range map[string]render.Ancestor{
		"prune: true":                          {},
		"prune: false":                         {Prune: render.PruneNone, OnRemoval: render.PruneNone},
		"prune: false, deletionPolicy: Delete": {Prune: render.PruneNone},
		"prune: true, deletionPolicy: Orphan":  {OnRemoval: render.PruneNone},
		"prune: true, suspend: true":           {OnRemoval: render.PruneNone},
	} {
		found := repo.search(plainApp, files{"root/a.yaml": kustomization("parent", spec), "parent/a.yaml": kustomization("app", "prune: true")})
		want.App = "parent.ns"
		parent := found.app("parent.ns").App
		equal(t, fmt.Sprint(spec, parent.Spec.Prune, "/", parent.Foreign.OnRemoval), fmt.Sprint(spec, want.Prune, "/", want.OnRemoval))
		equal(t, fmt.Sprint(spec, found.app("app.ns").App.Foreign.Ancestors), fmt.Sprint(spec, []render.Ancestor{want, {App: "repo.root"}}))
	}
}

func TestADeclarationInANamespaceThatCannotExistFailsItsParent(t *testing.T) {
	misplaced := strings.Replace(kustomization("app", ""), "namespace: ns", "namespace: Flux_System", 1)
	found := newRepository(t, dialect.Flux).search(plainApp, files{"root/a.yaml": misplaced}).are("repo.root!")
	testenv.Contains(t, found.errors(), "root/a.yaml:", "Kustomization app: its namespace is no valid name")
}

func TestAChildHasNoMoreRightsThanItsParent(t *testing.T) {
	away := object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "thief, namespace: away", "spec: {serviceAccountName: admin, path: app, "+ownSource+"}")
	found := newRepository(t, dialect.Flux).search(plainApp, files{
		"root/a.yaml": kustomization("parent", "serviceAccountName: tenant"), "parent/a.yaml": kustomization("app", "") + away,
	}).are("app.ns parent.ns repo.root thief.away!")
	equal(t, found.app("app.ns").App.Foreign.ServiceAccount, "ns/tenant")
	testenv.Contains(t, found.errors(), "runs as ns/tenant")
}

func TestVariablesComeFromOtherAppsBeforeTheCluster(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	repo.setCluster(configMap("rendered, namespace: ns", "A: stale"), configMap("live, namespace: ns", "B: live, C: live"))
	const from = "postBuild: {substitute: {C: inline}, substituteFrom: [{kind: ConfigMap, name: rendered}, {kind: ConfigMap, name: live}, {kind: Secret, name: absent, optional: %t}]}"
	found := repo.search(files{
		"root/a.yaml":     kustomization("app", fmt.Sprintf(from, true)) + kustomization("settings", "targetNamespace: ns"),
		"settings/a.yaml": configMap("rendered", `A: "fre\nsh", B: first`),
		"app/a.yaml":      configMap("a", "v: '${A} ${B} ${C}'"),
	})
	testenv.Contains(t, found.text("app.ns"), `"fresh live inline"`)
	testenv.Fails(t, repo.search(files{"root/a.yaml": kustomization("app", fmt.Sprintf(from, false))}).app("app.ns").Err, "Secret ns/absent does not exist")
}

func TestAReleasesValuesAreMergedInFluxsOrder(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	repo.setCluster(clusterSecret("live", files{"values.yaml": "{b: secret, c: secret}", "n": "3", "quoted": `"3"`, "list": "{a,b}"}))
	const one, live = "{kind: ConfigMap, name: one}", "{kind: Secret, name: live}"
	at := func(key, path, more string) string {
		return fmt.Sprintf("{kind: Secret, name: live, valuesKey: '%s', targetPath: '%s', %s}", key, path, more)
	}
	for spec, want := range (files{
		"values: {c: inline}, valuesFrom: [" + one + ", " + live + "]":                                            `{"a":"map","b":"secret","c":"inline","own":"chart"}`,
		"values: {own: null}, valuesFrom: [" + live + ", " + one + "]":                                            `{"a":"map","b":"map","c":"secret"}`,
		"valuesFrom: [" + at("n", "a.b", "") + ", " + at("quoted", "b", "") + ", " + at("list", "c", "") + "]":    `{"a":{"b":3},"b":"3","c":["a","b"],"own":"chart"}`,
		"values: {a: [{b: 1}]}, valuesFrom: [" + at("list", "a[0].c", "literal: true") + "]":                      `{"a":[{"b":1,"c":"{a,b}"}],"own":"chart"}`,
		"valuesFrom: [{kind: Secret, name: absent, optional: true}, " + at("absent", "a", "optional: true") + "]": `{"own":"chart"}`,
	}) {
		found := repo.search(valuesChart, files{
			"root/kustomization.yaml": "{namespace: ns, resources: [a.yaml], configurations: [names.yaml], configMapGenerator: [{name: one, files: [values.yaml]}]}",
			"root/names.yaml":         "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}]",
			"root/values.yaml":        "{a: map, b: map}",
			"root/a.yaml":             helmRelease("web", spec),
		})
		testenv.Contains(t, found.text("web.ns.hr"), `"values":`+want)
	}
}

func TestOnlyAValueWithATargetPathIsAnInteger(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	repo.setCluster(configMap("live, namespace: ns", "count: '3', values.yaml: 'file: 3'"))
	found := repo.search(valuesChart, files{
		"root/a.yaml":            helmRelease("web", "values: {inline: 3}, valuesFrom: [{kind: ConfigMap, name: live}, {kind: ConfigMap, name: live, valuesKey: count, targetPath: set}]"),
		"chart/templates/b.yaml": configMap("kinds", "a: {{ kindOf .Values.inline }} {{ kindOf .Values.file }} {{ kindOf .Values.set }}"),
	})
	testenv.Contains(t, found.text("web.ns.hr"), "float64 float64 int64")
}

func TestAChartsValuesFilesReplaceItsDefaults(t *testing.T) {
	const spec = "chart: {spec: {chart: chart, valuesFiles: [./chart/large.yaml, absent.yaml], ignoreMissingValuesFiles: true, " + ownSource + "}}"
	found := newRepository(t, dialect.Flux).search(valuesChart, files{"chart/large.yaml": "size: large", "root/a.yaml": fluxObject("HelmRelease", "web", spec)})
	testenv.Contains(t, found.text("web.ns.hr"), `"values":{"size":"large"}`)
}

func TestAReleaseIsNamedAsByFlux(t *testing.T) {
	repo := newRepository(t, dialect.Flux)
	for spec, want := range (files{
		"":                      "web ns",
		"targetNamespace: shop": "shop-web shop",
		"targetNamespace: shop, releaseName: own":     "own shop",
		"targetNamespace: " + strings.Repeat("n", 50): strings.Repeat("n", 40) + "-61dfa7c26e9c " + strings.Repeat("n", 50),
	}) {
		name, namespace, _ := strings.Cut(want, " ")
		testenv.Contains(t, repo.search(valuesChart, files{"root/a.yaml": helmRelease("web", spec)}).text("web.ns.hr"), `"name":"`+name+`"`, `"in":"`+namespace+`"`)
	}
}

func TestPostRenderersEditAChartsObjectsInTurn(t *testing.T) {
	const spec = `commonMetadata: {labels: {team: shop}}, postRenderers: [
  {kustomize: {images: [{name: web, newName: first}], patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 2}}'}]}},
  {kustomize: {images: [{name: first, newTag: '9'}], patches: [{target: {kind: ConfigMap}, patch: '{$patch: delete, kind: ConfigMap, metadata: {name: any}}'}]}}]`
	found := newRepository(t, dialect.Flux).search(valuesChart, files{"chart/templates/b.yaml": deployment("a"), "root/a.yaml": helmRelease("web", spec)})
	equal(t, found.objects("web.ns.hr"), "a")
	testenv.Contains(t, found.text("web.ns.hr"), `"first:9"`, `"replicas":2`, `"metadata":{"labels":{"team":"shop"},"name":"a"}`)
}

func TestOneAppHasEachOfAChartsCRDs(t *testing.T) {
	crd := func(name string) string {
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, "")
	}
	found := newRepository(t, dialect.Flux).search(valuesChart, files{
		"chart/crds/a.yaml": crd("shared") + crd("declared"),
		"root/a.yaml":       helmRelease("two", "") + helmRelease("one", "") + crd("declared"),
	})
	equal(t, found.objects("one.ns.hr")+", "+found.objects("two.ns.hr"), "one shared, two")
	testenv.Contains(t, found.text("one.ns.hr"), "IfNotPresent")
}
