package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// address returns the URL at which a daemon last said that it serves something.
func (e *env) address(p *process, what string) (url string) {
	e.Helper()
	e.eventually(what+" is served", func() bool {
		for _, match := range regexp.MustCompile(`msg=listening for=\S*`+what+`\S* url=(\S+)`).FindAllStringSubmatch(p.log(), -1) {
			url = match[1]
		}
		return url != ""
	})
	return url
}

// call returns the protocol, status and body of a response, or the error.
func call(client *http.Client, method, url string, header http.Header) string {
	request, _ := http.NewRequest(method, url, nil)
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Proto + " " + response.Status + "\n" + string(body)
}

func get(url string) string { return call(http.DefaultClient, http.MethodGet, url, nil) }

func (e *env) serves(url string, wanted ...string) {
	e.Helper()
	last := ""
	defer func() {
		if e.Failed() {
			e.Log(last)
		}
	}()
	e.eventually(url+" has "+strings.Join(wanted, " and "), func() bool { last = get(url); return containsAll(last, wanted) })
}

func TestHealthMetricsEventsAndWebhooks(t *testing.T) {
	e := setUp(t)
	r, p := e.remote(), e.throughProxy()
	r.push(files{"a.yaml": configMap("a", "one"), "b.yaml": claim("data", "")})
	e.place(files{"hook": "secret"})
	e.configure(gitSource(r.URL, "interval: 0s", "webhookSecretFile: hook"), "server: {address: '127.0.0.1:0'}")
	p.failing(func(*proxied) failure { return unavailable })
	url := e.address(e.daemon(), "server")
	e.serves(url+"/healthz", "200 OK")
	e.serves(url+"/readyz", "503")
	p.failing(nil)
	e.serves(url+"/readyz", "200 OK")
	r.reports("src", "Synced")

	hook := func(source, token string) string {
		return call(http.DefaultClient, http.MethodPost, url+"/hooks/"+source, http.Header{"X-Gitlab-Token": {token}})
	}
	r.push(files{"a.yaml": configMap("a", "two"), "b.yaml": remove})
	e.contains(hook("src", "wrong")+hook("other", "secret"), "401", "404")
	e.idle()
	e.is("ConfigMap/a", ".data.k", "one")
	e.contains(hook("src", "secret"), "202")
	e.becomes("ConfigMap/a", ".data.k", "two")

	const at, app = `{cluster="default",source="src"}`, `{app="src",cluster="default",`
	r.reports("src", "held")
	r.Down.Store(true)
	hook("src", "secret")
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.serves(url+"/metrics", "trimtab_sync_duration_seconds_count"+at+" 2", "trimtab_commit_to_applied_seconds_count"+at+" 1",
		"trimtab_drift_repairs_total"+app+`source="src"} 1`, "trimtab_held_deletions"+app+`source="src"} 1`, "trimtab_app_state"+app+`health="Healthy",phase="Synced",source="src"} 1`,
		"trimtab_source_failing"+at+" 1", "trimtab_source_errors_total"+at+" 1", `trimtab_cluster_state{cluster="default",state="Connected"} 1`, "trimtab_leader 1")
	e.ok("approve", "src")
	r.Down.Store(false)
	r.BareGit("config", "http.receivepack", "false")
	e.serves(url+"/metrics", "trimtab_report_failing"+at+" 1")
	testenv.Lacks(t, get(url+"/metrics"), "trimtab_report_errors_total"+at+" 0")
	e.contains(e.kubectl("", "get", "events", "--namespace=$NS-state"), "Normal", "Synced", "Warning", "DeletionHeld", "configmap/trimtab.app.src.")
}

// countedSource counts the calls of Refresh.
type countedSource struct {
	source.Source
	refreshes atomic.Int32
}

func (s *countedSource) Refresh() { s.refreshes.Add(1) }

func TestAWebhookThatWasPassedOnWhileNoEngineRanIsHeeded(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	r.push(files{"a.yaml": configMap("a", "one")})
	opened, err := source.Open(r.URL, source.Options{})
	e.check(err)
	defer opened.Close()
	cluster, err := trimsync.Connect(e.Context(), e.sandbox.Config(), trimsync.Options{Origin: e.id, StateNamespace: e.stateNamespace})
	e.check(err)
	counted := &countedSource{Source: opened}
	job := trimsync.Job{Name: "src", Source: counted, Namespace: e.id}
	_, err = cluster.Apply(e.Context(), job, trimsync.ApplyOptions{})
	e.check(err)
	e.check(e.store.Refresh(e.Context(), "src"))

	ctx, stop := context.WithCancel(e.Context())
	ended := make(chan error)
	go func() { ended <- cluster.Run(ctx, job, trimsync.RunOptions{}) }()
	e.eventually("the source is asked to look again", func() bool { return counted.refreshes.Load() > 0 })
	stop()
	e.check(<-ended)
}

func trusting(e *env, file string) *http.Client {
	certificate, err := os.ReadFile(file)
	e.check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "trimtab.example"}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
}

func TestEachEndpointMayHaveItsOwnAddressAndTLS(t *testing.T) {
	e := setUp(t)
	rotate := func() {
		certificate, key, err := cert.GenerateSelfSignedCertKey("trimtab.example", nil, nil)
		e.check(err)
		e.place(files{"tls.crt": string(certificate), "tls.key": string(key)})
	}
	rotate()
	e.place(files{"server.token": "of-the-server", "metrics.token": "of-the-metrics"})
	const own = "{address: '127.0.0.1:0'"
	e.configure("stateDir: state", "server: "+own+", tokenFile: server.token, tls: {certFile: tls.crt, keyFile: tls.key}}", "health: "+own+"}", "hooks: "+own+"}", "metrics: "+own+", secure: true}")
	daemon := e.daemon()
	scrape := func(trusted, token string) string {
		return call(trusting(e, filepath.Join(e.config, trusted)), http.MethodGet, e.address(daemon, "metrics")+"/metrics", http.Header{"Authorization": {"Bearer " + token}})
	}
	e.serves(e.address(daemon, "health")+"/healthz", "200 OK")
	e.serves(e.address(daemon, "health")+"/metrics", "404")
	e.contains(scrape("tls.crt", "wrong"), "401")
	e.contains(scrape("tls.crt", "of-the-server"), "HTTP/1.1 200 OK", "trimtab_leader")
	client := trusting(e, filepath.Join(e.config, "tls.crt"))
	e.contains(call(client, http.MethodPost, e.address(daemon, "hooks")+"/hooks/src", nil), "has a webhookSecretFile")
	e.contains(call(client, http.MethodGet, e.address(daemon, "server")+"/healthz", nil), "404")
	rotate()
	e.eventually("the new files are served", func() bool { return strings.Contains(scrape("tls.crt", "of-the-server"), "200 OK") })

	e.configure("stateDir: state", "server: "+own+", http2: true, tls: {generate: true, hosts: [trimtab.example], validity: 6s}}", "metrics: {secure: true, tokenFile: metrics.token}")
	e.logs(daemon, "reloaded")
	generated, seen := filepath.Join(e.config, "state", "trimtab.crt"), map[string]bool{}
	e.eventually("the certificate renews itself", func() bool {
		certificate, _ := os.ReadFile(generated)
		if strings.Contains(scrape("state/trimtab.crt", "of-the-metrics"), "HTTP/2.0 200 OK") {
			seen[string(certificate)] = true
		}
		return len(seen) > 1
	})
}
