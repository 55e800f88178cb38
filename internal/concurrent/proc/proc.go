// Package proc starts child processes that do not outlive their parent.
package proc

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Child is a started process.
type Child struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs cmd in a process group of its own, so that a terminal's Ctrl-C
// reaches the parent alone and the parent decides the order of stopping.
func Start(cmd *exec.Cmd) (*Child, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setpgid = true
	tieToParent(cmd.SysProcAttr)
	c := &Child{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties the parent-death signal to the thread that forked.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			c.err = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return c, nil
}

// Done is closed once the process has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Wait blocks until the process ends and returns what exec.Cmd.Wait did.
func (c *Child) Wait() error {
	<-c.done
	return c.err
}

// Signal sends a signal.
func (c *Child) Signal(signal os.Signal) error { return c.cmd.Process.Signal(signal) }

// Kill ends the process at once and waits for it.
func (c *Child) Kill() {
	_ = c.cmd.Process.Kill() // fails only if it has ended already
	<-c.done
}

// Stop sends SIGTERM, kills the process if it is still there after grace, and
// returns how it ended.
func (c *Child) Stop(grace time.Duration) error {
	_ = c.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended already
	select {
	case <-c.done:
	case <-time.After(grace):
		c.Kill()
	}
	return c.err
}
