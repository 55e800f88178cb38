package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// restoredPool is a pool in a git repository, whose daemons each have a new state directory unless they share one.
type restoredPool struct {
	*remote
	daemon        *process
	first, second pool.Claim
}

func (p *restoredPool) create(e *env, size string, flags ...string) {
	e.Helper()
	p.remote = e.remote()
	p.push(workspaces(size, workspace("web:1")))
	p.start(e, flags...)
	e.pooled("2 ready")
}

func (p *restoredPool) start(e *env, flags ...string) {
	p.daemon = e.run(p.URL, append([]string{"--state-dir=" + e.TempDir()}, flags...)...)
}

// isNotGranted makes a claim that must be left waiting.
func (e *env) isNotGranted(user, why string) {
	e.Helper()
	out := e.exits(1, "claim", "workspace", user, "--timeout=3s")
	e.contains(out, why)
	testenv.Lacks(e, out, "http://web")
}

// staysWith wants an instance to be its user's, and no other's.
func (e *env) staysWith(first pool.Claim) {
	e.Helper()
	if theirs, again := e.claim("second-user"), e.claim(first.User); theirs.Instance == first.Instance || again.Instance != first.Instance {
		e.Errorf("%s was the first user's; the other got %s, and the first now has %s", first.Instance, theirs.Instance, again.Instance)
	}
}

func TestARestoreGivesNoUsedInstanceToAnotherUser(t *testing.T) {
	var local, claimed, unattended restoredPool
	var ownFolder []string
	runAcrossARestore(t, []acrossARestore{{
		name: "a pool has no status branch",
		before: func(e *env) {
			ownFolder = []string{"--status-branch=", "--state-dir=" + e.TempDir()}
			local.create(e, "minIdle: 2, max: 2", ownFolder...)
		},
		between: func(e *env) {
			local.first = e.claim("first-user")
			local.daemon.Kill()
		},
		after: func(e *env) {
			// The first takes the used instance, and the second the one that is to be free for it.
			e.isNotGranted("second-user", "the daemon has yet to grant it")
			e.isNotGranted("first-user", "the daemon has yet to grant it")
			local.start(e, ownFolder...)
			e.pooled("1 claimed, 1 ready")
			e.staysWith(local.first)
		},
	}, {
		name:   "only the status branch knows of a claim, and is away",
		before: func(e *env) { claimed.create(e, "minIdle: 2, max: 2") },
		between: func(e *env) {
			claimed.first = e.claim("first-user")
			claimed.daemon.Kill()
			testenv.Lacks(e, claimed.BareGit("log", "--all", "--patch"), "first-user")
		},
		after: func(e *env) {
			claimed.Down.Store(true)
			claimed.start(e)
			e.eventually("the pool is halted", func() bool { return e.pool().Notice != "" })
			e.isNotGranted("second-user", "until the status branch, which would show a restore of the cluster, has been read")
			waiting := e.start(e.command("claim", "workspace", "second-user"))
			claimed.Down.Store(false)
			e.check(waiting.Wait())
			testenv.Lacks(e, waiting.log(), claimed.first.URL)
			e.staysWith(claimed.first)
		},
	}, {
		name: "no daemon saw a claim",
		before: func(e *env) {
			unattended.create(e, "minIdle: 2, max: 2")
			e.stop(unattended.daemon)
		},
		between: func(e *env) { e.isNotGranted("first-user", "No daemon keeps the pool") },
		after: func(e *env) {
			unattended.start(e)
			e.claim("second-user")
			e.pooled("1 claimed, 1 ready")
		},
	}, caseOfARenewalAndARelease(), caseOfAReleaseOfALostClaim(), caseOfRefusedClaims(), caseOfALostKey()})
}

func caseOfARenewalAndARelease() acrossARestore {
	var p restoredPool
	return acrossARestore{
		name: "only the status branch knows of a renewal and a release",
		before: func(e *env) {
			p.create(e, "minIdle: 2, max: 2, claimTTL: 1h")
			e.claim("first-user")
			p.second = e.claim("second-user")
		},
		between: func(e *env) {
			p.push(workspaces("minIdle: 0, max: 3, claimTTL: 100h", workspace("web:1")))
			e.eventually("claims last longer", func() bool { return e.pool().Max == 3 })
			p.first = e.claim("first-user")
			e.claim("third-user")
			p.Down.Store(true)
			e.contains(e.ok("release", "workspace", "third-user"), "could undo a renewal or a release", "Asked for the release of")
			p.Down.Store(false)
			e.eventually("the branch is written again", func() bool { return e.pool().Notice == "" })
			e.contains(e.ok("release", "workspace", "second-user"), "Released "+p.second.Instance)
			p.daemon.Kill()
		},
		after: func(e *env) {
			e.isNotGranted("second-user", "the daemon has yet to grant it")
			p.start(e)
			e.vanishes("Namespace/" + p.second.Instance)
			e.pooled("1 claimed")
			if got := e.pool().Instances[0]; got.Expires.Before(p.first.Expires) {
				e.Errorf("a claim until %s has become %+v", p.first.Expires, got)
			}
		},
	}
}

func caseOfAReleaseOfALostClaim() acrossARestore {
	var p restoredPool
	return acrossARestore{
		name:   "a claim is released before the daemon has put it back",
		before: func(e *env) { p.create(e, "minIdle: 2, max: 2") },
		between: func(e *env) {
			p.first = e.claim("first-user")
			p.daemon.Kill()
		},
		after: func(e *env) {
			isAnswered := func() bool {
				return asJSON[pool.Claim](e, 0, "release", "workspace", "first-user", "--timeout=10s").Notice == ""
			}
			if isAnswered() {
				e.Error("a release was answered by a ledger that no daemon had mended")
			}
			p.start(e)
			e.eventually("a release is answered", isAnswered)
			e.vanishes("Namespace/" + p.first.Instance)
		},
	}
}

