package e2e

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// failure is what the proxy does to a request.
type failure int

const (
	noFailure failure = iota
	unavailable
	// bareNotFound is a load balancer's 404, which says nothing of the object.
	bareNotFound
	droppedRequest
	// droppedResponse lets the request take effect.
	droppedResponse
	// hung is never answered.
	hung
	lastFailure = droppedResponse
)

// proxied is a request with its body.
type proxied struct {
	*http.Request
	body []byte
}

type modifier func(*http.Response) error

// proxy stands between trimtab and the API server, on loopback.
type proxy struct {
	server   *httptest.Server
	upstream *httputil.ReverseProxy
	// waiting counts the requests whose fate is still being decided.
	requests, waiting atomic.Int64
	// observe, if set, sees each request, whatever its fate.
	observe atomic.Pointer[func(*proxied)]
	// modify, if set, gets each response of the server.
	modify atomic.Pointer[modifier]

	mu     sync.Mutex
	decide func(*proxied) failure
}

// throughProxy sends the test's trimtab through a proxy from now on.
func (e *env) throughProxy() *proxy {
	config, err := clientcmd.BuildConfigFromFlags("", e.kubeconfig)
	e.check(err)
	target, err := url.Parse(config.Host)
	e.check(err)
	p := &proxy{upstream: httputil.NewSingleHostReverseProxy(target)}
	p.upstream.FlushInterval, p.upstream.ErrorLog = -1, log.New(io.Discard, "", 0)
	p.upstream.ModifyResponse = func(r *http.Response) error {
		if modify := p.modify.Load(); modify != nil {
			return (*modify)(r)
		}
		return nil
	}
	p.upstream.Transport, err = rest.TransportFor(config)
	e.check(err)
	p.server = httptest.NewServer(p)
	e.Cleanup(func() { p.cutConnections(); p.server.Close() })
	e.check(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: p.server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, e.kubeconfig))
	return p
}

// failing sets what decides each request's fate, one at a time. nil lets all through.
func (p *proxy) failing(decide func(*proxied) failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

func (p *proxy) onResponse(modify modifier) { p.modify.Store(&modify) }

func (p *proxy) cutConnections() { p.server.CloseClientConnections() }

// awaitRequests only places a fault; no assertion rests on its time limit.
func (p *proxy) awaitRequests(n int, atMost time.Duration) {
	until, deadline := p.requests.Load()+int64(n), time.Now().Add(atMost)
	for p.requests.Load() <= until && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

func (p *proxy) fate(r *proxied) failure {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.decide == nil {
		return noFailure
	}
	return p.decide(r)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.requests.Add(1)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if observe := p.observe.Load(); observe != nil {
		(*observe)(&proxied{r, body})
	}
	p.waiting.Add(1)
	fate := p.fate(&proxied{r, body})
	p.waiting.Add(-1)
	switch fate {
	case noFailure:
		p.upstream.ServeHTTP(w, r)
	case unavailable:
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
	case bareNotFound:
		http.NotFound(w, r)
	case droppedResponse:
		if !r.URL.Query().Has("watch") {
			p.upstream.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	case hung:
		<-r.Context().Done()
	case droppedRequest:
		panic(http.ErrAbortHandler)
	}
}
