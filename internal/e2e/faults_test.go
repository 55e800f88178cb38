package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/inventory"
)

var (
	faultCount = flag.Int("faults", 20, "how many faults TestRandomCommitsUnderFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "the seed of its commits and faults")
)

// thing is a declared object. Its kind follows from its number.
type thing struct {
	app   string
	value int
}

// model is what a commit declares, by number.
type model map[int]thing

var (
	faultKinds = []string{"ConfigMap", "Secret", "Service", "Deployment.apps", widgetKind}
	faultApps  = []string{"a", "b", "c", "d"}
)

const faultThings = 20

func (th thing) manifest(n int) string {
	name := annotated(fmt.Sprint("o", n), fmt.Sprintf("value: '%d'", th.value))
	return []string{
		configMap(name, ""), object("v1", "Secret", name, "stringData: {k: secret-value}"), service(name, "[{port: 80}]"),
		workload{name: name, spec: "replicas: 0"}.deployment(), widget(name, "{}"),
	}[n%len(faultKinds)]
}

// files writes a model. An App exists while it has an object, and prunes with
// the holds off, since these commits would rightly meet them.
func (m model) files() files {
	content, apps := files{}, []string{app("base", "")}
	for _, name := range faultApps {
		var manifests []string
		for _, n := range slices.Sorted(maps.Keys(m)) {
			if m[n].app == name {
				manifests = append(manifests, m[n].manifest(n))
			}
		}
		content[name+"/objects.yaml"], content[name+"/bad.yaml"] = docs(manifests...), remove
		if manifests != nil {
			apps = append(apps, app(name, "prune: all"))
		}
	}
	content["base/a.yaml"], content["trimtab.yaml"] = crd(plainV1), docs(apps...)
	return content
}

// storm is one run of random commits and faults.
type storm struct {
	*env
	random *rand.Rand
	remote *remote
	proxy  *proxy
	daemon *process

	history []model
	// uids holds the objects that every commit has declared since they were seen.
	uids    map[int]string
	counts  map[string]int
	faults  int
	commits int
}

func TestRandomCommitsUnderFaults(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{NoControllers: true}))
	s := &storm{env: e, random: rand.New(rand.NewPCG(*faultSeed, 0)), remote: e.remote(), proxy: e.throughProxy(), history: []model{{}}, uids: map[int]string{}, counts: map[string]int{}}
	s.push(model{}, nil)
	s.daemon = s.run(s.remote.URL)
	rounds, started := 0, time.Now()
	for ; s.faults < *faultCount; rounds++ {
		for range 5 {
			s.commit()
			s.fault()
		}
		s.proxy.failing(nil)
		s.remote.Down.Store(false)
		s.converge(s.push(s.current(), nil))
		if s.random.IntN(2) == 0 {
			s.breakHead()
		}
	}
	t.Logf("seed %d: %d faults and %d commits in %d rounds, in %s: %v", *faultSeed, s.faults, s.commits, rounds, time.Since(started).Round(time.Second), s.counts)
}

func (s *storm) current() model { return maps.Clone(s.history[len(s.history)-1]) }

func (s *storm) push(m model, damage files) string {
	s.history, s.commits = append(s.history, m), s.commits+1
	maps.DeleteFunc(s.uids, func(n int, _ string) bool { _, declared := m[n]; return !declared })
	content := m.files()
	maps.Copy(content, damage)
	return s.remote.push(content)
}

func pick[T any](s *storm, from []T) T { return from[s.random.IntN(len(from))] }

func (s *storm) damage(app string) files {
	return pick(s, []files{{app + "/bad.yaml": "kind: ["}, {app + "/bad.yaml": service("bad", "[{port: -1}]")}, {app + "/objects.yaml": "{"}, {"trimtab.yaml": "{"}})
}

func (s *storm) commit() {
	m, damage := s.current(), files(nil)
	for range 1 + s.random.IntN(6) {
		n := s.random.IntN(faultThings)
		switch th, declared := m[n]; {
		case !declared:
			m[n] = thing{pick(s, faultApps), s.commits}
		case s.random.IntN(3) == 0:
			delete(m, n)
		case s.random.IntN(2) == 0:
			m[n] = thing{pick(s, faultApps), th.value}
		default:
			m[n] = thing{th.app, s.commits}
		}
	}
	switch s.random.IntN(6) {
	case 0:
		damage = s.damage(pick(s, faultApps))
	case 1:
		m = pick(s, s.history[max(0, len(s.history)-4):])
	}
	s.push(m, damage)
}

