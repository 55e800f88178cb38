package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// staleSources names the sources of the Apps that list calls stale, and wants each to say since when.
func (e *env) staleSources() string {
	e.Helper()
	var names []string
	for _, app := range asJSON[catalog.Listing](e, 0, "list").Apps {
		if app.Stale == app.StaleSince.IsZero() {
			e.Fatalf("%s is stale: %t, since %s", app.Name, app.Stale, app.StaleSince)
		}
		if app.Stale {
			names = append(names, app.Source)
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

func (e *env) becomesStale(sources string) {
	e.Helper()
	e.eventually("the stale sources are "+sources, func() bool { return e.staleSources() == sources })
}

// server starts a daemon on the Configuration, and returns a caller with the right to write.
func (e *env) server(lines ...string) (caller, *process) {
	e.Helper()
	e.configure(append(lines, "server: {address: '127.0.0.1:0'}", "stateDir: ../state")...)
	daemon := e.daemon()
	url := e.address(daemon, "server")
	token, err := os.ReadFile(filepath.Join(e.home, "state", "trimtab.token"))
	e.check(err)
	return caller{e, url, strings.TrimSpace(string(token)), map[string]bool{}}, daemon
}

func TestTheAppsOfADaemonThatDiesGoStaleEverywhere(t *testing.T) {
	e := setUp(t)
	content := workspaces("minIdle: 1, max: 1", workspace("web:1"))
	content["trimtab.yaml"], content["db/a.yaml"] = docs(content["trimtab.yaml"], app("db", "")), configMap("db", "")
	e.write(content)
	e.place(files{"once/a.yaml": configMap("once", ""), "extra/a.yaml": configMap("extra", "")})
	e.ok("apply", "config/once")
	e.ok("deploy", "quick", "--image=web:1", "--port=80")
	doomed := e.run("src")
	e.pooled("1 ready")
	e.reaches("db", "Synced", "Healthy")

	// The ad-hoc Apps and the source extra fall to different shards.
	c, watcher := e.server("sources: [{name: extra, namespace: $NS, directory: {path: extra}}]", "shard: {index: 1, count: 2}")
	e.appears("ConfigMap/extra")
	events, b := c.events(), e.browser()
	b.visit(e.signInLink(watcher))
	b.sees(".tallies", "5 Healthy")
	e.becomesStale("")
	testenv.Lacks(t, e.ok("sync", "db")+e.ok("sync", "quick"), "No daemon")

	doomed.Kill()
	died := time.Now()
	e.idle()
	requests := e.countRequests()
	e.idle()
	e.none("requests of an idle daemon with a viewer", requests.counted())
	b.sees(".tallies", "3 Need attention", "2 Healthy")
	e.logs(events, `"stale":true,"staleSince"`)
	e.becomesStale("adhoc src src.pools")
	if since := asJSON[catalog.Detail](e, 0, "status", "db").StaleSince; since.After(died) {
		t.Errorf("it is stale since %s, and its daemon died at %s", since, died)
	}
	e.contains(e.ok("list"), "(stale since ", "at most 1 (stale since ")
	e.contains(e.ok("status", "db"), "no daemon has followed it since ")
	for _, request := range []string{"sync", "suspend", "resume", "approve"} {
		e.contains(e.ok(request, "db")+e.ok(request, "quick"), "No daemon syncs the source src", "No daemon keeps the ad-hoc Apps")
	}
	e.isNotGranted("me", "No daemon keeps the pool workspace")
	e.contains(c.call(http.StatusOK, "/v1/apps/src/db", ""), `"stale":true`)
	e.contains(c.call(http.StatusOK, "/v1/apps/src/db/sync", "{}"), "nobody is there to take it")
	e.contains(c.call(http.StatusOK, "/v1/pools/workspace/release", `{"user": "me"}`), `"notice":"No daemon`)
	b.press("db")
	b.sees("#left", "No daemon has followed this App since")
	b.press("Sync now")
	b.sees("#notice", "nobody is there to take it")
	b.shoot("stale")

	e.config = ""
	e.run("src")
	e.becomesStale("")
}

func TestASourceThatIsDroppedOrStoppedIsStaleUntilItIsApplied(t *testing.T) {
	e := setUp(t)
	e.write(files{"one/a.yaml": configMap("one", ""), "two/a.yaml": configMap("two", "")})
	source := func(name string) string {
		return "{name: " + name + ", namespace: $NS, directory: {path: ../src/" + name + "}}"
	}
	e.configure("sources: [" + source("one") + ", " + source("two") + "]")
	daemon := e.daemon()
	e.eventually("both are synced", func() bool { return strings.Count(e.ok("list"), "Synced") == 2 })
	e.configure("sources: [" + source("one") + "]")
	e.becomesStale("two")

	// One who may not read Leases is told of a clean stop, and that the rest is not known.
	e.kubectl("", "create", "role", "reader", "--verb=get,list,watch", "--resource=configmaps", "--namespace=$NS-state")
	e.kubectl("", "create", "rolebinding", "reader", "--role=reader", "--user=$NS-reader", "--namespace=$NS-state")
	reader := *e
	reader.kubeconfig = filepath.Join(e.home, "reader")
	e.check(e.sandbox.WriteKubeconfig(reader.kubeconfig, e.id+"-reader"))
	reader.becomesStale("two")
	e.contains(reader.ok("list"), "whether the daemon still runs is not known")
	e.contains(reader.ok("status", "one"), "whether the daemon still runs is not known")

	e.stop(daemon)
	reader.becomesStale("one two")
	e.ok("apply")
	e.becomesStale("two")
}

func TestNothingIsApprovedWhileAnAppIsSuspended(t *testing.T) {
	e := setUp(t)
	e.write(files{"a.yaml": docs(stay, claim("data", ""))})
	c, daemon := e.server(directory(""))
	e.reaches("src", "Synced")
	e.write(files{"a.yaml": stay})
	e.reaches("src", "1 held")
	b := e.browser()
	b.visit(e.signInLink(daemon))
	b.press("src")
	b.sees("#held", "Approve…")
	token := asJSON[catalog.Detail](e, 0, "status", "src").HeldToken

	e.ok("suspend", "src")
	e.contains(e.exits(1, "approve", "src"), "src is suspended; resume it first")
	e.contains(e.exits(1, "approve", "src", "--held-token="+token), "resume it first")
	e.contains(c.call(http.StatusConflict, "/v1/apps/src/src/approve", `{"heldToken": "`+token+`"}`), "resume it first")
	b.sees("#held", "Nothing can be approved while the App is suspended")
	e.ok("resume", "src")
	e.reaches("src", "Synced", "1 held")
	e.exist("PersistentVolumeClaim/data")
}

func TestTheMetricsOfAnAppGoWithIt(t *testing.T) {
	e := setUp(t)
	e.write(files{"trimtab.yaml": folders, "kept/a.yaml": configMap("kept", ""), "gone/a.yaml": configMap("gone", "")})
	e.place(files{"quick.txt": configMap("quick", "")})
	c, _ := e.server(directory(""))
	e.ok("deploy", "quick", "-f", "config/quick.txt", "--namespace=$NS")
	e.reaches("gone", "Synced")
	e.reaches("kept", "Synced")
	series := func(want int) {
		e.Helper()
		e.eventually("the counters of repairs are as many as the Apps", func() bool { return strings.Count(get(c.url+"/metrics"), "trimtab_drift_repairs_total{") == want })
	}
	e.kubectl("", "delete", "configmaps", "kept", "gone", "quick")
	series(3)
	e.write(files{"gone/a.yaml": remove})
	e.check(os.RemoveAll(filepath.Join(e.dir, "gone")))
	e.ok("teardown", "quick", "--yes")
	series(1)
	e.configure("sources: [{name: other, namespace: $NS, directory: {path: ../src/kept}}]", "server: {address: '127.0.0.1:0'}", "stateDir: ../state")
	series(0)
}
