package e2e

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestASlowSyncOfARenamedAppDoesNotTakeItsObjectsBack(t *testing.T) {
	e := setUp(t)
	at := func(name, value string) files {
		return files{
			"trimtab.yaml": appAt(name, "web", "namespace: $NS"),
			"web/a.yaml":   docs(configMap("a", value), configMap("b", value)),
		}
	}
	var stalled atomic.Bool
	resumed := make(chan struct{})
	resume := sync.OnceFunc(func() { close(resumed) })
	defer resume()
	e.throughProxy().observe.Store(new(func(r *proxied) {
		if r.URL.Query().Has("dryRun") && bytes.Contains(r.body, []byte("overtaken")) {
			stalled.Store(true)
			<-resumed
		}
	}))
	remote := e.remote()
	remote.push(at("earlier", "first"))
	e.run(remote.URL)
	e.reaches("earlier", "Synced")

	remote.push(at("earlier", "overtaken"))
	e.eventually("its check is stalled", stalled.Load)
	remote.push(at("later", "last"))
	e.reaches("later", "Synced")
	e.ok("suspend", "later")
	e.reaches("later", "Suspended")
	resume()
	e.eventually("the slow sync has ended", func() bool {
		return !strings.Contains(e.ok("list"), "earlier") || e.field("ConfigMap/a", ".data.k") != "last"
	})
	e.is("ConfigMap/a", ".data.k", "last")
	e.is("ConfigMap/b", ".data.k", "last")
}
