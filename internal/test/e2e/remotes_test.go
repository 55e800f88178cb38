package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// flakyCharts is a chart repository that can be taken down.
type flakyCharts struct {
	*rendertest.ChartServer
	down atomic.Bool
	// hanging holds every request up while it is locked.
	hanging sync.RWMutex
	url     string
}

func serveFlakyCharts(t *testing.T) *flakyCharts {
	c := &flakyCharts{ChartServer: rendertest.ServeCharts(t, false)}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.hanging.RLock()
		defer c.hanging.RUnlock()
		if c.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *flakyCharts) publish() {
	const version = "1.0.0"
	c.Publish("web", version, files{"templates/a.yaml": configMap("{{ .Release.Name }}", "{{ .Chart.Version }} {{ .Values.v }}")})
}

func (c *flakyCharts) app(name, version, more string) string {
	return object("trimtab.dev/v1alpha1", "App", name, fmt.Sprintf("spec: {helm: {chart: web, repo: %q, version: %q, %s}}", c.url, version, more))
}

func TestAPinnedChartIsRenderedFromDiskAfterARestartInAnOutage(t *testing.T) {
	e := setUp(t)
	charts := serveFlakyCharts(t)
	charts.publish()
	flags := []string{"--allow-host=127.0.0.1", "--state-dir=state"}
	r, daemon := e.serving(files{
		"trimtab.yaml": docs(charts.app("db", "1.0.0", "valuesFiles: [db.yaml]"), app("web", "dependsOn: [db]")),
		"db.yaml":      "v: one", "web/a.yaml": configMap("web", "one"),
	}, flags...)
	e.reaches("web", "Synced")
	daemon.Kill()

	charts.down.Store(true)
	r.push(files{"db.yaml": "v: two", "web/a.yaml": configMap("web", "two")})
	e.run(r.URL, flags...)
	e.becomes("ConfigMap/web", ".data.k", "two")
	e.is("ConfigMap/db", ".data.k", "1.0.0 two")
}

func TestAnAppStandsOnItsLastRenderWhenANewPodCannotReachItsRemotes(t *testing.T) {
	e := setUp(t)
	charts, base := serveFlakyCharts(t), gittest.New(t, "base")
	charts.publish()
	base.Push(files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap("based", "one")})
	baseServer := base.Serve()
	e.create(object("v1", "Secret", "values", "stringData: {values.yaml: 'v: one'}"))
	r, daemon := e.serving(files{
		"trimtab.yaml": docs(charts.app("db", "^1", "valuesFiles: [db.yaml]"), charts.app("rotated", "^1", "valuesFrom: [{kind: Secret, name: values}]"),
			app("based", ""), app("web", "dependsOn: [db, based]")),
		"db.yaml": "v: one", "web/a.yaml": configMap("web", "one"), "based/kustomization.yaml": "resources: ['" + baseServer.URL + "?ref=main']",
	}, "--allow-host=127.0.0.1", "--state-dir=first")
	e.reaches("web", "Synced")
	e.reaches("rotated", "Synced")
	e.stop(daemon)

	charts.down.Store(true)
	baseServer.Down.Store(true)
	e.patch("Secret/values", "somebody", `{"stringData": {"values.yaml": "v: two"}}`)
	r.push(files{"web/a.yaml": configMap("web", "two")})
	e.run(r.URL, "--allow-host=127.0.0.1", "--state-dir=second")
	e.becomes("ConfigMap/web", ".data.k", "two")
	e.reaches("rotated", "Failed", "index.yaml")
	e.eventually("its status says that it stands", func() bool {
		return containsAll(e.ok("status", "db"), []string{"Synced", "a remote cannot be reached"})
	})

	r.push(files{"db.yaml": "v: two", "web/a.yaml": configMap("web", "three")})
	e.reaches("web", "blocked by the App db")
	e.is("ConfigMap/web", ".data.k", "two")

	charts.down.Store(false)
	base.Push(files{"a.yaml": configMap("based", "two")})
	baseServer.Down.Store(false)
	e.becomes("ConfigMap/web", ".data.k", "three")
	e.is("ConfigMap/db", ".data.k", "1.0.0 two")
	e.becomes("ConfigMap/based", ".data.k", "two")
	e.eventually("the notice is gone", func() bool { return len(e.record("based").Status.Notices) == 0 })
}

