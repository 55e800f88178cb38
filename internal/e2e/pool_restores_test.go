package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/pool"
	"github.com/trimtab-dev/trimtab/internal/testenv"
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
func (e *env) staysWith(first pool.Claim, other string) {
	e.Helper()
	if theirs, again := e.claim(other), e.claim(first.User); theirs.Instance == first.Instance || again.Instance != first.Instance {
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
			e.isNotGranted("second-user", "only trimtab run grants a claim")
			e.isNotGranted("first-user", "only trimtab run grants a claim")
			local.start(e, ownFolder...)
			e.pooled("1 claimed, 1 ready")
			e.staysWith(local.first, "second-user")
		},
	}, {
		name:   "only the status branch knows of a claim, and is away",
		before: func(e *env) { claimed.create(e, "minIdle: 2, max: 2") },
		between: func(e *env) {
			claimed.first = e.claim("first-user")
			e.eventually("the claim is committed", func() bool {
				return strings.Contains(claimed.BareGit("log", "--all", "--format=%s"), "claims")
			})
			claimed.daemon.Kill()
			testenv.Lacks(e, claimed.BareGit("log", "--all", "--patch"), "first-user")
		},
		after: func(e *env) {
			claimed.Down.Store(true)
			claimed.start(e)
			e.eventually("the pool is halted", func() bool { return e.pool().Error != "" })
			e.isNotGranted("second-user", "the status branch would show the claims")
			waiting := e.start(e.command("claim", "workspace", "second-user"))
			claimed.Down.Store(false)
			e.check(waiting.Wait())
			testenv.Lacks(e, waiting.log(), claimed.first.URL)
			e.staysWith(claimed.first, "second-user")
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
	}, caseOfARenewalAndARelease()})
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
			e.eventually("the claim is renewed", func() bool {
				p.first = e.claim("first-user")
				return time.Until(p.first.Expires) > 99*time.Hour
			})
			e.ok("release", "workspace", "second-user", "--wait")
			e.stop(p.daemon)
			if unseen := e.claim("first-user"); !unseen.Expires.Equal(p.first.Expires) {
				e.Errorf("with no daemon, a claim until %s is promised until %s", p.first.Expires, unseen.Expires)
			}
		},
		after: func(e *env) {
			p.start(e)
			e.vanishes("Namespace/" + p.second.Instance)
			e.pooled("1 claimed")
			if got := e.pool().Instances; !slices.ContainsFunc(got, func(in pool.Instance) bool { return in.Expires.Equal(p.first.Expires) }) {
				e.Errorf("a claim until %s has become %+v", p.first.Expires, got)
			}
		},
	}
}
