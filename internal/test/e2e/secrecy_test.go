package e2e

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/plant"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

var (
	plantSeed   = flag.Uint64("plant.seed", 1, "the seed of the planted secrets")
	plantRounds = flag.Int("plant.rounds", 2, "how many secrets to plant by each way in")
)

const writingToken, readingToken = "the-writing-token", "the-reading-token"

// outlets is a daemon with every way out turned on.
type outlets struct {
	*env
	hub    *hub
	daemon *process
	url    string
	// seen holds all that has come out, by the way.
	seen map[string]string
}

func (e *env) outlets(key rendertest.Key, content files) *outlets {
	h := &hub{remote: e.remote(), api: forgetest.StartGitHub(e), heads: map[int64]string{}}
	h.talk = talk{e, h.api}
	h.api.UseGit(h.Repo)
	h.push(content)
	e.place(files{"forge-token": forgetest.Token, "age.key": key.String(), "write": writingToken, "read": readingToken})
	e.configure(gitSource(h.URL, "", fmt.Sprintf("ageKeyFile: age.key, forge: {type: github, url: %q, repository: team/src, tokenFile: forge-token, interval: 200ms}", h.api.Front().URL)),
		"server: {address: '127.0.0.1:0', tokenFile: write, readTokenFile: read}")
	o := &outlets{env: e, hub: h, daemon: e.daemon("--log-level=debug"), seen: map[string]string{}}
	o.url = e.address(o.daemon, "server")
	return o
}

// runs notes what a command prints, whatever its exit code.
func (o *outlets) runs(args ...string) string {
	out, _ := o.command(args...).CombinedOutput()
	o.seen[args[0]] += string(out)
	return string(out)
}

func (o *outlets) page(path, token string) string {
	o.Helper()
	page := call(http.DefaultClient, http.MethodGet, o.url+path, http.Header{"Authorization": {"Bearer " + token}})
	if !strings.Contains(page, "200 OK") {
		o.Fatalf("%s: %.300s", path, page)
	}
	return page
}

// gather notes what the daemon and the cluster show now.
func (o *outlets) gather(commit string, apps []*plant.App) {
	o.Helper()
	for _, token := range []string{writingToken, readingToken} {
		o.seen["the dashboard"] += o.page("/", token)
		o.seen["the API"] += o.page("/v1/discover", token)
		for _, app := range apps {
			o.seen["the dashboard"] += o.page("/apps/default/src/"+app.Name, token)
			o.seen["the API"] += o.page("/v1/apps/src/"+app.Name, token)
		}
	}
	for _, app := range apps {
		o.seen["the record"] += fmt.Sprint(o.record(app.Name))
	}
	o.runs("list", "-o", "json")
	o.runs("status", apps[len(apps)-1].Name)
	o.seen["the log"] = o.daemon.log()
	o.seen["the status branch"] = o.hub.BareGit("log", "--patch", "trimtab/status")
	o.seen["the commit statuses"] += fmt.Sprint(o.hub.api.Statuses(commit))
	o.seen["the state namespace"] += o.kubectl("", "get", "configmaps,events,leases", "--namespace", o.stateNamespace, "-o", "yaml")
}

func (e *env) secretValue(name, key string) string {
	value, err := base64.StdEncoding.DecodeString(e.field("Secret/"+name, ".data."+key))
	e.check(err)
	return string(value)
}

func TestNoPlantedSecretComesOutOfTheDaemon(t *testing.T) {
	e := setUp(t)
	key := rendertest.NewKey(t)
	bed, sound, broken := plant.New(*plantSeed, key), files{}, files{}
	var apps []*plant.App
	for range *plantRounds * plant.Ways() {
		a := bed.App()
		apps, sound, broken = append(apps, a), merged(sound, a.Sound), merged(broken, a.Broken)
		sound["trimtab.yaml"] += "---\n" + app(a.Name, "prune: all, "+a.Spec)
		if a.Input != nil {
			data, _ := json.Marshal(a.Input)
			e.create(object("v1", "Secret", a.Name+"-input", "stringData: "+string(data)))
		}
	}
	o := e.outlets(key, sound)
	for _, a := range apps {
		o.hub.reports(a.Name, "phase: Synced")
		if a.Value == "" {
			a.Value = e.secretValue(a.Name, "value")
		}
	}
	first := o.hub.Git("rev-parse", "HEAD")
	o.hub.check(first, "", forge.Success)
	o.gather(first, apps)
	e.contains(o.runs("render"), "kind: ConfigMap")

	number, head := o.hub.open(forgetest.Team, broken)
	o.seen["the comment"] = o.hub.comment(number, "app1").Body
	o.hub.check(head, "(diff)", forge.Failure)
	o.seen["the commit statuses"] += fmt.Sprint(o.hub.api.Statuses(head))

	second := o.hub.push(broken)
	for _, a := range apps {
		o.hub.reports(a.Name, "phase: Failed", ".yaml")
	}
	o.hub.check(second, "", forge.Failure)
	o.gather(second, apps)
	o.runs("render")
	e.contains(o.runs("diff"), fmt.Sprintf("%d of %[1]d Apps would fail", len(apps)))
	e.stop(o.daemon)
	e.contains(o.runs("apply"), "did not succeed")

	// All that is live is shown as it leaves.
	o.hub.push(files{"trimtab.yaml": app("rest", ""), "rest/a.yaml": stay})
	e.contains(o.runs("diff"), "-kind: ConfigMap")
	for where, text := range o.seen {
		for _, a := range apps {
			a.Absent(t, where, text)
		}
	}
}

