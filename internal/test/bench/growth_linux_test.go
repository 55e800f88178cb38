package bench

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/source"
)

// A time counts as linear, or as the same, within this much.
const slack = 1.2

func BenchmarkOneLargeApp(b *testing.B) {
	const small, large = 1000, 10000
	firsts, changes := map[int][]time.Duration{}, map[int][]time.Duration{}
	for _, objects := range slices.Repeat([]int{small, large}, *rounds) {
		content := change("large", "first")
		for i := 1; i < objects; i++ {
			content[fmt.Sprintf("apps/large/%d.yaml", i/100)] += configMap(fmt.Sprint("plain-", i), "")
		}
		r, c := serve(b, content), newCluster(b, false)
		d := c.start("trimtab", fromGit(r))
		firsts[objects] = append(firsts[objects], d.awaitSynced(1))
		for i := range 3 {
			time.Sleep(rest)
			changes[objects] = append(changes[objects], d.push(r, "large", fmt.Sprint(i)))
		}
		d.stop()
		c.stop()
	}
	ratio("One App of 10,000 objects: first sync", median(firsts[large]), 10, "that of 1,000", median(firsts[small]))
	ratio("One App of 10,000 objects: a commit", median(changes[large]), 10, "that of 1,000", median(changes[small]))
}

// lengthen puts n commits, each of which changes a file, before the present content of main.
func (r repository) lengthen(b *testing.B, n int) {
	var stream strings.Builder
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata 1\n.\n", 1_700_000_000+i)
		if i == 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
		fmt.Fprintf(&stream, "M 644 inline history.txt\ndata 8\n%08d\n", i)
	}
	cmd := exec.Command("git", "--git-dir", r.Bare, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	testenv.Check(b, cmd.Run())
	r.Git("pull", "--ff-only", "origin", "main")
}

func BenchmarkLongHistory(b *testing.B) {
	type contender struct {
		repo          repository
		daemon        *daemon
		source        source.Source
		polls, pushes []time.Duration
		bytes         []int64
	}
	var young, old contender
	for i, c := range []*contender{&young, &old} {
		var err error
		c.repo = serve(b, workload(100))
		c.repo.lengthen(b, 1+i*9999)
		c.daemon = newCluster(b, false).start("trimtab", fromGit(c.repo))
		c.daemon.awaitSynced(100)
		c.source, err = source.Open(c.repo.URL, source.Options{CacheDir: b.TempDir()})
		testenv.Check(b, err)
		defer c.source.Close()
	}
	for i := range *samples {
		for _, c := range []*contender{&young, &old} {
			poll := func() {
				_, err := c.source.Snapshot(b.Context())
				testenv.Check(b, err)
			}
			time.Sleep(rest)
			poll()
			c.polls = append(c.polls, timed(poll))
			before := c.repo.Bytes.Load()
			c.pushes = append(c.pushes, c.daemon.push(c.repo, appName(i), "changed"))
			c.bytes = append(c.bytes, c.repo.Bytes.Load()-before)
		}
	}
	ratio("10,000 commits of history: a poll", median(old.polls), slack, "that of a new repository", median(young.polls))
	ratio("10,000 commits of history: webhook to object changed", median(old.pushes), slack, "that of a new repository", median(young.pushes))
	long, brief := median(old.bytes), median(young.bytes)
	row("10,000 commits of history: sent by the git server for a push", fmt.Sprintf("%d bytes, against %d", long, brief), fmt.Sprintf("≤ %g ×", slack), float64(long) <= slack*float64(brief))
}

// BenchmarkSuccessiveCommits compares the peaks of the second and of the last quarter.
func BenchmarkSuccessiveCommits(b *testing.B) {
	if *commits < 100 {
		b.Fatal("-commits must be 100 or more, to have quarters to compare")
	}
	r := serve(b, workload(100))
	d := newCluster(b, false).start("trimtab", fromGit(r))
	d.awaitSynced(100)
	names, figures := []string{"memory in MB", "goroutines", "open files", "cache in kB"}, make([][]float64, 4)
	for i := range *commits {
		// The cache starts again every few dozen fetches, and a prime step samples all over that cycle.
		d.push(r, appName(i%100), fmt.Sprint(i))
		if i%11 == 0 {
			metrics := d.call(http.MethodGet, "/metrics", "")
			for j, figure := range []float64{d.megabytes(), number(metrics, "go_goroutines"), number(metrics, "process_open_fds"), float64(d.cacheBytes()) / 1000} {
				figures[j] = append(figures[j], figure)
			}
		}
	}
	for j, all := range figures {
		quarter := len(all) / 4
		early, late := slices.Max(all[quarter:2*quarter]), slices.Max(all[3*quarter:])
		row(fmt.Sprintf("%d successive commits: peak %s", *commits, names[j]), fmt.Sprintf("%.0f in the second quarter, %.0f in the last", early, late), fmt.Sprintf("≤ %g ×", slack), late <= slack*early)
	}
}
