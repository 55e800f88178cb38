package kustomize

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/gate"
	"github.com/trimtab-dev/trimtab/internal/proc"
)

// ErrAborted marks a build that did not run to its end, and so says nothing
// lasting about its files.
var ErrAborted = errors.New("the kustomize build was stopped")

const (
	// maxWorkers bounds the processes, slow builds included.
	maxWorkers = 12
	// idleTime is how long workers beyond the first are kept without work.
	idleTime = 5 * time.Second
)

// Pool runs builds in worker processes that it reuses.
type Pool struct {
	timeout time.Duration
	memory  int64
	busy    *gate.Gate
	total   chan struct{}
	retire  *time.Timer

	mu   sync.Mutex
	idle []*worker
}

// NewPool returns a pool whose builds each get timeout, and memory in bytes.
func NewPool(timeout time.Duration, memory int64) *Pool {
	p := &Pool{
		timeout: timeout, memory: memory,
		busy:  gate.New(min(runtime.GOMAXPROCS(0), maxWorkers/2), time.Second),
		total: make(chan struct{}, maxWorkers),
	}
	p.retire = time.AfterFunc(idleTime, func() { p.shrink(1) })
	return p
}

// Close ends the workers. No build may be running.
func (p *Pool) Close() {
	p.retire.Stop()
	p.shrink(0)
}

func (p *Pool) shrink(keep int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > keep {
		p.idle[0].close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// Build returns the objects of the kustomization in dir, as JSON.
func (p *Pool) Build(ctx context.Context, files Files, dir string) ([][]byte, error) {
	select {
	case p.total <- struct{}{}:
		defer func() { <-p.total }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	leave, err := p.busy.Enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	w, err := p.take()
	if err != nil {
		return nil, fmt.Errorf("%w: no worker could be started: %w", ErrAborted, err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout,
		fmt.Errorf("%w at the time limit of %s; split the App, or raise --render-timeout", ErrAborted, p.timeout))
	defer cancel()
	spare := context.AfterFunc(ctx, w.child.Kill)
	result, refused, err := w.run(job{Dir: dir, Memory: p.memory}, files)
	if !spare() || err != nil {
		w.close()
		return nil, p.whyAborted(ctx, w)
	}
	p.give(w)
	switch {
	case refused != nil:
		return nil, refused
	case result.Err != "":
		return nil, errors.New(strings.NewReplacer(mountPoint+"/", "", mountPoint, ".").Replace(result.Err))
	}
	return result.Objects, nil
}

func (p *Pool) whyAborted(ctx context.Context, w *worker) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](w.child.Wait()); ok && exit.ExitCode() == exitMemory {
		return fmt.Errorf("%w at the memory limit of %d MiB; split the App, or raise --render-memory", ErrAborted, p.memory>>20)
	}
	return fmt.Errorf("%w: kustomize crashed (%w): %s", ErrAborted, w.child.Wait(), w.stderr.cause())
}

func (p *Pool) take() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		w := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		select {
		case <-w.child.Done():
			w.close()
		default:
			return w, nil
		}
	}
	return startWorker()
}

func (p *Pool) give(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	p.retire.Reset(idleTime)
}

// worker is the parent's end of a worker process.
type worker struct {
	child  *proc.Child
	in     *gob.Decoder
	out    *gob.Encoder
	stderr lastWords
}

func startWorker() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{}
	cmd := &exec.Cmd{Path: self, Args: []string{workerName}, Env: []string{}, Dir: "/", Stderr: &w.stderr}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.in, w.out = gob.NewDecoder(stdout), gob.NewEncoder(stdin)
	w.child, err = proc.Start(cmd)
	return w, err
}

// close ends the process; waiting for it closes the pipes.
func (w *worker) close() { w.child.Kill() }

// run answers the worker's questions until its build ends. refused is the
// first error of files; err means that the worker is lost.
func (w *worker) run(j job, files Files) (result message, refused, err error) {
	err = w.out.Encode(j)
	for err == nil {
		var m message
		if err = w.in.Decode(&m); err != nil || m.Done {
			return m, refused, err
		}
		a := answer{Missing: true}
		if refused == nil {
			a, refused = reply(files, m)
		}
		err = w.out.Encode(a)
	}
	return message{}, refused, err
}

func reply(files Files, m message) (a answer, err error) {
	if m.Read != "" {
		a.Content, err = files.Read(m.Read)
	} else {
		a.Resolved, a.IsDir, err = files.Resolve(m.Resolve)
	}
	if a.Missing = err != nil; errors.Is(err, fs.ErrNotExist) {
		return a, nil
	}
	return a, err
}

// lastWords keeps the end of what a worker wrote to stderr.
type lastWords struct{ text []byte }

func (l *lastWords) Write(p []byte) (int, error) {
	l.text = append(l.text, p...)
	l.text = l.text[max(0, len(l.text)-32<<10):]
	return len(p), nil
}

// cause is the line of a panic, or else the last line.
func (l *lastWords) cause() string {
	lines := strings.Split(strings.TrimSpace(string(l.text)), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "panic:") }); i >= 0 {
		return lines[i]
	}
	return lines[len(lines)-1]
}