func caseOfRefusedClaims() acrossARestore {
	var p restoredPool
	return acrossARestore{
		name:   "the status branch refuses a claim",
		before: func(e *env) { p.create(e, "minIdle: 2, max: 4") },
		between: func(e *env) {
			hooks := filepath.Join(p.Bare, "hooks")
			e.check(os.MkdirAll(hooks, 0o700))
			e.check(os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
			p.first = e.claim("first-user")
			e.contains(p.first.Notice+e.ok("list"), "In the pool workspace, a new user waits", "in the pool workspace, a new user waits")
			e.staysWith(p.first)
			p.daemon.Kill()
		},
		after: func(e *env) { e.absent("Namespace/" + p.first.Instance) },
	}
}

func caseOfALostKey() acrossARestore {
	var p restoredPool
	return acrossARestore{
		name: "the snapshot lacks the cluster's key",
		before: func(e *env) {
			p.create(e, "minIdle: 2, max: 2")
			e.kubectl("", "delete", "secret/trimtab.key", "--namespace=$NS-state")
		},
		between: func(e *env) {
			p.first = e.claim("first-user")
			p.daemon.Kill()
		},
		after: func(e *env) {
			p.start(e)
			p.first.User = "unknown-" + p.first.Instance
			e.logs(p.daemon, p.first.User)
			e.staysWith(p.first)
			e.ok("release", "workspace", p.first.User, "--wait")
		},
	}
}

func TestAClaimedInstanceOutlastsTheLossOfItsRecordAsItWas(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("minIdle: 1, max: 3", workspace("web:1")))
	daemon := e.run("src")
	e.pooled("1 ready")
	mine := e.claim("one")
	idle := e.pooled("1 claimed, 1 ready")[0]
	e.loseState("")
	e.logs(daemon, "unknown-"+idle)
	e.pooled("2 claimed, 1 ready")
	if again := e.claim("one"); again != mine {
		t.Errorf("%+v has become %+v", mine, again)
	}
	e.ok("release", "workspace", "unknown-"+idle, "--wait")
	e.absent("Namespace/" + idle)

	e.ok("suspend", "src.pools/"+mine.Instance)
	e.eventually("it is suspended", func() bool { return strings.Contains(e.ok("list"), "Suspended") })
	e.claim("one")
	e.ok("resume", "src.pools/"+mine.Instance)
	e.eventually("it is resumed", func() bool { return !strings.Contains(e.ok("list"), "Suspended") })

	e.stop(daemon)
	e.loseState("state.trimtab.dev/type=app")
	e.write(workspaces("minIdle: 1, max: 3", workspace("web:2")))
	e.run("src")
	e.contains(e.exits(1, "claim", "workspace", "one"), "its record was lost, and it differs from the cluster")
	e.is("Deployment.apps/"+mine.Instance+"/web", ".spec.template.spec.containers[0].image", "web:1")
	e.ok("release", "workspace", "one", "--wait")
	e.absent("Namespace/" + mine.Instance)
}

func TestTheInstancesOfARemovedPoolCanBeReleasedAfterALoss(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("minIdle: 0, max: 2", workspace("web:1")))
	daemon := e.run("src")
	e.pooled("")
	claims := map[string]pool.Claim{"ledger": e.claim("one"), "app": e.claim("two")}
	e.write(files{"trimtab.yaml": app("other", ""), "other/a.yaml": stay})
	e.eventually("the pool is closed", func() bool { return e.pool().Max == 0 })
	for _, lost := range []string{"ledger", "app"} {
		e.stop(daemon)
		e.loseState("state.trimtab.dev/type=" + lost)
		daemon = e.run("src")
		e.eventually("the pool is known", func() bool { return e.pool().Name != "" })
		e.ok("release", "workspace", claims[lost].User, "--wait")
		e.absent("Namespace/" + claims[lost].Instance)
	}
}

func TestAReleaseThatNoDaemonAnswersSaysSoAndStands(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("minIdle: 0, max: 1", workspace("web:1")))
	daemon := e.run("src")
	e.pooled("")
	mine := e.claim("one").Instance
	daemon.Kill()
	e.contains(e.ok("release", "workspace", "one", "--timeout=10s"), "Asked for the release of "+mine)
	e.run("src")
	e.vanishes("Namespace/" + mine)
}

func TestAReleasedInstanceDoesNotComeBackWhileGitIsAway(t *testing.T) {
	e := setUp(t)
	var p restoredPool
	p.create(e, "minIdle: 2, max: 2")
	mine := e.claim("one").Instance
	e.patch("PersistentVolumeClaim/"+mine+"/data", "somebody", `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	e.ok("release", "workspace", "one")
	e.eventually("it is being destroyed", func() bool { return strings.Contains(e.ok("list"), "Deleting") })
	e.stop(p.daemon)
	e.patch("PersistentVolumeClaim/"+mine+"/data", "somebody", `{"metadata": {"finalizers": null}}`)
	e.vanishes("Namespace/" + mine)
	p.Down.Store(true)
	p.start(e)
	e.eventually("its record has gone", func() bool { return !strings.Contains(e.ok("list"), mine) })
	e.absent("Namespace/" + mine)
}
