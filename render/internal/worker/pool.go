package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
)

var (
	// ErrAborted marks a task that did not run to its end, and so says nothing
	// lasting about its input.
	ErrAborted = errors.New("the render was stopped")
	// ErrLimit is the ErrAborted of a task that met a limit.
	ErrLimit = fmt.Errorf("%w", ErrAborted)
)

const (
	// maxWorkers bounds the processes, slow tasks included.
	maxWorkers = 12
	// idleTime is how long workers are kept without work. One starts in a tenth of a
	// second, and would otherwise hold its memory, for each source, for hours.
	idleTime = 5 * time.Second
)

// Pool runs tasks in worker processes that it reuses.
type Pool struct {
	timeout time.Duration
	memory  int64
	busy    *gate.Gate
	total   chan struct{}
	retire  *time.Timer

	mu   sync.Mutex
	idle []*worker
}

// NewPool returns a pool whose tasks each get timeout, and memory in bytes.
func NewPool(timeout time.Duration, memory int64) *Pool {
	p := &Pool{
		timeout: timeout, memory: memory,
		busy:  gate.New(min(runtime.GOMAXPROCS(0), maxWorkers/2), time.Second),
		total: make(chan struct{}, maxWorkers),
	}
	p.retire = time.AfterFunc(idleTime, p.dismiss)
	return p
}

// Close ends the workers. No task may be running.
func (p *Pool) Close() {
	p.retire.Stop()
	p.dismiss()
}

func (p *Pool) dismiss() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.close()
	}
	p.idle = nil
}

// with lends a worker to converse, which says whether it has come to its end.
func (p *Pool) with(ctx context.Context, task string, converse func(*pipe) (reusable bool)) error {
	select {
	case p.total <- struct{}{}:
		defer func() { <-p.total }()
	case <-ctx.Done():
		return ctx.Err()
	}
	leave, err := p.busy.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	w, err := p.take()
	if err != nil {
		return fmt.Errorf("%w: no worker could be started: %w", ErrAborted, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout,
		fmt.Errorf("%w at the time limit of %s; look for a loop, split the App, or raise --render-timeout", ErrLimit, p.timeout))
	defer cancel()
	spare := context.AfterFunc(ctx, w.child.Kill)
	if reusable := converse(&w.pipe); spare() && reusable {
		p.give(w)
		return nil
	}
	w.close()
	return p.whyAborted(ctx, task, w)
}

func (p *Pool) whyAborted(ctx context.Context, task string, w *worker) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause := w.stderr.cause()
	exit, exited := errors.AsType[*exec.ExitError](w.child.Wait())
	if exited && exit.ExitCode() == exitMemory || strings.Contains(cause, "out of memory") || strings.Contains(cause, "stack overflow") {
		return fmt.Errorf("%w at the memory limit of %d MiB; look for a loop, split the App, or raise --render-memory", ErrLimit, p.memory>>20)
	}
	return fmt.Errorf("%w: %s crashed (%w): %s", ErrAborted, task, w.child.Wait(), cause)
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
	pipe   pipe
	child  *proc.Child
	stderr stderrTail
}

func startWorker() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{}
	cmd := &exec.Cmd{Path: self, Args: []string{programName}, Env: []string{}, Dir: "/", Stderr: &w.stderr}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.pipe.in = gob.NewDecoder(stdout)
	w.pipe.out = gob.NewEncoder(stdin)
	w.child, err = proc.Start(cmd)
	return w, err
}

// close ends the process; waiting for it closes the pipes.
func (w *worker) close() { w.child.Kill() }

// stderrTail keeps the end of what a worker wrote to stderr.
type stderrTail struct{ text []byte }

func (l *stderrTail) Write(p []byte) (int, error) {
	l.text = append(l.text, p...)
	l.text = l.text[max(0, len(l.text)-32<<10):]
	return len(p), nil
}

// cause is the line of a panic, or else the last line.
func (l *stderrTail) cause() string {
	lines := strings.Split(strings.TrimSpace(string(l.text)), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:")
	}); i >= 0 {
		return lines[i]
	}
	return lines[len(lines)-1]
}
