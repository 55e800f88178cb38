package config

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const header = "apiVersion: trimtab.dev/v1alpha1\nkind: Configuration\n"

func noFlags(*v1alpha1.Configuration) error { return nil }

func TestEveryProblemIsListedByFileAndField(t *testing.T) {
	_, err := Files{
		"a.yaml": header + `
origin: Not_Valid
concurrency: 0
shard: {index: 2, count: 2}
metrics: {secure: true, port: x}
server: {address: nowhere, http2: maybe}
clusters: [{name: eu}, {name: eu, kubeconfig: k, vars: {A: 1}}]
sources: [{name: one, directory: {path: d}}]`,
		"b.yaml": header + `
origin: other
sources:
  - name: one
    git: {url: "ftp://u:hunter2@host/r", interval: 15, signingKeyFiles: []}
    clusters: [us]
    serviceAccount:
    apps: [{metadata: {name: web}, spec: {path: web, prune: some}}]
  - {git: {url: "git@host:r", auth: {tokenFile: t}}, serviceAccount: deployer}
  - {name: c, directory: {path: d}, serviceAccount: ""}
  - {name: d, git: {url: git.example/org/repo}}`,
		"c.yaml": "kind: App",
	}.Load(noFlags)
	testenv.Fails(t, err, "has 24 problems", "sources[2].serviceAccount: has no value", "sources[3].git.url: must be a URL",
		`a.yaml: origin: "Not_Valid" is not`, "a.yaml: concurrency: must be at least 1", "a.yaml: shard.index:", "a.yaml: metrics.secure: needs server.tls",
		"a.yaml: metrics.port: is not a known field", `a.yaml: server.address: "nowhere"`, "a.yaml: server.http2: must be true or false",
		"a.yaml: clusters[1].name: another cluster", "a.yaml: clusters[1].vars.A: must be text",
		"b.yaml: origin: differs from a.yaml", "b.yaml: sources[0].name: another source", "b.yaml: sources[0].git.url: must be a URL",
		"b.yaml: sources[0].git.interval: must be a duration", "b.yaml: sources[0].git.signingKeyFiles: is empty", `b.yaml: sources[0].clusters: no cluster is called "us"`,
		"b.yaml: sources[0].serviceAccount: has no value", `b.yaml: sources[0].apps[0]: App web: prune is "some"`, "b.yaml: sources[1].name: is required",
		"b.yaml: sources[1].git.auth: has fields of HTTP", "b.yaml: sources[1].serviceAccount: must be NAMESPACE/NAME", "c.yaml:1: it must have apiVersion")
	testenv.Lacks(t, err.Error(), "hunter2")
}

func TestZerosSurviveAndFlagsWin(t *testing.T) {
	c, err := Files{"/etc/c.yaml": header + `
origin: file
stateNamespace: file
server: {address: ""}
events: {enabled: false}
sources:
  - {name: a, git: {url: "https://u:hunter2@host/r", interval: 0s, auth: {tokenFile: token, proxy: "http://p:hunter2@proxy"}}, status: {branch: ""}}
  - {name: b, git: {url: ../r.git}, serviceAccount: team/deployer}`,
	}.Load(func(c *v1alpha1.Configuration) error { c.Origin = "flag"; return nil })
	testenv.Check(t, err)
	printed, _ := json.Marshal(Printable(c))
	testenv.Contains(t, string(printed), `"origin":"flag","stateNamespace":"file"`, `"server":{"address":""`, `"enabled":false`, `"interval":"0s"`, `"branch":""`,
		`"tokenFile":"/etc/token"`, `"url":"file:///r.git","interval":"15s"`, `"namespace":"team"`, `"branch":"trimtab/status"`, `"concurrency":16`, "https://***@host/r")
	testenv.Lacks(t, string(printed), "hunter2")

	again, err := Files{"printed.json": string(printed)}.Load(noFlags)
	testenv.Check(t, err)
	if reprinted, _ := json.Marshal(Printable(again)); string(reprinted) != string(printed) {
		t.Errorf("what is printed loads as\n%s", reprinted)
	}
}

func TestNoURLIsPrintedWithItsPassword(t *testing.T) {
	for _, source := range []string{
		`git: {url: "HTTPS://u:hunter2@host/r"}`,
		`git: {url: "SSH://u:hunter2@host/r"}`,
		`git: {url: "https://host/r", auth: {proxy: "Socks5://u:hunter2@proxy"}}`,
		`git: {url: "https://host/r", auth: {githubApp: {appID: 1, installationID: 1, privateKeyFile: k, apiURL: "https://u:hunter2@host/api"}}}`,
	} {
		c, err := Files{"c.yaml": header + "sources: [{name: a, " + source + "}]"}.Load(noFlags)
		testenv.Check(t, err)
		printed, _ := json.Marshal(Printable(c))
		testenv.Lacks(t, string(printed), "hunter2")
	}
}

func TestAnAppThatLostItsValueIsRefused(t *testing.T) {
	_, err := Files{"c.yaml": header + "sources: [{name: a, directory: {path: d}, apps: [null]}]"}.Load(noFlags)
	testenv.Fails(t, err, "c.yaml: sources[0].apps[0]: has no value")
}

func TestAFolderIsItsYAMLFilesHoweverTheyWereSaved(t *testing.T) {
	dir, source := t.TempDir(), func(name string) string { return header + "sources: [{name: " + name + ", directory: {path: d}}]\n" }
	gittest.WriteFiles(t, dir, Files{
		"a.yaml": "\ufeff" + strings.ReplaceAll(source("a"), "\n", "\r\n"), "b.YML": source("b") + "---\n" + source("c"),
		".b.yaml.swp": "{", "b.yaml~": "{", "..data/a.yaml": "{", "README.md": "",
	})
	files, err := Read(dir)
	testenv.Check(t, err)
	c, err := files.Load(noFlags)
	testenv.Check(t, err)
	if len(c.Sources) != 3 || c.Sources[2].Directory.Path != filepath.Join(dir, "d") {
		t.Errorf("the sources are %+v", c.Sources)
	}
	_, err = Read("/dev/zero")
	testenv.Fails(t, err, "past the limit of 4 MiB")
}

func FuzzLoad(f *testing.F) {
	f.Add("sources: [{name: a, git: {url: r}, apps: [{kind: AppSet, metadata: {name: s}, spec: {paths: ['*']}}]}]")
	f.Add("sources: [null, 1, {directory: 1}]\nclusters: [null]\nrender: {memory: []}")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := (Files{"c.yaml": header + text}).Load(noFlags); err == nil && c.Validate() != nil {
			t.Fatalf("%q loads, but is not valid", text)
		}
	})
}
