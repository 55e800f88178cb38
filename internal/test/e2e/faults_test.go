package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

var (
	faultCount = flag.Int("faults", len(faultTable), "how many faults TestRandomCommitsUnderFaults injects for each seed")
	faultSeed  = flag.Uint64("seed", 1, "its first seed")
	faultSeeds = flag.Uint64("seeds", 1, "how many seeds it runs side by side")
)

// faultsPerRound is how many faults pile up before the cluster is left to settle.
const faultsPerRound = 8

// storm is one run of random commits and faults.
type storm struct {
	*env
	random *rand.Rand
	remote *remote
	proxy  *proxy
	daemon *proc.Child
	// journal has what the test did among what all its daemons printed.
	journal *process

	// history is of the plain objects, and shop is the rest of what git declares.
	history []model
	shop    shopModel
	// uids holds the plain objects that every commit has declared since they were seen.
	uids map[int]string
	// promises are what must hold at every moment.
	promises *promises
	backup   sandbox.Snapshot
	// amnesia is true from the loss of a record, or a restore, until the cluster has settled.
	amnesia bool

	counts          map[string]int
	faults, commits int
}

func TestRandomCommitsUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := *faultSeed; seed < *faultSeed+*faultSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := newStorm(t, seed)
			started := time.Now()
			for s.faults < *faultCount {
				s.round()
			}
			if s.counts["drain"] > 0 && s.promises.drains.Load() == 0 {
				t.Error("nothing was drained")
			}
			t.Logf("%d faults, %d commits, %d drains and %d runs of Jobs in %s: %v",
				s.faults, s.commits, s.promises.drains.Load(), s.promises.runs.count(), time.Since(started).Round(time.Second), s.counts)
		})
	}
}

// newStorm returns once the workload is installed and backed up.
func newStorm(t *testing.T, seed uint64) *storm {
	e := setUpOn(t, ownSandbox(t, sandbox.Options{}))
	s := &storm{
		env: e, random: rand.New(rand.NewPCG(seed, 0)), remote: e.remote(), proxy: e.throughProxy(), journal: &process{},
		history: []model{{}}, shop: newShop(), uids: map[int]string{}, counts: map[string]int{},
	}
	s.create(docs(namespace(shopNamespace), object("v1", "Secret", "settings, namespace: "+shopNamespace, "stringData: {TOKEN: token-0}")))
	s.promises = s.watchPromises()
	s.push(nil)
	s.startDaemon()
	t.Cleanup(s.end)
	s.appears(webDeployment)
	s.patch(webDeployment, "autoscaler", fmt.Sprintf(`{"spec": {"replicas": %d}}`, webSize), "scale")
	s.settle()
	s.backUp()
	return s
}

func (s *storm) round() {
	for range min(faultsPerRound, *faultCount-s.faults) {
		s.commit()
		s.fault(faultTable)
		s.checkPromises()
		if s.random.IntN(12) == 0 {
			s.backUp()
		}
	}
	s.settle()
	if s.faults < *faultCount && s.random.IntN(2) == 0 {
		s.breakHead()
	}
	if s.faults%100 < faultsPerRound {
		s.Logf("%d faults survived", s.faults)
	}
}

func (s *storm) startDaemon() {
	cmd := s.command("run", s.remote.URL, "--interval=200ms", "--listen=")
	cmd.Stdout, cmd.Stderr = s.journal, s.journal
	var err error
	s.daemon, err = proc.Start(cmd)
	s.check(err)
}

func (s *storm) end() {
	s.daemon.Kill()
	log := s.journal.log()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic:") {
		s.Error("the daemon crashed")
	}
	if s.Failed() {
		s.check(os.WriteFile(filepath.Join(s.ArtifactDir(), "journal"), []byte(log), 0o600))
		s.Logf("after %d faults, the journal ends:\n%s", s.faults, log[max(0, len(log)-60_000):])
	}
}

func (s *storm) note(format string, args ...any) {
	fmt.Fprintf(s.journal, "%s TEST %s\n", time.Now().UTC().Format(time.TimeOnly+".000"), fmt.Sprintf(format, args...))
}

func pick[T any](s *storm, from []T) T { return from[s.random.IntN(len(from))] }

func (s *storm) current() model { return s.history[len(s.history)-1] }

// push commits the plain objects and the shop as they stand, with some files overwritten.
func (s *storm) push(damage files) string {
	s.commits++
	content, apps := s.current().files()
	maps.Copy(content, s.shop.files())
	content["trimtab.yaml"] = docs(append(apps, s.shop.apps()...)...)
	maps.Copy(content, damage)
	commit := s.remote.push(content)
	s.note("pushed %.8s: %v, %d files damaged", commit, s.shop, len(damage))
	return commit
}

// commit pushes a random change, which may be a broken one.
func (s *storm) commit() {
	s.changePlain()
	if s.random.IntN(3) == 0 {
		s.changeShop()
	}
	var damage files
	if s.random.IntN(6) == 0 {
		app := pick(s, plainApps)
		damage = pick(s, []files{{app + "/bad.yaml": "kind: ["}, {app + "/bad.yaml": badService}, {app + "/objects.yaml": "{"}, {"trimtab.yaml": "{"}})
	}
	s.push(damage)
}