func TestAnAppStandsWhileItsChartServerHangs(t *testing.T) {
	e := setUp(t)
	charts := serveFlakyCharts(t)
	charts.publish()
	declare := func(edited, web string) files {
		return files{
			"trimtab.yaml": docs(charts.app("db", "^1", ""), charts.app("edited", "1.0.0", "values: {v: "+edited+"}"), app("web", "dependsOn: [db]")),
			"web/a.yaml":   configMap("web", web),
		}
	}
	r, daemon := e.serving(declare("one", "one"), "--allow-host=127.0.0.1", "--state-dir=first")
	e.reaches("web", "Synced")
	e.reaches("edited", "Synced")
	e.stop(daemon)

	charts.hanging.Lock()
	release := sync.OnceFunc(charts.hanging.Unlock)
	defer release()
	r.push(declare("two", "two"))
	daemon = e.run(r.URL, "--allow-host=127.0.0.1", "--state-dir=second")
	e.becomes("ConfigMap/web", ".data.k", "two")

	release()
	e.becomes("ConfigMap/edited", ".data.k", "1.0.0 two")
	e.eventually("the notice is gone", func() bool { return len(e.record("db").Status.Notices) == 0 })
	testenv.Lacks(t, daemon.log(), "level=ERROR")
}

func TestARollbackHoldsWhileItsAppStandsThroughAnOutage(t *testing.T) {
	e := setUp(t)
	charts := serveFlakyCharts(t)
	charts.publish()
	declare := func(value string) files {
		return files{"trimtab.yaml": docs(charts.app("db", "1.0.0", "values: {v: "+value+"}"), app("other", "")), "other/a.yaml": configMap("other", value)}
	}
	r, daemon := e.serving(declare("good"), "--allow-host=127.0.0.1", "--state-dir=first")
	e.reaches("db", "Synced Healthy")
	e.reaches("db", "Synced Healthy", r.push(declare("bad")))
	e.ok("rollback", "db")
	e.becomes("ConfigMap/db", ".data.k", "1.0.0 good")
	e.reaches("db", "Synced Healthy", "rolled back")
	e.stop(daemon)

	charts.down.Store(true)
	r.push(files{"other/a.yaml": configMap("other", "during")})
	e.run(r.URL, "--allow-host=127.0.0.1", "--state-dir=second")
	e.becomes("ConfigMap/other", ".data.k", "during")
	e.idle()
	e.contains(e.state("db"), "Synced Healthy", "rolled back")

	asked := charts.Requests.Load()
	charts.down.Store(false)
	e.eventually("the chart is fetched", func() bool { return charts.Requests.Load() >= asked+2 })
	r.push(files{"other/a.yaml": configMap("other", "after")})
	e.becomes("ConfigMap/other", ".data.k", "after")
	e.idle()
	e.is("ConfigMap/db", ".data.k", "1.0.0 good")
}

func TestADaemonGoesOnWhenItsStateDirectoryIsDeleted(t *testing.T) {
	e := setUp(t)
	r, state := e.remote(), filepath.Join(e.home, "state")
	r.push(files{"a.yaml": configMap("a", "one")})
	e.configure(gitSource(r.URL, "", ""), "stateDir: ../state", "server: {address: '127.0.0.1:0', tls: {generate: true, hosts: [trimtab.example]}}")
	daemon := e.daemon()
	r.reports("src", "Synced")
	kept := func() (all string) {
		for _, name := range []string{"trimtab.id", "trimtab.token", "trimtab.crt"} {
			content, _ := os.ReadFile(filepath.Join(state, name))
			all += name + ": " + string(content)
		}
		return all
	}
	before := kept()

	e.eventually("it is deleted", func() bool { return os.RemoveAll(state) == nil })
	r.reports("src", "Synced", r.push(files{"a.yaml": configMap("a", "two")}))
	e.is("ConfigMap/a", ".data.k", "two")
	e.eventually("the ID, the token and the certificate are back", func() bool { return kept() == before })
	token, err := os.ReadFile(filepath.Join(state, "trimtab.token"))
	e.check(err)
	header := http.Header{"Authorization": {"Bearer " + strings.TrimSpace(string(token))}}
	e.contains(call(trusting(e, filepath.Join(state, "trimtab.crt")), http.MethodGet, e.address(daemon, "server")+"/v1/discover", header), "200 OK")
	e.logs(e.daemon(), "waiting for another daemon to let go of the state directory")
}

