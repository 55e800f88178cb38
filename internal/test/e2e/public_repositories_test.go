package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// These repositories name their own namespaces, and so each way of syncing one needs a cluster
// that has not seen it. One for Flux and one for Argo CD share a cluster.
func TestPublicRepositoriesOfFluxAndArgoCDSyncUnchanged(t *testing.T) {
	example, bridge := testenv.Corpus(t, "flux-example"), testenv.Corpus(t, "gitops-bridge")
	t.Parallel()
	for cluster, folder := range (files{"staging": "addons", "production": "exclude"}) {
		t.Run(cluster+" and "+folder, func(t *testing.T) {
			t.Parallel()
			s := ownSandbox(t, sandbox.Options{Audit: true})
			t.Run("flux-example", func(t *testing.T) { syncsFluxExample(setUpOn(t, s), example, cluster) })
			t.Run("gitops-bridge", func(t *testing.T) { syncsAddOns(setUpOn(t, s), bridge, folder) })
		})
	}
}

// showsValues is a template that puts a release's values in a ConfigMap.
var showsValues = object("v1", "ConfigMap", "values-{{ toJson (list .Release.Name .Values) | sha256sum | trunc 8 }}", "data: {version: '{{ .Chart.Version }}', values: {{ toJson .Values | quote }}}")

// shown returns a key of that ConfigMap of an App.
func (e *env) shown(app, key string) string {
	e.Helper()
	entries := e.record(app).Entries
	entry := entries[slices.IndexFunc(entries, func(entry inventory.Entry) bool { return entry.Kind == "ConfigMap" })]
	return e.field("ConfigMap/"+entry.Namespace+"/"+entry.Name, ".data."+key)
}

func looseCRD(group, kind, plural, scope string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", annotated(plural+"."+group, "api-approved.kubernetes.io: unapproved"),
		fmt.Sprintf("spec: {group: %s, scope: %s, names: {plural: %s, kind: %s}, versions: [%s]}", group, scope, plural, kind, plainV1))
}

func syncsFluxExample(e *env, dir, cluster string) {
	const gateways = "gateway.networking.k8s.io"
	running := func(name string, more ...string) string {
		return docs(append(more, workload{name: name}.deployment(), showsValues)...)
	}
	host := e.mirrorCharts([]mirroredChart{
		{"cert-manager", "v1.19.0", running("cert-manager", looseCRD("cert-manager.io", "ClusterIssuer", "clusterissuers", "Cluster"))},
		{"cert-manager", "v2.0.0", "{{ fail `this version is out of range` }}"},
		{"gateway-helm", "1.8.0", running("envoy-gateway", looseCRD(gateways, "GatewayClass", "gatewayclasses", "Cluster"), looseCRD(gateways, "Gateway", "gateways", "Namespaced"))},
		{"podinfo", "6.0.0", running("podinfo")},
		{"podinfo", "6.1.0-rc.1", running("podinfo")},
	})
	since := e.countRequests()
	apply := []string{
		"apply", dir, "--name=src", "--dialect=flux", "--path=clusters/" + cluster, "--allow-host=127.0.0.1", "--timeout=0",
		"--mirror=oci://docker.io=oci://" + host, "--mirror=oci://quay.io=oci://" + host, "--mirror=https://stefanprodan.github.io=http://" + host,
	}
	e.ok(apply...)
	e.allSynced("src.root", "infra-controllers.flux-system", "cert-manager.cert-manager.hr", "envoy-gateway.envoy-gateway-system.hr", "apps.flux-system")
	// No controller answers the objects of the first, and nothing waits for the second.
	e.reaches("infra-configs.flux-system", "Synced")
	e.reaches("podinfo.podinfo.hr", "Synced")

	var written []string
	for _, q := range since.writes() {
		written = append(written, q.Object.Resource+"/"+q.Object.Name)
	}
	for _, order := range [][]string{
		{"namespaces/cert-manager", "deployments/cert-manager", "clusterissuers/letsencrypt", "namespaces/podinfo", "deployments/podinfo"},
		{"namespaces/envoy-gateway-system", "deployments/envoy-gateway", "gatewayclasses/envoy", "namespaces/podinfo"},
	} {
		got := slices.DeleteFunc(slices.Clone(written), func(name string) bool { return !slices.Contains(order, name) })
		if !slices.Equal(slices.Compact(got), order) {
			e.Errorf("wrote %s, want %s", got, order)
		}
	}
	e.contains(e.shown("podinfo.podinfo.hr", "version"), files{"staging": "6.1.0-rc.1", "production": "6.0.0"}[cluster])
	e.contains(e.shown("podinfo.podinfo.hr", "values"), `"hostnames":["podinfo.`+cluster+`"]`, `"redis":`)
	e.contains(e.field("ClusterIssuer.cert-manager.io/letsencrypt", ".spec.acme.server"), files{"staging": "//acme-staging-v02.", "production": "//acme-v02."}[cluster])
	since = e.countRequests()
	e.ok(apply...)
	e.none("writes of a second apply", since.writes())
}

