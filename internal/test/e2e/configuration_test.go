package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const configuration = "apiVersion: trimtab.dev/v1alpha1\nkind: Configuration\n"

// configure writes the main file of a folder of them. Paths in it are relative to that folder.
func (e *env) configure(lines ...string) {
	e.Helper()
	e.config = filepath.Join(e.home, "config")
	text := strings.Join(lines, "\n")
	if !strings.Contains(text, "server:") {
		text += "\nserver: {address: ''}"
	}
	e.place(files{"main.yaml": configuration + "origin: $NS\nstateNamespace: $NS-state\n" + text})
}

// place puts files beside the Configuration.
func (e *env) place(content files) {
	e.Helper()
	gittest.WriteFiles(e, filepath.Join(e.home, "config"), e.expandAll(content))
}

// directory is the source src, with more fields.
func directory(more string) string {
	return "sources: [{name: src, namespace: $NS, directory: {path: ../src}, " + more + "}]"
}

func gitSource(url, git, more string) string {
	if !strings.Contains(git, "interval") {
		git += ", interval: 200ms"
	}
	return fmt.Sprintf("sources: [{name: src, namespace: $NS, git: {url: %q, %s}, %s}]", url, strings.TrimPrefix(git, ", "), more)
}

func (e *env) daemon(flags ...string) *process {
	e.Helper()
	return e.start(e.command(append([]string{"run"}, flags...)...))
}

func TestAConfigurationIsReloadedAndWhatItDropsIsNotDeleted(t *testing.T) {
	e := setUp(t)
	e.write(files{"one/a.yaml": configMap("one", ""), "two/a.yaml": configMap("two", ""), "three/a.yaml": configMap("three", "")})
	apps := func(names ...string) string {
		for i, name := range names {
			names[i] = "{metadata: {name: " + name + "}, spec: {path: " + name + "}}"
		}
		return directory("apps: [" + strings.Join(names, ", ") + "]")
	}
	e.configure(apps("one", "two"), "stateDir: ../state")
	daemon := e.daemon()
	e.reaches("two", "Synced")
	e.absent("ConfigMap/three")
	_, err := os.Stat(filepath.Join(e.home, "state", "trimtab.id"))
	e.check(err)

	tenant := configuration + "sources: [{name: tenant, namespace: $NS, path: three, directory: {path: ../src}}]"
	e.place(files{"tenant.yaml": tenant})
	e.appears("ConfigMap/three")
	if starts := strings.Count(daemon.log(), "msg=starting"); starts != 2 {
		t.Errorf("sources were started %d times, want once each", starts)
	}

	e.place(files{"tenant.yaml": tenant + "\nconcurency: 1"})
	e.logs(daemon, "tenant.yaml: concurency: is not a known field")
	e.contains(e.exits(1, "config", "validate"), "tenant.yaml: concurency")
	e.write(files{"three/a.yaml": configMap("three", "still synced")})
	e.becomes("ConfigMap/three", ".data.k", "still synced")

	e.place(files{"tenant.yaml": remove})
	e.configure(apps("one"), "stateDir: ../state")
	e.reaches("two", "Deleting", "1 held", "the Configuration's Apps, changed")
	reloads := strings.Count(daemon.log(), "reloaded the Configuration")
	e.check(daemon.Signal(syscall.SIGHUP))
	e.eventually("SIGHUP reloads", func() bool { return strings.Count(daemon.log(), "reloaded the Configuration") > reloads })
	e.exist("ConfigMap/two", "ConfigMap/three")
	e.contains(e.ok("config", "print", "--interval=1m", "--origin=flag"), "origin: flag", "interval: 1m0s", "stateNamespace: $NS-state", "concurrency: 16")
	e.stop(daemon)
}

