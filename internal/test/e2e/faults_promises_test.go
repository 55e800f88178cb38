package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trimtab-dev/trimtab/inventory"
)

// promises are what the fault test holds the daemon to at every moment, and not only at rest.
type promises struct {
	// claims holds each claim's UID, and passwords each generated Secret's data, as first seen.
	claims, passwords map[string]string
	// approved holds the claims that may go, and lastApproval each App's token.
	approved     map[string]bool
	lastApproval map[string]string
	// rolledBack holds the version at which a role must stay.
	rolledBack map[role]string
	// ended holds the number of restores that there had been when a rollback was last ended.
	ended map[inventory.Pin]int
	runs  *runs
	// drains counts the requests that scale webRole to zero.
	drains atomic.Int32

	mu sync.Mutex
	// suspended holds the App of each object that must not be written, by the end of its URL.
	suspended map[string]string
	broken    []string
}

func (s *storm) watchPromises() *promises {
	p := &promises{
		claims: map[string]string{}, passwords: map[string]string{}, approved: map[string]bool{}, lastApproval: map[string]string{},
		rolledBack: map[role]string{}, ended: map[inventory.Pin]int{}, suspended: map[string]string{},
	}
	p.runs = &runs{violate: p.violate, finished: map[run]string{}, seen: map[string]bool{}}
	p.runs.follow(s.env)
	s.Cleanup(func() { p.runs.stop() })
	s.proxy.observe.Store(new(p.observe))
	return p
}

func (p *promises) violate(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken = append(p.broken, what)
}

// observe sees each request of the daemon.
func (p *promises) observe(r *proxied) {
	if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
		return
	}
	if strings.HasSuffix(r.URL.Path, "/deployments/web") && bytes.Contains(r.body, []byte(`"replicas":0`)) {
		p.drains.Add(1)
	}
	_, object, _ := strings.Cut(r.URL.Path, "/namespaces/")
	p.mu.Lock()
	app := p.suspended[object]
	p.mu.Unlock()
	if app != "" {
		p.violate(fmt.Sprintf("%s was suspended, and yet: %s %s %.300s", app, r.Method, r.URL.Path, r.body))
	}
}

func (p *promises) suspend(record *inventory.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range record.Entries {
		if entry.UID != "" {
			p.suspended[entry.Namespace+"/"+entry.Resource+"/"+entry.Name] = record.App
		}
	}
}

func (p *promises) resumeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.suspended)
}

// checkPromises ends the test if any has been broken.
func (s *storm) checkPromises() {
	s.Helper()
	p := s.promises
	s.checkClaims()
	for _, name := range []string{"db-password", "store-password"} {
		password := s.field("Secret/"+shopNamespace+"/"+name, ".data")
		if p.passwords[name] == "" && password != "<absent>" {
			p.passwords[name] = password
		}
		if p.passwords[name] != "" && password != p.passwords[name] {
			p.violate(fmt.Sprintf("the Secret %s was %s, and is %s", name, p.passwords[name], password))
		}
	}
	for r, version := range p.rolledBack {
		if live := s.liveVersion(r); live != version {
			p.violate(fmt.Sprintf("%s was rolled back to %s, and is at %s", r, version, live))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.broken) > 0 {
		s.Fatal(strings.Join(p.broken, "\n"))
	}
}

func (s *storm) checkClaims() {
	p, live := s.promises, map[string]string{}
	for name, object := range s.list(shopNamespace, "PersistentVolumeClaim") {
		if object.GetDeletionTimestamp() == nil {
			live[name] = string(object.GetUID())
		}
	}
	for name, uid := range p.claims {
		if live[name] != uid && !p.approved[name] {
			p.violate("the claim " + name + " was deleted without an approval")
		}
	}
	p.claims = live
}