// keyFlag writes a new age key, and returns the flag that names it.
func (e *env) keyFlag() (rendertest.Key, string) {
	key := rendertest.NewKey(e)
	e.place(files{"age.key": key.String()})
	return key, "--age-key-file=" + filepath.Join(e.home, "config", "age.key")
}

func TestALineOfAnEncryptedEnvFileIsNotQuotedAsARefusedKey(t *testing.T) {
	e := setUp(t)
	const line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC+KcwggSjAgEAAoIBAQC7"
	key, keyFlag := e.keyFlag()
	r, daemon := e.serving(files{
		"kustomization.yaml": "secretGenerator: [{name: tls, envs: [env.enc]}]",
		"env.enc":            key.Encrypt("env.enc", "KEY=-----BEGIN PRIVATE KEY-----\n"+line+"\n-----END PRIVATE KEY-----\n"),
	}, keyFlag)
	r.reports("src", "phase: Failed", "kustomization.yaml: Secret/", "data[***]", "a valid config key must consist of")
	e.eventually("an Event tells of it", func() bool {
		return strings.Contains(e.kubectl("", "get", "events", "--namespace=$NS-state"), "Failed")
	})
	seen := daemon.log() + r.BareGit("log", "--patch", "trimtab/status") + e.ok("status", "src", "-o", "json") + e.ok("render", r.URL, keyFlag) +
		e.exits(2, "diff", r.URL, keyFlag) + e.kubectl("", "get", "configmaps,events", "--namespace=$NS-state", "-o", "yaml")
	testenv.Lacks(t, seen, line[:12], line[40:])
	e.contains(e.exits(2, "diff", r.URL, keyFlag, "--unmask-errors"), line)
}

func dsnChart(password, host string) files {
	return merged(chart(".", "{{ $password := "+password+" }}\n"+object("v1", "Secret", "db", "stringData: {k: '{{ $password }}'}"),
		configMap("dsn", "db://app:{{ $password }}@"+host), workload{name: "web", image: host + ":1"}.deployment()), files{
		"./Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "values.yaml": "phrase: from-the-values",
	})
}

func TestAChartsPasswordIsMaskedOutsideItsSecretToo(t *testing.T) {
	for name, password := range (files{"drawn": "randAlphaNum 20", "given": ".Values.phrase"}) {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.apply(dsnChart(password, "one"), "--wait")
			value := e.secretValue("db", "k")
			e.write(dsnChart(password, "two"))
			seen := e.exits(1, "diff", "src") + e.ok("render", "src")
			e.contains(seen, "+  k: db://app:***@two", "  k: db://app:***@two", "image: one:1", "image: two:1")

			e.place(files{"read": readingToken})
			e.configure(directory(""), "server: {address: '127.0.0.1:0', readTokenFile: read}")
			url := e.address(e.daemon(), "server") + "/apps/default/src/src"
			page := ""
			e.eventually("the dashboard shows the change", func() bool {
				page = call(http.DefaultClient, http.MethodGet, url, http.Header{"Authorization": {"Bearer " + readingToken}})
				return strings.Contains(page, "image: two:1")
			})
			e.contains(page, "db://app:***@two")
			testenv.Lacks(t, seen+page, value)
		})
	}
}

