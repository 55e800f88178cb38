package forgetest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Front is the plain HTTP address of a forge. It counts requests and injects faults.
type Front struct {
	URL string

	forge            http.Handler
	mu               sync.Mutex
	fault            Fault
	requests, writes int
}

// Fault answers a request in the forge's place, or returns false to let it through.
type Fault func(http.ResponseWriter, *http.Request) bool

func startFront(t testing.TB, forge http.Handler) *Front {
	f := &Front{forge: forge}
	server := httptest.NewServer(http.HandlerFunc(f.serve))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

func (f *Front) serve(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests++
	if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/graphql") {
		f.writes++
	}
	fault := f.fault
	f.mu.Unlock()
	if fault == nil || !fault(w, r) {
		f.forge.ServeHTTP(w, r)
	}
}

// Inject puts fault before every request from now on. Nil ends it.
func (f *Front) Inject(fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

// Requests counts all requests so far.
func (f *Front) Requests() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

// Writes counts the requests so far that tried to change something, whether or not they did.
func (f *Front) Writes() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.writes
}

// Reply answers every request with status and body.
func Reply(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// Unavailable answers 503.
func Unavailable() Fault { return Reply(http.StatusServiceUnavailable, "upstream unavailable") }

// HTML answers 200 with a proxy's sign-in page.
func HTML() Fault { return Reply(http.StatusOK, "<!DOCTYPE html><title>Sign in</title>") }

// RateLimited answers 429, and asks for a wait of whole seconds.
func RateLimited(wait time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		return Reply(http.StatusTooManyRequests, "Retry later")(w, r)
	}
}

// OnPage confines f to one page of every list.
func (f Fault) OnPage(page int) Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return cmp.Or(r.URL.Query().Get("page"), "1") == strconv.Itoa(page) && f(w, r)
	}
}

// OnPath confines f to the paths that end in suffix.
func (f Fault) OnPath(suffix string) Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, suffix) && f(w, r)
	}
}
