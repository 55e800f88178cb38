package e2e

import (
	"encoding/base64"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

func merged(all ...files) files {
	content := files{}
	for _, more := range all {
		maps.Copy(content, more)
	}
	return content
}

func chart(dir string, templates ...string) files {
	return rendertest.Chart(dir, "version: 1.0.0", files{"templates/all.yaml": docs(templates...)})
}

func TestAServiceRollsWithItsConfigAndEachPieceComesBack(t *testing.T) {
	e := setUp(t)
	e.kubectl("", "label", "namespace/$NS", "pod-security.kubernetes.io/enforce=restricted")
	r, _ := e.serving(files{"shop.toml": "a = 1", "shop.yaml": object("trimtab.dev/v1alpha1", "ServiceDefinition", "shop",
		"spec: {image: 'shop:1', port: 8080, internalPort: 9000, host: $NS.example.com, config: {files: [shop.toml]}}")})
	e.reaches("src", "Synced Healthy")
	config := func() string {
		return "ConfigMap/" + e.field("Deployment.apps/shop", ".spec.template.spec.volumes[1].configMap.name")
	}
	old, pod := config(), e.pods("app.kubernetes.io/name=shop")[0].Name
	e.reaches("src", "Synced Healthy", r.push(files{"shop.toml": "a = 2"}))
	e.vanishes("Pod/" + pod)
	e.vanishes(old)
	e.is(config(), `.data.shop\.toml`, "a = 2")

	for _, piece := range []string{"Service/shop-internal", "Service/shop", config(), "Ingress.networking.k8s.io/shop", "Deployment.apps/shop"} {
		uid := e.uid(piece)
		e.kubectl("", "delete", "--wait=false", piece)
		e.eventually(piece+" is back", func() bool { return e.get(piece) != nil && e.uid(piece) != uid })
	}
}

func TestA11AGeneratedPasswordSurvives(t *testing.T) {
	e := setUp(t)
	secret := func(name, value string) string { return object("v1", "Secret", name, "data:\n  k: "+value) }
	const random = "{{ randAlphaNum 20 | b64enc }}"
	lookedUp := func(name string) string {
		return secret(name, `{{ with lookup "v1" "Secret" .Release.Namespace "`+name+`" }}{{ .data.k }}{{ else }}`+random+"{{ end }}")
	}
	e.create(secret("earlier", "ZWFybGllcg=="))
	e.apply(files{
		"Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "templates/bare.yaml": secret("bare", random), "templates/looked.yaml": docs(lookedUp("looked"), lookedUp("earlier")),
		"templates/roll.yaml": configMap("roll", "{{ now }} {{ uuidv4 }}"),
	})
	bare, looked, roll := e.field("Secret/bare", ".data.k"), e.field("Secret/looked", ".data.k"), e.field("ConfigMap/roll", ".data.k")

	requests := e.countRequests()
	e.ok("diff", "src")
	e.apply(nil)
	daemon := e.run("src")
	e.logs(daemon, "starting")
	e.idle()
	e.none("writes after restarts", requests.writes())

	e.write(files{"values.yaml": "upgraded: true"})
	e.eventually("the upgrade is applied", func() bool { return e.field("ConfigMap/roll", ".data.k") != roll })
	e.is("Secret/bare", ".data.k", bare)
	e.is("Secret/looked", ".data.k", looked)
	e.is("Secret/earlier", ".data.k", "ZWFybGllcg==")
	e.stop(daemon)
	e.exits(1, "teardown", "src", "--yes")
	e.holds("src", inventory.HoldPreexisting, "earlier")
	e.ok("teardown", "src", "--yes", "--delete-data")
	testenv.Lacks(t, e.kubectl("", "get", "secrets", "--namespace=$NS-state"), "drawn")
}

func TestAChartsCRDsHooksAndCapabilities(t *testing.T) {
	e := setUp(t)
	const all = "helm.sh/hook: 'pre-install,pre-upgrade,post-install,post-upgrade'"
	ifServed := `{{ if .Capabilities.APIVersions.Has "$NS.example.com/v1/Widget" }}` + "\n"
	e.apply(merged(files{"trimtab.yaml": folders, "operator/crds/a.yaml": crd(plainV1)},
		chart("operator", object("v1", "ServiceAccount", annotated("hooks", all), ""), object("v1", "ServiceAccount", "hooks", ""),
			workload{name: annotated("migrate", "helm.sh/hook: 'post-install,pre-upgrade'")}.job(), workload{name: annotated("check", "helm.sh/hook: test")}.job()),
		chart("user", configMap("version", "{{ .Capabilities.KubeVersion.Version }} {{ .Release.Name }}"), ifServed+widget("w", "{}")+"{{ end }}"),
	), "--wait")
	e.is("ConfigMap/version", ".data.k", "v1.34.3 user")
	e.exist(widgetKind+"/w", "ServiceAccount/hooks", "Job.batch/migrate")
	e.absent("Job.batch/check")
	installed := e.uid("Job.batch/migrate")

	e.run("src")
	e.write(files{"operator/templates/more.yaml": stay, "user/templates/more.yaml": strings.Replace(ifServed, "/v1/", "/v2/", 1) + configMap("v2", "") + "{{ end }}"})
	e.appears("ConfigMap/stay")
	if e.uid("Job.batch/migrate") == installed {
		t.Error("the upgrade has not run its hook")
	}
	e.write(files{"operator/crds/a.yaml": crd(plainV1, "{name: v2, served: true, storage: false, "+anything+"}")})
	e.appears("ConfigMap/v2")
}

func TestARemoteChartFollowsItsRangeFromAllowedHostsOnly(t *testing.T) {
	for name, oci := range map[string]bool{"repository": false, "registry": true} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			server := rendertest.ServeCharts(t, oci)
			publish := func(version string) {
				server.Publish("web", version, files{"templates/a.yaml": configMap("{{ .Release.Name }}", "{{ .Chart.Version }}")})
			}
			publish("1.0.0+build")
			publish("2.0.0")
			remote := func(name, version string) string {
				return object("trimtab.dev/v1alpha1", "App", name, "spec: {helm: {chart: web, repo: '"+server.URL+"', version: '"+version+"'}}")
			}
			e.write(merged(rendertest.Chart("parent", "version: 1.0.0\ndependencies: [{name: web, version: '>=1', repository: '"+server.URL+"'}]",
				files{"Chart.lock": "dependencies: [{name: web, version: 2.0.0}]"}), files{
				"trimtab.yaml":         docs(remote("ranged", "^1"), remote("pinned", "2.0.0"), app("parent", ""), app("k", "")),
				"k/kustomization.yaml": "helmCharts: [{name: web, releaseName: k, version: 2.0.0, repo: '" + server.URL + "'}]",
			}))
			before, refused := server.Requests.Load(), e.run("src")
			e.reaches("ranged", "Failed", "may not reach the host "+server.Host, "--allow-host")
			e.stop(refused)
			if server.Requests.Load() != before {
				t.Error("a host that is not allowed was reached")
			}
			e.apply(nil)
			e.is("ConfigMap/ranged", ".data.k", "1.0.0+build")

			e.run("src", "--allow-host", server.Host)
			publish("2.1.0")
			publish("1.1.0")
			e.becomes("ConfigMap/ranged", ".data.k", "1.1.0")
			for _, name := range []string{"pinned", "parent", "k"} {
				e.is("ConfigMap/"+name, ".data.k", "2.0.0")
			}
			e.write(files{"trimtab.yaml": docs(remote("ranged", "^3"), remote("pinned", "2.0.0"), app("parent", ""), app("k", ""))})
			e.reaches("ranged", "Failed", `no version matches "^3"; the newest is 2.1.0`)
			e.exist("ConfigMap/ranged")
		})
	}
}