func TestEachFieldOfASourceTakesEffect(t *testing.T) {
	e := setUp(t)
	key, open, private := rendertest.NewKey(t), rendertest.ServeCharts(t, false), rendertest.ServeCharts(t, true)
	for _, server := range []*rendertest.ChartServer{open, private} {
		server.Publish("web", "1.0.0", files{"templates/a.yaml": configMap("{{ .Release.Name }}", "")})
	}
	private.Password.Store(new("chart-token"))
	e.create(configMap("theirs, labels: {kapp.k14s.io/app: '1'}", "old"))
	r, status := e.remote(), gittest.New(t, "status")
	r.push(files{"README.md": ""})
	r.Git("switch", "--create", "live")
	remote := func(name, url string) string { return app(name, "helm: {chart: web, repo: '"+url+"'}") }
	gittest.WriteFiles(t, r.Work, merged(chart("deploy/slow", "{{ range 1000000000000 }}{{ end }}"), chart("deploy/big", `{{ range 100000 }}{{ repeat 1000000 "x" }}{{ end }}`), files{
		"deploy/trimtab.yaml": docs(app("plain", ""), remote("open", open.URL), remote("private", private.URL), app("slow", ""), app("big", "")),
		"deploy/plain/a.yaml": configMap("theirs", "new"), "deploy/open/.keep": "", "deploy/private/.keep": "",
		"deploy/plain/b.yaml": key.Encrypt("b.yaml", object("v1", "Secret", "sealed", "stringData: {k: value}")),
	}))
	r.Git("add", "--all")
	r.Git("commit", "--message", "Deploy")
	r.Git("push", "origin", "live")
	e.place(files{"age.key": key.String(), "chart.token": "chart-token\n"})
	e.configure("render: {timeout: 20s, memory: 100Mi}", "events: {enabled: false}", gitSource(r.URL, "ref: live", fmt.Sprintf(
		"path: deploy, adopt: true, ageKeyFile: age.key, status: {url: %q, branch: reports}, allowedHosts: [%q], credentials: [{url: %q, auth: {tokenFile: chart.token}}]", status.Bare, open.Host, private.URL)))
	e.daemon()
	e.becomes("ConfigMap/theirs", ".data.k", "new")
	for _, name := range []string{"Secret/sealed", "ConfigMap/open", "ConfigMap/private"} {
		e.appears(name)
	}
	e.reaches("slow", "time limit of 20s")
	e.reaches("big", "memory limit of 100 MiB")
	e.eventually("status goes to its own repository", func() bool { return strings.Contains(status.Show("reports", e.id+"/default/src/plain.yaml"), "Synced") })
	testenv.Lacks(t, r.BareGit("branch")+e.kubectl("", "get", "events", "--namespace=$NS-state"), "trimtab", "reports")
}

func TestADirectoryIsScannedAtItsInterval(t *testing.T) {
	e := setUp(t)
	// A write through a hard link in another folder sends no event.
	e.write(files{"a.yaml": configMap("a", "one")})
	link := filepath.Join(e.home, "link")
	e.check(os.Link(filepath.Join(e.dir, "a.yaml"), link))
	scanned := func(interval string) string {
		return "sources: [{name: src, namespace: $NS, directory: {path: ../src, interval: " + interval + "}}]"
	}
	e.configure(scanned("0s"))
	e.daemon()
	e.reaches("src", "Synced")
	e.idle()
	e.check(os.WriteFile(link, []byte(configMap("a", "two")), 0o600))
	e.idle()
	e.is("ConfigMap/a", ".data.k", "one")
	e.configure(scanned("100ms"))
	e.becomes("ConfigMap/a", ".data.k", "two")
	e.idle()
	e.check(os.WriteFile(link, []byte(configMap("a", "three")), 0o600))
	e.becomes("ConfigMap/a", ".data.k", "three")
}

func manyConfigMaps(n int, value string) string {
	var all []string
	for i := range n {
		all = append(all, configMap(fmt.Sprint("c", i), value))
	}
	return docs(all...)
}

