package bench

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// daemon is trimtab run with its defaults, and a webhook.
type daemon struct {
	*proc.Child
	cluster *cluster
	pid     int
	url     string
	// stateDir holds its cache.
	stateDir string
	started  time.Time
	// synced counts the times that the log has called an App Synced, and syncedAt is the last of them.
	synced   atomic.Int64
	syncedAt atomic.Pointer[time.Time]
}

// start runs a daemon on a source, given as its git or directory field.
func (c *cluster) start(user, source string) *daemon {
	port, err := sandbox.FreePort()
	testenv.Check(c.b, err)
	d := &daemon{cluster: c, url: fmt.Sprint("http://127.0.0.1:", port), stateDir: filepath.Join(c.dir, user+".state")}
	gittest.WriteFiles(c.b, c.dir, files{"secret": "secret", user + ".yaml": fmt.Sprintf(`apiVersion: trimtab.dev/v1alpha1
kind: Configuration
origin: %[1]s
stateDir: %[2]s
server: {address: "127.0.0.1:%[3]d", tokenFile: secret}
sources: [{name: src, namespace: %[1]s, webhookSecretFile: secret, %[4]s}]
`, user, d.stateDir, port, source)})
	cmd := c.command(user, *binary, "run", "--config", filepath.Join(c.dir, user+".yaml"))
	log, into, err := os.Pipe()
	testenv.Check(c.b, err)
	defer into.Close()
	cmd.Stderr, d.started = into, time.Now()
	d.Child, err = proc.Start(cmd)
	testenv.Check(c.b, err)
	d.pid = cmd.Process.Pid
	c.b.Cleanup(d.Kill)
	go func() {
		defer log.Close()
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if line := lines.Text(); strings.Contains(line, `detail="Synced, `) {
				d.syncedAt.Store(new(time.Now()))
				d.synced.Add(1)
			} else if !strings.Contains(line, "level=INFO") {
				fmt.Fprintln(os.Stderr, line)
			}
		}
	}()
	return d
}

func fromGit(r repository) string { return fmt.Sprintf("git: {url: %q}", r.URL) }

// awaitSynced returns the time from its start until it had synced n Apps.
func (d *daemon) awaitSynced(n int) time.Duration {
	testenv.Eventually(d.cluster.b, "the Apps are synced", func() bool { return d.synced.Load() >= int64(n) })
	return d.syncedAt.Load().Sub(d.started)
}

func (d *daemon) stop() { testenv.Check(d.cluster.b, d.Stop(time.Minute)) }

// call returns the body of a success. It waits out the webhook's rate limit.
func (d *daemon) call(method, path, body string) string {
	request, err := http.NewRequest(method, d.url+path, strings.NewReader(body))
	testenv.Check(d.cluster.b, err)
	request.Header = http.Header{"X-Gitlab-Token": {"secret"}, "Authorization": {"Bearer secret"}}
	response, err := http.DefaultClient.Do(request)
	testenv.Check(d.cluster.b, err)
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusTooManyRequests {
		time.Sleep(100 * time.Millisecond)
		return d.call(method, path, body)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		d.cluster.b.Fatalf("%s: %s: %s", path, response.Status, reply)
	}
	return string(reply)
}

func (d *daemon) webhook() { d.call(http.MethodPost, "/hooks/src", "{}") }

// push commits a change, and times from its webhook until the object has it.
func (d *daemon) push(r repository, app, value string) time.Duration {
	var pushing time.Duration
	whole := d.cluster.until("trimtab", app, value, func() {
		pushing = timed(func() { r.commit(d.cluster.b, change(app, value)) })
		d.webhook()
	})
	return whole - pushing
}

// number finds the one after a label at the start of a line.
func number(text, label string) float64 {
	found := regexp.MustCompile(`(?m)^` + label + `\s+(\S+)`).FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(found[1], 64)
	return value
}

// sum adds up a figure from a file in /proc, over the daemon and its children.
func (d *daemon) sum(file string, figure func(string) float64) (total float64) {
	pids := []string{strconv.Itoa(d.pid)}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", d.pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread has ended
		pids = append(pids, strings.Fields(string(children))...)
	}
	for _, pid := range pids {
		if content, err := os.ReadFile("/proc/" + pid + "/" + file); err == nil {
			total += figure(string(content))
		}
	}
	return total
}

// megabytes is the proportional set size.
func (d *daemon) megabytes() float64 {
	return d.sum("smaps_rollup", func(text string) float64 { return number(text, "Pss:") * 1024 / 1e6 })
}

// cpu includes the children that have ended.
func (d *daemon) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	return tick * time.Duration(d.sum("stat", func(text string) (ticks float64) {
		for _, field := range strings.Fields(text[strings.LastIndex(text, ")"):])[12:16] {
			n, _ := strconv.ParseFloat(field, 64)
			ticks += n
		}
		return ticks
	}))
}

func (d *daemon) cacheBytes() (total int64) {
	_ = filepath.WalkDir(d.stateDir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