// filesIn reads a checkout.
func (e *env) filesIn(dir string) files {
	e.Helper()
	content := files{}
	e.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, ".git/") {
			return err
		}
		text, err := fs.ReadFile(os.DirFS(dir), name)
		content[name] = string(text)
		return err
	}))
	return content
}

// addOns is what the ApplicationSets of gitops-bridge ask of a cluster and of the network.
type addOns struct {
	labels, annotations, repositories files
	charts                            []mirroredChart
}

func readAddOns(content files) addOns {
	a := addOns{labels: files{}, annotations: files{}, repositories: files{}}
	for _, text := range content {
		all := func(pattern string) (found []string) {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
				found = append(found, match[1])
			}
			return slices.Compact(found)
		}
		for _, label := range all(`key: (enable_\w+)`) {
			a.labels[label] = "true"
		}
		for _, annotation := range all(`metadata\.annotations\.(\w+)`) {
			a.annotations[annotation] = strings.ReplaceAll(annotation, "_", "-")
		}
		for _, repository := range all(`addonChartRepository: ((?:https://)?[\w.-]+)`) {
			a.repositories[repository] = "oci://"
			if strings.Contains(repository, "://") {
				a.repositories[repository] = "http://"
			}
		}
		for _, version := range all(`addonChartVersion: '?([\w.]+)`) {
			a.charts = append(a.charts, mirroredChart{all(`addonChart: (\S+)`)[0], version, showsValues})
		}
	}
	return a
}

func syncsAddOns(e *env, dir, folder string) {
	r, content := e.remote(), e.filesIn(dir)
	r.Push(content)
	a := readAddOns(content)
	// These two give their Applications one name, and so each cluster has one of them.
	delete(a.labels, files{"addons": "enable_aws_argocd", "exclude": "enable_aws_argocd_ingress"}[folder])
	enabled := len(a.labels)
	maps.Copy(a.labels, files{"environment": "dev", "aws_cluster_name": "dev", "kubernetes_version": "1.28"})
	maps.Copy(a.annotations, files{"addons_repo_url": r.URL, "addons_repo_revision": "main", "addons_repo_basepath": "", "addons_repo_path": "bootstrap/control-plane"})
	host := e.mirrorCharts(a.charts)
	var mirrors []files
	for from, scheme := range a.repositories {
		mirrors = append(mirrors, files{"from": from, "to": scheme + host})
	}
	e.configure(gitSource(r.URL, "", fmt.Sprintf("dialect: argocd, path: bootstrap/control-plane/%s, allowedHosts: [127.0.0.1], mirrors: %s", folder, e.inJSON(mirrors))),
		fmt.Sprintf("clusters: [{name: dev, labels: %s, annotations: %s}]", e.inJSON(a.labels), e.inJSON(a.annotations)))
	e.ok("apply", "src", "--timeout=3m")

	records, err := e.store.Records(e.Context(), "src", "")
	e.check(err)
	records = slices.DeleteFunc(records, func(r *inventory.Record) bool { return !strings.HasPrefix(r.App, "addon-dev-") || len(r.Entries) == 0 })
	if len(records) != enabled {
		e.Errorf("%d add-ons are synced, want one for each of the %d labels that enable one", len(records), enabled)
	}
	e.contains(e.shown("addon-dev-argo-cd", "values"), "resource.customizations")
	e.contains(e.shown("addon-dev-karpenter", "values"), `"interruptionQueue":"karpenter-sqs-queue-name"`)
}
