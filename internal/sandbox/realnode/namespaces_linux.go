package realnode

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const agentProcess = "trimtab-sandbox-agent"

// The descriptors that the first process and the agent start with, after the standard three.
const (
	containerdLogFD = 3 + iota
	kubeletLogFD
	socketFD
)

// Taking over here lets any program that imports the package start a node, a test included.
func init() {
	var err error
	switch os.Args[0] {
	case firstProcess:
		err = runFirst(os.Args[1:])
	case agentProcess:
		err = runAgent()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func namespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		// The program starts before it has an id there, and would else lose its rights in the namespaces.
		AmbientCaps: []uintptr{unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_SYS_ADMIN},
	}
}

// runFirst is the first process. When it returns, the kernel ends all others.
// With no folder in args, it only shows that it has its rights.
func runFirst(args []string) error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s runs only in namespaces of its own", firstProcess)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("parting the mounts from the machine's: %w", err)
	}
	if len(args) == 0 {
		return nil
	}
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("waiting for ids: %w", err)
	}
	// Only the caller's id, which the process still has, may find these.
	binds, err := openBinds(args[0])
	if err != nil {
		return err
	}
	if err := becomeRoot(); err != nil {
		return fmt.Errorf("becoming the node's root: %w", err)
	}
	if err := mount(binds); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // however it ends, the caller has gone
		os.Exit(0)
	}()
	return superviseAgent()
}

// openBinds returns the files to mount, by their paths on the node.
func openBinds(dir string) (map[string]*os.File, error) {
	sources := map[string]string{sharedMount: filepath.Join(dir, sharedFolder)}
	programs, err := os.ReadDir(filepath.Join(dir, programsFolder))
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		sources[filepath.Join(programsMount, program.Name())] = filepath.Join(dir, programsFolder, program.Name())
	}
	binds := map[string]*os.File{}
	for target, source := range sources {
		binds[target], err = os.OpenFile(source, unix.O_PATH, 0)
		if err != nil {
			return nil, err
		}
	}
	return binds, nil
}

func becomeRoot() error {
	unix.Umask(0o022)
	if err := syscall.Setgroups(nil); err != nil {
		return err
	}
	if err := syscall.Setresgid(0, 0, 0); err != nil {
		return err
	}
	if err := syscall.Setresuid(0, 0, 0); err != nil {
		return err
	}
	// This holds for one thread. During init, that is the one which starts the agent.
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

func mount(binds map[string]*os.File) error {
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w; a container that hides parts of /proc cannot hold a real node", err)
	}
	for _, target := range []string{"/run", "/var/lib", "/var/log"} {
		if err := unix.Mount("tmpfs", target, "tmpfs", 0, "mode=755"); err != nil {
			return fmt.Errorf("mounting %s: %w", target, err)
		}
	}
	for _, folder := range []string{sharedMount, programsMount, volumes} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	for target, source := range binds {
		if target != sharedMount {
			if err := os.WriteFile(target, nil, 0o755); err != nil {
				return err
			}
		}
		if err := unix.Mount(fmt.Sprint("/proc/self/fd/", source.Fd()), target, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", source.Name(), err)
		}
		source.Close()
	}
	// Where the file is missing, programs ask loopback anyway.
	if err := unix.Mount(sharedMount+"/resolv.conf", "/etc/resolv.conf", "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("mounting /etc/resolv.conf: %w", err)
	}
	// The kubelet's mounts must reach containers. None can reach the machine, from which these were parted.
	return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// superviseAgent collects the processes that have lost their parents, until the agent ends.
func superviseAgent() error {
	agent, err := syscall.ForkExec(self, []string{agentProcess}, &syscall.ProcAttr{
		Env:   []string{"PATH=" + programsMount + ":/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR=/run"},
		Files: []uintptr{1, 1, 2, containerdLogFD, kubeletLogFD, socketFD},
	})
	if err != nil {
		return fmt.Errorf("starting the agent: %w", err)
	}
	for {
		var status unix.WaitStatus
		// With a child left, it can only be interrupted.
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid != agent {
			continue
		}
		if status.Signaled() {
			return fmt.Errorf("the agent got the signal %s", status.Signal())
		}
		return nil // it has said why
	}
}
