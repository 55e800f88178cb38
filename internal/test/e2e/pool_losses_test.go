package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
)

func namedPool(name, size string) string {
	return object("trimtab.dev/v1alpha1", "Pool", name, "spec: {path: workspace, "+size+"}")
}

func TestAPreviewKeepsItsInstanceThroughLossesAndARenamedPool(t *testing.T) {
	e := setUp(t)
	declaring := func(pool string) files {
		return files{"trimtab.yaml": docs(namedPool(pool, "minIdle: 0, max: 2"), app("web", "previews: {pool: "+pool+"}"))}
	}
	h := e.hub(merged(declaring("workspace"), files{"workspace/a.yaml": claim("data", ""), "web/a.yaml": stay}), "previews: {}")
	daemon := e.daemon()
	number, head := h.open(forgetest.Team, files{"web/b.yaml": configMap("dropped", "")})
	h.check(head, "(preview)", forge.Success)
	home := e.pool().Instances[0].Name
	data := "PersistentVolumeClaim/" + home + "/data"
	uid := e.uid(data)
	follows := func(value string) {
		e.Helper()
		h.check(h.amend(number, files{"web/b.yaml": configMap("b", value)}), "(preview)", forge.Success)
		e.is("ConfigMap/"+home+"/b", ".data.k", value)
		e.stillIs(data, uid)
	}

	e.stop(daemon)
	e.loseState("state.trimtab.dev/type=app")
	h.amend(number, files{"web/b.yaml": configMap("b", "")})
	daemon = e.daemon()
	follows("after the records")
	e.vanishes("ConfigMap/" + home + "/dropped")
	e.exist(policyKind + home + "/trimtab.confinement")

	e.loseState("state.trimtab.dev/type=app,state.trimtab.dev/app=" + home)
	e.eventually("it is recorded again", func() bool { return strings.Contains(e.ok("list", "--owner=pr-1"), "Synced") })
	h.comment(number, "applied and healthy")

	e.stop(daemon)
	e.loseState("state.trimtab.dev/type=ledger")
	e.daemon("--state-dir=" + e.TempDir())
	follows("after the ledgers")

	h.push(declaring("desk"))
	e.eventually("the pool is renamed", func() bool { return strings.Contains(e.ok("list"), "src/desk") })
	h.polled()
	follows("after a rename")

	h.push(files{"trimtab.yaml": app("web", "previews: {pool: desk}")})
	e.eventually("the pool is removed", func() bool { return !strings.Contains(e.ok("list"), "src/desk") })
	h.check(h.amend(number, files{"web/b.yaml": configMap("b", "")}), "(preview)", forge.Failure, "has no Pool desk")
	e.stillIs(data, uid)
	h.api.Close(number)
	e.vanishes("Namespace/" + home)
}

func TestTheClaimsOfARemovedPoolStillEnd(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("minIdle: 0, max: 2, claimTTL: 1h", workspace("web:1")))
	daemon := e.run("src")
	e.pooled("")
	known, forgotten := e.claim("one"), e.claim("two")
	e.write(files{"trimtab.yaml": app("other", ""), "other/a.yaml": stay})
	e.eventually("the pool is closed", func() bool { return e.pool().Max == 0 })
	if renewed := e.claim("one").Expires; renewed.Before(known.Expires) || renewed.After(time.Now().Add(2*time.Hour)) {
		t.Errorf("a claim until %v was renewed until %v", known.Expires, renewed)
	}

	e.stop(daemon)
	e.loseState("")
	daemon = e.run("src")
	e.pooled("2 claimed")
	e.ok("release", "workspace", "one", "--wait")
	e.absent("Namespace/" + known.Instance)

	e.stop(daemon)
	e.loseState("")
	e.run("src", "--state-dir="+e.TempDir())
	e.pooled("1 claimed")
	e.ok("release", "workspace", "unknown-"+forgotten.Instance, "--wait")
	e.absent("Namespace/" + forgotten.Instance)
}