func TestQPSBurstAndConcurrencyBoundTheRequests(t *testing.T) {
	e := setUp(t)
	p := e.throughProxy()
	var most, sent atomic.Int32
	p.failing(func(r *proxied) failure {
		if r.Method == http.MethodPatch {
			time.Sleep(100 * time.Millisecond) // long enough for others to queue up
			most.Store(max(most.Load(), int32(p.waiting.Load())))
		}
		if !r.URL.Query().Has("watch") && !strings.Contains(r.URL.Path, "/leases") {
			sent.Add(1)
		}
		return noFailure
	})
	// A limiter can only slow requests down, so these bounds hold on any machine.
	measure := func(settings, value string) (requests int32, seconds float64) {
		e.write(files{"a.yaml": manyConfigMaps(6, value)})
		e.configure(directory(""), settings)
		most.Store(0)
		sent.Store(0)
		started := time.Now()
		e.ok("apply")
		return sent.Load(), time.Since(started).Seconds()
	}
	measure("concurrency: 1", "a")
	if most.Load() > 2 { // one may renew the Lease
		t.Errorf("with a concurrency of 1, %d requests were under way", most.Load())
	}
	if requests, seconds := measure("clientConnection: {qps: 2}", "b"); requests < 20 || seconds < float64(requests-2)/2 {
		t.Errorf("at 2 a second, %d requests took %.1f s", requests, seconds)
	}
	// Without the burst, this would take hours.
	measure("clientConnection: {qps: 0.001, burst: 200}", "c")
	if most.Load() <= 2 {
		t.Error("no requests overlapped")
	}
}

// fleet configures the clusters eu, which is the test's own, and us.
func (e *env) fleet(us *env, lines ...string) {
	e.configure(append(lines, "clusters: [{name: eu, labels: {tier: prod}, vars: {REGION: europe}}, {name: us, kubeconfig: "+us.kubeconfig+", vars: {REGION: america}}]")...)
}

func TestASourceReachesOnlyItsClustersAndEachHasItsOwnVariables(t *testing.T) {
	e := setUp(t)
	us := e.secondCluster()
	e.fleet(us, directory(""))
	e.write(files{
		"trimtab.yaml": docs(app("both", "clusters: [eu, us], vars: {NUMBER: one}, overrides: [{clusters: [us], vars: {NUMBER: two}}]"), app("prod", "clusterSelector: {tier: prod}"), app("lost", "")),
		"both/a.yaml":  configMap("both", "${REGION} ${NUMBER} ${TRIMTAB_CLUSTER}"), "prod/a.yaml": configMap("prod", ""), "lost/a.yaml": configMap("lost", ""),
	})
	e.contains(e.exits(1, "apply"), "lost in us is Failed", "say where it goes with clusters or clusterSelector")
	e.is("ConfigMap/both", ".data.k", "europe one eu")
	us.is("ConfigMap/both", ".data.k", "america two us")
	e.exist("ConfigMap/prod")
	us.absent("ConfigMap/prod", "ConfigMap/lost")
	e.contains(e.ok("status", "both"), "in cluster eu", "in cluster us")
	testenv.Lacks(t, e.ok("list", "--cluster=us"), "prod")

	e.fleet(us, directory("clusters: [eu]"))
	requests := us.countRequests()
	e.contains(e.exits(1, "apply"), "the source may not reach the cluster us")
	us.none("requests to a cluster that is barred", requests.counted())
	e.exist("ConfigMap/both", "ConfigMap/lost")

	kubeconfig, err := os.ReadFile(e.kubeconfig)
	e.check(err)
	e.place(files{"copy": string(bytes.ReplaceAll(kubeconfig, []byte("current-context"), []byte("# ")))})
	e.configure(directory(""), "clusters: [{name: eu}, {name: us, kubeconfig: copy, context: "+strings.TrimSpace(e.kubectl("", "config", "current-context"))+"}]")
	e.contains(e.exits(1, "apply"), `recorded as "eu", not "us"`, "not listed twice")
}