func TestARunawayTemplateFailsAloneWhileAnotherAppSyncs(t *testing.T) {
	e := setUp(t)
	r, _ := e.serving(merged(files{"trimtab.yaml": folders, "good/a.yaml": configMap("good", "one")},
		chart("loop", "{{ range 1000000000000 }}{{ end }}"), chart("glutton", `{{ range 100000 }}{{ repeat 1000000 "x" }}{{ end }}`),
	), "--render-timeout=20s", "--render-memory=128Mi")
	e.reaches("good", "Synced")
	e.reaches("glutton", "Failed", "memory limit of 128 MiB")
	r.push(files{"good/a.yaml": configMap("good", "two")})
	e.becomes("ConfigMap/good", ".data.k", "two")
	e.reaches("loop", "Failed", "time limit of 20s")
}

func TestAChangeOfVarsFromRendersAgainAndCostsNothingMeanwhile(t *testing.T) {
	e := setUp(t)
	content := files{
		"trimtab.yaml":    docs(app("web", "varsFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: private, optional: true}]"), app("settings", "")),
		"web/a.yaml":      configMap("web", "${k} ${PW:=none} ${REGION} ${TRIMTAB_CLUSTER}"),
		"settings/a.yaml": configMap("settings", "one"),
	}
	e.apply(content, "--var=REGION=eu")
	e.is("ConfigMap/web", ".data.k", "one none eu default")
	e.contains(e.ok("render", "src"), "varsFrom: ConfigMap $NS/settings is left out", "${k}")

	daemon := e.run("src", "--var=REGION=eu")
	e.create(object("v1", "Secret", "private", "stringData: {PW: hunter2}"))
	e.becomes("ConfigMap/web", ".data.k", "one hunter2 eu default")
	e.idle()
	requests := e.countRequests()
	e.write(files{"settings/b.yaml": stay})
	e.appears("ConfigMap/stay")
	e.idle()
	for _, request := range requests.counted() {
		if request.Object.Name == "settings" || request.Object.Name == "private" {
			t.Errorf("an unrelated change cost %v", request)
		}
	}
	e.stop(daemon)

	e.patch("Secret/private", "somebody", `{"stringData": {"PW": "swordfish"}}`)
	out := e.exits(1, "diff", "src", "--var=REGION=eu")
	e.contains(out, "-  k: '*** (before)'", "+  k: one *** eu default")
	e.write(files{"trimtab.yaml": app("settings", "")})
	testenv.Lacks(t, out+e.exits(1, "diff", "src")+daemon.log(), "hunter2", "swordfish")
}