func TestACommitWhoseFilesCannotBeReadIsReportedAndTriedAgain(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	r.push(files{"trimtab.yaml": app("a", ""), "a/a.yaml": configMap("a", "one"), "b/b.yaml": configMap("b", "one")})
	daemon := e.run(r.Bare, "--name=src")
	e.reaches("a", "Synced")

	// pushWithout moves the branch to a commit that lacks one file's object, until restore is called.
	pushWithout := func(name, content string) (restore func()) {
		gittest.WriteFiles(t, r.Work, files{name: content})
		r.Git("commit", "--all", "--message", "Change")
		r.Git("push", "--force", "origin", "HEAD:refs/heads/next")
		id := r.Git("rev-parse", "HEAD:"+name)
		object, aside := filepath.Join(r.Bare, "objects", id[:2], id[2:]), filepath.Join(r.Bare, id)
		e.check(os.Rename(object, aside))
		r.BareGit("update-ref", "refs/heads/main", "refs/heads/next")
		return func() { e.check(os.Rename(aside, object)) }
	}
	restore := pushWithout("trimtab.yaml", docs(app("a", ""), app("b", "")))
	e.logs(daemon, "trimtab.yaml: its git object cannot be read")
	e.eventually("list says so", func() bool {
		out, _ := e.command("list").CombinedOutput()
		return strings.Contains(string(out), "its git object cannot be read")
	})
	restore()
	e.appears("ConfigMap/b")

	restore = pushWithout("a/a.yaml", configMap("a", "two"))
	e.reaches("a", "Failed", "a/a.yaml: its git object cannot be read")
	restore()
	e.becomes("ConfigMap/a", ".data.k", "two")
	testenv.Lacks(t, e.ok("list"), "cannot be read")
}

func TestPinsAndNestedDeclarationsAreHeededByRender(t *testing.T) {
	e := setUp(t)
	registry := rendertest.ServeCharts(t, true)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		registry.Publish("web", version, files{"templates/a.yaml": configMap("{{ .Release.Name }}", "{{ .Release.Name }} {{ .Chart.Version }}")})
	}
	response, err := http.Head("http://" + registry.Host + "/v2/charts/web/manifests/1.0.0")
	e.check(errors.Join(err, response.Body.Close()))
	digest := response.Header.Get("Docker-Content-Digest")
	remote := func(name, helm string) string {
		return object("trimtab.dev/v1alpha1", "App", name, "spec: {helm: {"+helm+"}}")
	}
	e.write(files{
		"trimtab.yaml": docs(remote("tag", "chart: '"+registry.URL+"/web:1.0.0'"), remote("digest", "chart: '"+registry.URL+"/web@"+digest+"'"),
			remote("repo", "chart: 'web:1.0.0', repo: '"+registry.URL+"'"), app("k", "")),
		"k/kustomization.yaml": "helmCharts: [{name: 'web@" + digest + "', releaseName: k, repo: '" + registry.URL + "'}]",
		"k/trimtab.yaml":       app("inner", ""),
	})
	e.contains(e.ok("render", "src"), "tag 1.0.0", "digest 1.0.0", "repo 1.0.0", "k 1.0.0", "k/trimtab.yaml: it is not read")
}

func TestASourceStaysOnItsTagWhenABranchOfThatNameIsPushed(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	tagged := r.push(files{"a.yaml": configMap("a", "tagged")})
	r.push(files{"a.yaml": configMap("a", "pushed")})
	r.Git("push", "origin", tagged+":refs/tags/v1", "HEAD:refs/heads/v1")
	e.contains(e.ok("render", r.URL, "--ref=v1"), "k: tagged", "a ref is ambiguous")
	e.contains(e.ok("render", r.URL, "--ref=refs/heads/v1"), "k: pushed")
}

func TestNothingIsRememberedOfASkippedAppThatHasLeft(t *testing.T) {
	e := setUp(t)
	skipped := docs(app("a", ""), app("lost", "clusters: [nowhere]"))
	r, daemon := e.serving(files{"trimtab.yaml": skipped, "a/a.yaml": configMap("a", "")})
	e.logs(daemon, "it is skipped there")
	e.logs(daemon, r.push(files{"trimtab.yaml": app("a", "")}))
	r.push(files{"trimtab.yaml": skipped})
	e.eventually("it is told of anew", func() bool { return strings.Count(daemon.log(), "it is skipped there") == 2 })
}