// fault strikes once the daemon has made a few requests, if it makes any, so
// that most faults land in the midst of a sync.
func (s *storm) fault() {
	s.faults++
	s.proxy.awaitRequests(s.random.IntN(25), 700*time.Millisecond)
	kind := pick(s, []string{"kill", "kill", "kill", "kill", "requests", "requests", "requests", "watches", "git", "api server"})
	if every := []string{"kill", "requests", "watches", "git", "api server"}; s.faults <= len(every) {
		kind = every[s.faults-1]
	}
	s.counts[kind]++
	switch kind {
	case "kill":
		s.daemon.Kill()
		s.daemon = s.run(s.remote.URL)
	case "requests":
		random, left := rand.New(rand.NewPCG(s.random.Uint64(), 0)), 5+s.random.IntN(20)
		s.proxy.failing(func(*proxied) failure {
			if left == 0 || random.IntN(2) == 0 {
				return noFailure
			}
			left--
			return failure(1 + random.IntN(int(lastFailure)))
		})
	case "watches":
		s.proxy.cutConnections()
	case "git":
		s.remote.Down.Store(true)
		time.AfterFunc(time.Duration(s.random.IntN(2000))*time.Millisecond, func() { s.remote.Down.Store(false) })
	case "api server":
		s.check(s.sandbox.RestartAPIServer(s.Context()))
	}
}

// breakHead pushes a commit that changes and removes an App's objects but is
// bad, and checks that through one more fault none of it is applied.
func (s *storm) breakHead() {
	good, bad := s.current(), s.current()
	numbers := slices.Sorted(maps.Keys(good))
	if len(numbers) == 0 {
		return
	}
	kept := pick(s, numbers)
	name := good[kept].app
	maps.DeleteFunc(bad, func(_ int, th thing) bool { return th.app == name })
	bad[kept] = thing{name, -1}
	content := bad.files()
	content[name+"/bad.yaml"] = pick(s, []string{"kind: [", service("bad", "[{port: -1}]")})
	commit := s.remote.push(content)
	s.commits++
	s.fault()
	s.proxy.failing(nil)
	s.reaches(name, "Failed", commit, "bad.yaml")
	if why := s.difference(); why != "" {
		s.Fatalf("after a bad commit: %s", why)
	}
}

// converge waits until the daemon has finished with a commit, and the cluster equals it.
func (s *storm) converge(commit string) {
	why := ""
	defer func() {
		if s.Failed() {
			s.Logf("after %d faults: %s\n%s", s.faults, why, s.ok("list"))
		}
	}()
	s.eventually("the cluster equals the last commit", func() bool {
		if why = s.unfinished(commit); why == "" {
			why = s.difference()
		}
		return why == ""
	})
}

func (s *storm) unfinished(commit string) string {
	sources, err := s.store.Sources(s.Context(), "src")
	if err != nil || len(sources) == 0 || sources[0].Revision != commit {
		return fmt.Sprint("the commit has not been seen: ", sources, err)
	}
	records, err := s.store.Records(s.Context(), "src", "")
	s.check(err)
	recorded, want := map[string]string{}, map[string]string{"widgets." + s.id + ".example.com": "base"}
	for _, record := range records {
		if record.Status.Phase != inventory.Synced {
			return record.App + " is not synced"
		}
		for _, entry := range record.Entries {
			recorded[entry.Name] += record.App
		}
	}
	for n, th := range s.current() {
		want[fmt.Sprint("o", n)] = th.app
	}
	if !maps.Equal(recorded, want) {
		return fmt.Sprintf("the inventory is %v, want %v", recorded, want)
	}
	return ""
}

// difference compares the whole namespace, labelled or not, with the last good commit.
func (s *storm) difference() string {
	live := map[string]*unstructured.Unstructured{}
	for _, kind := range faultKinds {
		objects, _, err := s.client.List(s.Context(), kube.Query{Kind: s.ref(kind + "/any").Kind, Namespace: s.id})
		if err != nil {
			return err.Error()
		}
		for _, object := range objects {
			live[object.Name] = object.Content()
		}
	}
	var differences []string
	uids := map[int]string{}
	for n, th := range s.current() {
		name := fmt.Sprint("o", n)
		object := live[name]
		delete(live, name)
		if object != nil {
			uids[n] = string(object.GetUID())
		}
		if uid, stayed := s.uids[n]; stayed && uids[n] != uid {
			s.Fatalf("%s stayed declared, but was deleted", name)
		}
		if object == nil || object.GetAnnotations()["value"] != fmt.Sprint(th.value) || marker.OwnerOf(object).App != th.app {
			differences = append(differences, fmt.Sprintf("%s is not %v", name, th))
		}
	}
	for name := range live {
		differences = append(differences, name+" is an orphan")
	}
	if differences == nil {
		s.uids = uids
	}
	return strings.Join(differences, "; ")
}