func TestADecryptedValueIsNowhereButInSecrets(t *testing.T) {
	e := setUp(t)
	const value = "correct-horse-battery"
	key, keyFile := rendertest.NewKey(t), filepath.Join(e.home, "age.key")
	e.check(os.WriteFile(keyFile, []byte(key.String()), 0o600))
	content := merged(chart("chart", object("v1", "Secret", "valued", "stringData: {k: '{{ .Values.pw }}'}")), files{
		"trimtab.yaml":         docs(app("plain", ""), app("k", ""), app("chart", "helm: {valuesFiles: [secrets.yaml]}"), app("bad", "")),
		"plain/a.yaml":         key.Encrypt("a.yaml", object("v1", "Secret", "plain", "stringData: {k: "+value+"}"), "--encrypted-regex", "^stringData$"),
		"k/kustomization.yaml": "secretGenerator: [{name: generated, envs: [a.env], files: [a.key], options: {disableNameSuffixHash: true}}]",
		"k/a.env":              key.Encrypt("a.env", "k="+value), "k/a.key": key.Encrypt("a.key", value),
		"chart/secrets.yaml": key.Encrypt("a.yaml", "pw: "+value),
		"bad/a.yaml":         key.Encrypt("a.yaml", object("v1", "Service", "bad", "spec: {type: "+value+"}"), "--encrypted-regex", "^spec$"),
	})
	r, keyless := e.serving(content)
	e.reaches("plain", "Failed", "plain/a.yaml: it is encrypted with SOPS, and there is no key")
	e.absent("Secret/plain")
	e.stop(keyless)

	flag := "--age-key-file=" + keyFile
	seen := e.ok("render", r.URL, flag) + e.exits(2, "diff", r.URL, flag)
	daemon := e.run(r.URL, flag)
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	for app, name := range (files{"plain": "plain", "k": "generated", "chart": "valued"}) {
		r.reports(app, "Synced")
		e.is("Secret/"+name, ".data.k", encoded)
	}
	r.reports("bad", "Failed", "Unsupported value", "***")

	seen += daemon.log() + r.BareGit("log", "--patch", "trimtab/status") + e.ok("status", "bad", "-o", "json") +
		e.kubectl("", "get", "configmaps,events", "--namespace=$NS-state", "-o", "yaml") + e.kubectl("", "get", "configmaps,events", "-o", "yaml")
	e.check(filepath.WalkDir(e.home, func(name string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(name) // a folder has none
		seen += string(content)
		return nil
	}))
	if strings.Contains(seen, value) || strings.Contains(seen, encoded) {
		t.Error("the value was shown, or written to disk")
	}
}

func TestRemoteBasesAndSubmodulesAreFollowed(t *testing.T) {
	e := setUp(t)
	base := gittest.New(t, "base")
	base.Push(files{
		"web/kustomization.yaml": "resources: [../common]", "common/kustomization.yaml": "resources: [a.yaml]", "common/a.yaml": configMap("a", "one"),
		"escape/kustomization.yaml": "resources: [../../pinned]",
	})
	base.Git("tag", "v1")
	base.Git("push", "origin", "v1")
	url, file := base.Serve().URL, serveFile(t, configMap("fetched", ""))
	r := e.remote()
	r.Git("submodule", "add", url, "vendor")
	r.push(files{
		"trimtab.yaml":              docs(app("moving", ""), app("pinned", ""), object("trimtab.dev/v1alpha1", "App", "module", "spec: {path: vendor/web}")),
		"moving/kustomization.yaml": "{namePrefix: moving-, resources: ['" + url + "//web?ref=main', '" + file + "/a.yaml']}",
		"pinned/kustomization.yaml": "{namePrefix: pinned-, resources: ['" + url + "/web?ref=v1']}",
	})
	e.run(r.URL, "--allow-host=127.0.0.1")
	for _, name := range []string{"moving-a", "moving-fetched", "pinned-a", "a"} {
		e.appears("ConfigMap/" + name)
	}
	base.Push(files{"common/a.yaml": configMap("a", "two")})
	e.becomes("ConfigMap/moving-a", ".data.k", "two")
	e.is("ConfigMap/pinned-a", ".data.k", "one")
	e.is("ConfigMap/a", ".data.k", "one")

	base.Push(files{"common/a.yaml": "kind: ["})
	e.reaches("moving", "Failed", url+"//common/a.yaml:1: invalid YAML")
	base.Push(files{"web/kustomization.yaml": "resources: [../escape]"})
	e.reaches("moving", "Failed", "../../pinned is outside its own repository")

	r.Git("rm", "--force", "vendor")
	e.reaches("module", "Failed", r.push(nil), "vendor/web is not in the source")
	e.exist("ConfigMap/a", "ConfigMap/moving-a")
}

func serveFile(t *testing.T, content string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }))
	t.Cleanup(server.Close)
	return server.URL
}