func TestAnOutputThatWasStoredWithoutStandInsIsShownSafely(t *testing.T) {
	e := setUp(t)
	e.apply(dsnChart("randAlphaNum 20", "one"), "--wait")
	value, record := e.secretValue("db", "k"), e.record("src")
	output, err := e.store.Output(t.Context(), record.Outputs[0])
	e.check(err)
	untraced := inventory.Output{Spec: output.Spec}
	for _, m := range output.Manifests {
		untraced.Manifests = append(untraced.Manifests, inventory.Manifest{Position: m.Position, Object: m.Object})
	}
	for i := range record.Entries {
		record.Entries[i].Sensitive = false
	}
	record.Outputs[0].Parts, err = e.store.SaveOutput(t.Context(), "src", "src", untraced)
	e.check(err)
	e.check(e.store.Save(t.Context(), record))

	// The password leaves the ConfigMap, so that only the stored output tells of it.
	moved := dsnChart("randAlphaNum 20", "one")
	moved["./templates/all.yaml"] = strings.Replace(moved["./templates/all.yaml"], "app:{{ $password }}@", "", 1)
	e.write(moved)
	seen := e.exits(1, "diff", "src")
	e.contains(seen, "-  k: '*** (before)'", "+  k: db://one")
	e.apply(nil)

	e.place(files{"read": readingToken})
	e.configure(directory(""), "server: {address: '127.0.0.1:0', readTokenFile: read}")
	o := &outlets{env: e, url: e.address(e.daemon(), "server")}
	e.eventually("the dashboard shows the change", func() bool {
		page := call(http.DefaultClient, http.MethodGet, o.url+"/apps/default/src/src", http.Header{"Authorization": {"Bearer " + readingToken}})
		seen += page
		return strings.Contains(page, "db://one")
	})
	testenv.Lacks(t, seen, value)
}

func TestRenderMasksAnEscapedOrSplitValueAndAMisspeltSecret(t *testing.T) {
	e := setUp(t)
	key, keyFlag := e.keyFlag()
	e.write(merged(chart("chart", object("v1", "ConfigMap", "a", "data: {k: {{ toYaml .Values.db | quote }}}")), files{
		"trimtab.yaml":       docs(app("chart", "helm: {valuesFiles: [secrets.yaml]}"), app("split", ""), app("typos", "")),
		"chart/secrets.yaml": key.Encrypt("a.yaml", `db: {word: "'first's hunter"}`),
		"split/a.yaml":       key.Encrypt("a.yaml", object("v1", "Secret", "a", "stringData: {k: 'user:second-hunter'}"), "--encrypted-regex", "^stringData$"),
		"split/b.yaml":       configMap("b", "x"),
		"split/kustomization.yaml": `resources: [a.yaml, b.yaml]
replacements: [{source: {kind: Secret, fieldPath: stringData.k, options: {delimiter: ':', index: 1}}, targets: [{select: {name: b}, fieldPaths: [data.k]}]}]`,
		"typos/a.yaml": docs(object("v1", "Secret", "a", "stringdata: {k: third-hunter}"), object("core/v1", "Secret", "b", "stringData: {k: fourth-hunter}")),
	}))
	out := e.ok("render", "src", keyFlag)
	e.contains(out, "word: ", "stringdata: '***'")
	testenv.Lacks(t, out, "first", "second", "third", "fourth", "hunter")
}

func TestSecretsGetTheirVariablesAndTheirDecryptedFiles(t *testing.T) {
	e := setUp(t)
	key, keyFlag := e.keyFlag()
	e.apply(files{
		"trimtab.yaml":         docs(app("k", "vars: {PASSWORD: hunter2}"), app("flux", "")),
		"k/kustomization.yaml": "secretGenerator: [{name: generated, literals: ['k=${PASSWORD}'], options: {disableNameSuffixHash: true}}]",
		"flux/a.yaml":          object("v1", "Secret", "wrapped", "data: {k: "+base64.StdEncoding.EncodeToString([]byte(key.Encrypt("k", "hunter2")))+"}"),
	}, keyFlag)
	for _, name := range []string{"generated", "wrapped"} {
		if got := e.secretValue(name, "k"); got != "hunter2" {
			t.Errorf("the Secret %s has %.40q", name, got)
		}
	}
}

func TestWhatAWebhookOrAControllerMakesOfASecretIsMasked(t *testing.T) {
	e := setUp(t)
	const value = "t0p-secret-4ever"
	scrambled := func(text string) string { return fmt.Sprint([]rune(text)) }
	e.create(object("v1", "Secret", "vars", "stringData: {WORD: "+value+"}"))
	e.webhook("ValidatingWebhookConfiguration", "configmaps", func(r *admissionRequest) verdict {
		var object struct{ Data files }
		_ = json.Unmarshal(r.Object.Raw, &object)
		said := base64.URLEncoding.EncodeToString([]byte(scrambled(object.Data["k"])))
		switch {
		case r.Name == "always":
			return verdict{deny: "never take " + said}
		case r.Name == "picky" && object.Data["k"] == value:
			return verdict{deny: said}
		}
		return verdict{warn: "beware of " + said}
	})
	spec := func(name string) string {
		return app(name, "varsFrom: [{kind: Secret, name: vars}], health: [{kind: Widget, healthy: 'false', message: 'self.spec.k'}]")
	}
	e.create(crd(plainV1))
	out := e.applyFails(files{
		"trimtab.yaml": docs(spec("always"), spec("picky"), spec("warned")), "always/a.yaml": configMap("always", "${WORD}"), "picky/a.yaml": configMap("picky", "${WORD}"),
		"warned/a.yaml": docs(configMap("warned", "${WORD}"), widget("w", "{k: 'got ${WORD}'}")),
	})
	e.contains(out, "denied the request: never take ***", "denied the request: ***; the masked words", "beware of ***", "got ***")
	testenv.Lacks(t, out, value, base64.URLEncoding.EncodeToString([]byte(scrambled(value)))[:20])
}

