package bench

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// rest is how long a daemon gets to finish what follows a change, such as its status commit.
const rest = 2 * time.Second

// lull is long enough for its render workers to exit, as they do between real commits.
const lull = 6 * time.Second

// scale is the benchmark at one number of Apps.
type scale struct {
	b    *testing.B
	apps int
	repo repository
	// small is nil at the smaller size.
	small *scale

	first, pipeline, webhook, saved, oneApp time.Duration
}

func BenchmarkApps(b *testing.B) {
	var small *scale
	for _, apps := range []int{100, 1000} {
		b.Run(fmt.Sprint(apps), func(b *testing.B) {
			s := &scale{b: b, apps: apps, repo: serve(b, workload(apps)), small: small}
			c, d := s.firstSync()
			s.atRest(c, d)
			s.commits(c, d)
			s.handEdits(c)
			s.dashboard(d)
			d.stop()
			s.restart(c)
			s.applyAgain(c)
			s.saves(c)
			small = s
		})
	}
}

func (s *scale) name(what string) string { return fmt.Sprintf("%d Apps: %s", s.apps, what) }

// firstSync takes turns with the baselines, each in a fresh cluster, and leaves the last daemon running.
func (s *scale) firstSync() (c *cluster, d *daemon) {
	var own, pipelines, floors []time.Duration
	fresh := func() *cluster {
		if d != nil {
			d.stop()
			s.repo.BareGit("branch", "--force", "--delete", "trimtab/status")
		}
		d = nil
		if c != nil {
			c.stop()
		}
		c = newCluster(s.b, false)
		return c
	}
	for range *rounds {
		if s.apps == 100 {
			objects := rendered(s.b, s.repo)
			pipelines, floors = append(pipelines, fresh().pipeline(s.repo)), append(floors, fresh().floor(objects))
		}
		started := fresh().start("trimtab", fromGit(s.repo))
		own = append(own, started.awaitSynced(s.apps))
		d = started
		time.Sleep(rest)
	}
	s.first = median(own)
	switch {
	case s.apps == 100:
		s.pipeline = median(pipelines)
		row(s.name("pipeline"), short(s.pipeline), "", true)
		row(s.name("floor"), short(median(floors)), "", true)
		ratio(s.name("first sync"), s.first, 0.7, "pipeline", s.pipeline)
		ratio(s.name("first sync"), s.first, 1.6, "floor", median(floors))
	case s.small != nil:
		ratio(s.name("first sync"), s.first, 12, "that of 100", s.small.first)
	default:
		row(s.name("first sync"), short(s.first), "", true)
	}
	return c, d
}

func (s *scale) atRest(c *cluster, d *daemon) {
	time.Sleep(5 * rest)
	megabytes, most := d.megabytes(), map[int]float64{100: 128, 1000: 300}[s.apps]
	row(s.name("memory, 12 s after the first sync"), fmt.Sprintf("%.0f MB", megabytes), fmt.Sprintf("≤ %g MB", most), megabytes <= most)
	before := d.cpu()
	requests := len(c.requests(func() { time.Sleep(*idleFor) }))
	share := 100 * float64(d.cpu()-before) / float64(*idleFor)
	row(s.name("idle for "+idleFor.String()), fmt.Sprintf("%d requests, %.2f%% of a core", requests, share), "none, under 1%", requests == 0 && share < 1)
}

func (s *scale) commits(c *cluster, d *daemon) {
	var own, baseline []time.Duration
	most, oneApp := 0, c.oneApp(s.repo)
	for i := range *samples {
		app, value := appName(i*7%s.apps), fmt.Sprint("commit ", i)
		oneApp(app) // so that its objects exist, and kubectl's cache is warm
		most = max(most, len(c.requests(func() {
			own = append(own, d.push(s.repo, app, value))
			time.Sleep(lull)
		})))
		baseline = append(baseline, oneApp(app))
	}
	s.webhook, s.oneApp = median(own), median(baseline)
	row(s.name("one app"), short(s.oneApp), "", true)
	s.compare("webhook to object changed", func(s *scale) time.Duration { return s.webhook })
	row(s.name("requests for that commit, at most"), fmt.Sprint(most), "≤ 10", most <= 10)
}

func (s *scale) compare(what string, of func(*scale) time.Duration) {
	if s.small == nil {
		ratio(s.name(what), of(s), 0.5, "one app", s.oneApp)
	} else {
		ratio(s.name(what), of(s), 2, "that of 100", of(s.small))
	}
}

func (s *scale) handEdits(c *cluster) {
	var repairs []time.Duration
	for i := range *samples {
		name := appName(i*7%s.apps) + "-a"
		repairs = append(repairs, c.until("trimtab", name, "", func() {
			_, err := c.admin.ConfigMaps("trimtab").Patch(s.b.Context(), name, types.MergePatchType, []byte(`{"data": {"k": "edited"}}`), metav1.PatchOptions{FieldManager: "kubectl-edit"})
			testenv.Check(s.b, err)
		}))
		time.Sleep(rest / 10)
	}
	ratio(s.name("hand edit to repair"), median(repairs), 0.15, "one app", s.oneApp)
}

// dashboard times the server's answers. The first has to read the records.
func (s *scale) dashboard(d *daemon) {
	load := func(path string) time.Duration { return timed(func() { d.call(http.MethodGet, path, "") }) }
	first := load("/")
	var later []time.Duration
	for range *samples {
		later = append(later, load("/?q=app0"))
	}
	row(s.name("the dashboard's list is served"), fmt.Sprintf("%s at first, then %s", short(first), short(median(later))), "", true)
}

// restart takes it that the daemon has been through every App once it uses no more CPU.
func (s *scale) restart(c *cluster) {
	written := writes(c.requests(func() {
		d := c.start("trimtab", fromGit(s.repo))
		testenv.Eventually(s.b, "it has rested", func() bool {
			before := d.cpu()
			time.Sleep(rest)
			return d.cpu()-before < rest/50
		})
		if metrics := d.call(http.MethodGet, "/metrics", ""); strings.Count(metrics, `phase="Synced"`) != s.apps {
			s.b.Fatal("the daemon has not taken up its Apps")
		}
		d.stop()
	}), "trimtab")
	row(s.name("restart"), fmt.Sprintf("%d writes to managed objects", written), "none", written == 0)
}

func (s *scale) applyAgain(c *cluster) {
	var times []time.Duration
	written := writes(c.requests(func() {
		for range *rounds {
			times = append(times, c.run(c.command("trimtab", *binary, "apply", "--config", filepath.Join(c.dir, "trimtab.yaml"))))
		}
	}), "")
	if s.pipeline > 0 {
		ratio(s.name("`apply` with nothing changed"), median(times), 0.25, "pipeline", s.pipeline)
	}
	row(s.name("`apply` with nothing changed"), fmt.Sprintf("%s, %d writes", short(median(times)), written), "no write", written == 0)
}

func (s *scale) saves(c *cluster) {
	d := c.start("saved", fmt.Sprintf("directory: {path: %q}", s.repo.Work))
	defer d.stop()
	d.awaitSynced(s.apps)
	time.Sleep(lull)
	var times []time.Duration
	for i := range *samples {
		app, value := appName(i*7%s.apps), fmt.Sprint("save ", i)
		times = append(times, c.until("saved", app, value, func() { gittest.WriteFiles(s.b, s.repo.Work, change(app, value)) }))
		time.Sleep(lull)
	}
	s.saved = median(times)
	s.compare("file saved to object changed", func(s *scale) time.Duration { return s.saved })
}
