package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

// faultKind is one thing that can happen to the daemon. Those that take long have little weight.
type faultKind struct {
	name   string
	weight int
	strike func(*storm)
}

var (
	// outages change nothing that is stored.
	outages = []faultKind{
		{"kill", 44, (*storm).kill},
		{"requests", 36, (*storm).failRequests},
		{"watches", 16, func(s *storm) { s.proxy.cutConnections() }},
		{"git", 12, (*storm).cutGitOff},
		{"api server", 2, func(s *storm) { s.check(s.sandbox.RestartAPIServer(s.Context())) }},
	}
	// faultTable is in the order in which a run begins, which has each kind meet a rollback or a suspension.
	faultTable = slices.Concat([]faultKind{
		{"rollback", 6, (*storm).rollBack},
		{"rotation", 14, (*storm).rotate},
		{"suspension", 12, (*storm).suspend},
		{"rename", 20, (*storm).rename},
		{"record", 14, (*storm).loseRecord},
		{"state namespace", 3, (*storm).loseStateNamespace},
		{"restore", 2, (*storm).restore},
		{"resumption", 3, (*storm).resume},
		{"drain", 12, (*storm).drain},
		{"dropped App", 4, (*storm).dropStore},
	}, outages)
)

// fault strikes once the daemon has made a few requests, if it makes any, so
// that most faults land in the midst of a sync. Every kind comes once before any comes twice.
func (s *storm) fault(from []faultKind) {
	s.proxy.awaitRequests(s.random.IntN(25), 500*time.Millisecond)
	var weighted []faultKind
	for _, kind := range from {
		weighted = append(weighted, slices.Repeat([]faultKind{kind}, kind.weight)...)
	}
	kind := pick(s, weighted)
	untried := slices.IndexFunc(from, func(kind faultKind) bool { return s.counts[kind.name] == 0 })
	if untried >= 0 {
		kind = from[untried]
	}
	s.faults++
	s.counts[kind.name]++
	s.note("fault %d: %s", s.faults, kind.name)
	kind.strike(s)
}

func (s *storm) kill() {
	s.daemon.Kill()
	s.startDaemon()
}

func (s *storm) failRequests() {
	random, left := rand.New(rand.NewPCG(s.random.Uint64(), 0)), 5+s.random.IntN(20)
	s.proxy.failing(func(*proxied) failure {
		if left == 0 || random.IntN(2) == 0 {
			return noFailure
		}
		left--
		return failure(1 + random.IntN(int(lastFailure)))
	})
}

func (s *storm) cutGitOff() {
	s.remote.Down.Store(true)
	time.AfterFunc(time.Duration(s.random.IntN(2000))*time.Millisecond, func() { s.remote.Down.Store(false) })
}

// rollBack takes a role back from a change that has become healthy.
func (s *storm) rollBack() {
	r := pick(s, []role{webRole, webRole, storeRole, dbRole})
	s.settle()
	earlier := fmt.Sprint(s.shop.versions[r])
	s.bump(r)
	s.settle()
	s.promises.runs.allowHookAgain()
	s.note("rolling %s back to %s", r, earlier)
	s.ok("rollback", s.shop.names[r])
	s.reaches(s.shop.names[r], "Synced Healthy", "rolled back")
	s.becomes("ConfigMap/"+shopNamespace+"/"+string(r), ".data.k", earlier)
	s.promises.rolledBack[r] = earlier
}

func (s *storm) rotate() {
	s.patch("Secret/"+shopNamespace+"/settings", "somebody", fmt.Sprintf(`{"stringData": {"TOKEN": "token-%d"}}`, s.faults))
}

// suspend holds the daemon to its word from the moment when the App says that it is suspended.
func (s *storm) suspend() {
	name := s.shop.names[pick(s, s.shop.declared())]
	s.awaitDaemon()
	s.eventually(name+" has a record", func() bool { return s.record(name) != nil })
	s.note("suspending %s", name)
	s.check(s.store.Suspend(s.Context(), &inventory.Record{Source: "src", App: name}, inventory.Wish{By: "the test"}))
	s.reaches(name, "Suspended")
	s.promises.suspend(s.record(name))
}

func (s *storm) resume() {
	s.promises.resumeAll()
	records, err := s.store.Records(s.Context(), "src", "")
	s.check(err)
	s.resumeSuspended(records)
}

// rename gives new names to most of the roles, so that it meets whatever protects one of them.
func (s *storm) rename() {
	for _, r := range roles {
		if s.random.IntN(3) > 0 {
			s.shop.names[r] = fmt.Sprint(r, "-", s.faults)
		}
	}
	s.push(nil)
}

// drain leaves the next fault to strike while webRole is drained, unless something keeps the change back.
func (s *storm) drain() {
	before, deadline := s.promises.drains.Load(), time.Now().Add(2*time.Second)
	s.bump(dbRole)
	s.push(nil)
	for s.promises.drains.Load() == before && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}

// dropStore removes an App with data from git, until the cluster is next left to settle.
func (s *storm) dropStore() {
	s.shop.dropped = true
	s.bump(storeRole)
	s.push(nil)
}

func (s *storm) loseRecord() {
	name := s.shop.names[pick(s, roles)]
	if s.random.IntN(4) == 0 {
		name = pick(s, plainApps)
	}
	s.note("deleting the record of %s", name)
	s.amnesia = true
	state := s.store.State()
	err := state.ConfigMaps.Delete(s.Context(), state.Meta("app", "src", name).Name, metav1.DeleteOptions{})
	if !kube.Absent(err) {
		s.check(err)
	}
}

// loseStateNamespace leaves the daemon running until it has recovered, as only it then knows of the suspensions.
func (s *storm) loseStateNamespace() {
	const name = "Namespace/$NS-state"
	s.awaitDaemon()
	s.amnesia = true
	uid := s.uid(name)
	s.check(s.resource(s.ref(name)).Delete(s.Context(), s.stateNamespace, metav1.DeleteOptions{}))
	s.eventually("the state namespace is made anew", func() bool {
		return !slices.Contains([]string{uid, "<absent>"}, s.field(name, ".metadata.uid"))
	})
	s.awaitDaemon()
}

func (s *storm) backUp() {
	s.note("taking a snapshot")
	var err error
	s.backup, err = s.sandbox.Snapshot()
	s.check(err)
}

// restore takes the cluster back in time. Passwords, suspensions and finished runs outlast that.
func (s *storm) restore() {
	bump := pick(s, []uint64{0, 0, 1 << 20})
	s.awaitDaemon()
	s.checkPromises()
	s.promises.runs.stop()
	s.check(s.sandbox.Restore(s.Context(), s.backup, bump))
	s.note("restored, with a bump of %d", bump)
	s.promises.runs.follow(s.env)
	s.amnesia = true
	clear(s.uids)
	clear(s.promises.claims)
	clear(s.promises.rolledBack) // the snapshot has another version
	s.awaitDaemon()
}