func TestARefusalDoesNotQuoteTheSecretValueThatIsLive(t *testing.T) {
	e := setUp(t)
	e.create(object("v1", "Secret", "vars", "stringData: {WORD: the-earlier-word}"))
	e.apply(files{"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: vars}]"), "web/a.yaml": configMap("a", "${WORD}")})
	e.webhook("ValidatingWebhookConfiguration", "configmaps", func(r *admissionRequest) verdict {
		var live struct{ Data files }
		_ = json.Unmarshal(r.OldObject.Raw, &live)
		return verdict{deny: "it must stay " + live.Data["k"]}
	})
	e.patch("Secret/vars", "somebody", `{"stringData": {"WORD": "the-later-word"}}`)
	for _, value := range []string{"${WORD}", "no secret"} {
		e.contains(e.applyFails(files{"web/a.yaml": configMap("a", value)}), "denied the request: it must stay ***")
	}
}

func TestAControllersMessageStaysMaskedAfterARestartWithABrokenSource(t *testing.T) {
	e := setUp(t)
	e.create(docs(crd(plainV1), object("v1", "Secret", "vars", "stringData: {WORD: t0p-secret}")))
	e.apply(files{
		"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: vars}], health: [{kind: Widget, healthy: 'false', message: 'self.spec.k'}]"),
		"web/a.yaml":   widget("w", "{k: 'got ${WORD}'}"),
	})
	e.applyFails(files{"web/b.yaml": "kind: ["})
	status := e.ok("status", "web", "-o", "json")
	e.contains(status, "got ***")
	testenv.Lacks(t, status, "t0p-secret")
}

func TestAPodOfAnEarlierVersionQuotesNoEarlierSecretValue(t *testing.T) {
	e := setUp(t)
	e.create(opaque("vars", "WORD: first-secret"))
	// A StatefulSet keeps its first pod for as long as that is not ready.
	web := func(tag string) files {
		return files{"web/a.yaml": workload{name: "web", image: "r.invalid/web:" + tag}.as("StatefulSet")}
	}
	r, daemon := e.serving(merged(web("${WORD}"), files{"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: vars}]")}))
	e.reaches("web", "Degraded", "r.invalid/web:***")
	e.patch("Secret/vars", "somebody", `{"stringData": {"WORD": "second-secret"}}`)
	e.becomes("StatefulSet.apps/web", brokerImage, "r.invalid/web:second-secret")
	e.reaches("web", "Degraded", r.push(web("public")))
	e.stop(daemon)
	restarted := e.run(r.URL)
	e.idle()
	e.reaches("web", "Degraded", "r.invalid/web:***")
	seen := daemon.log() + restarted.log() + r.BareGit("log", "-p", "trimtab/status") + fmt.Sprint(e.record("web"))
	testenv.Lacks(t, seen, "first-secret", "second-secret")
}

func TestAPodThatAnUpdateHasLeftQuotesNoEarlierSecretValueWhenItFailsLater(t *testing.T) {
	e := setUp(t)
	e.create(opaque("vars", "WORD: first-secret"))
	web := func(tag, label string) files {
		partitioned := workload{name: "web, labels: {a: " + label + "}", image: "web:" + tag, spec: "updateStrategy: {rollingUpdate: {partition: 1}}"}
		return files{"web/a.yaml": partitioned.as("StatefulSet")}
	}
	e.apply(merged(web("${WORD}", "a"), files{"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: vars}]")}), "--wait")
	e.apply(web("public", "a"), "--wait")
	e.apply(web("public", "b"), "--wait")
	e.steer("app=web", "image-pull")
	daemon := e.run("src")
	e.reaches("web", "Degraded", "web:***")
	testenv.Lacks(t, daemon.log()+fmt.Sprint(e.record("web")), "first-secret")
}

func TestADiscoveryShowsNoHostFromASecret(t *testing.T) {
	e := setUp(t)
	e.create(opaque("vars", "HOST: t0p-secret"))
	ingress := object("networking.k8s.io/v1", "Ingress", "web", "spec: {rules: [{host: '${HOST}.example.com'}], defaultBackend: {service: {name: web, port: {number: 80}}}}")
	e.apply(files{"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: vars}]"), "web/a.yaml": ingress})
	listed := e.ok("list", "-o", "json")
	e.contains(listed, `"kind": "Ingress"`)
	testenv.Lacks(t, listed, "t0p-secret")
}
