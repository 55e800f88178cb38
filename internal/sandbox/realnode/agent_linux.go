package realnode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const containerdTimeout = 3 * time.Minute

// agent does for the caller what can only be done within the namespaces.
type agent struct {
	relays relays
	// ended gets the reason for the node to end.
	ended chan error
}

// runAgent returns once containerd or the kubelet has ended.
func runAgent() error {
	if os.Getppid() != 1 || os.Getenv("TMPDIR") != "/run" {
		return fmt.Errorf("%s runs only in namespaces of its own", agentProcess)
	}
	for fd := containerdLogFD; fd <= socketFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	a := &agent{ended: make(chan error, 3)}
	go func() { a.ended <- a.serve() }()
	return <-a.ended
}

func (a *agent) serve() error {
	if err := setUpNetwork(); err != nil {
		return err
	}
	if err := a.relayOut(APIAddress+":443", apiSocket); err != nil {
		return err
	}
	a.start(containerdLogFD, "containerd", "--config="+sharedMount+"/containerd.toml")
	err := wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, containerdTimeout, true, func(context.Context) (bool, error) {
		return exec.Command("ctr", "version").Run() == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for containerd: %w", err)
	}
	a.start(kubeletLogFD, "kubelet", "--config="+sharedMount+"/kubelet.yaml", "--kubeconfig="+sharedMount+"/kubeconfig", "--node-ip="+Address)
	listener, err := net.FileListener(os.NewFile(socketFD, Socket))
	if err != nil {
		return err
	}
	return http.Serve(listener, a)
}

func setUpNetwork() error {
	for _, command := range []string{
		"hostname " + Name,
		"ip link set lo up",
		"ip address add " + APIAddress + "/32 dev lo",
		"ip link add pods type bridge",
		// Without a hardware address of its own, a bridge changes it as pods come and go.
		"ip link set pods address 02:00:00:00:00:01",
		"ip address add " + Address + "/16 dev pods",
		"ip link set pods up",
	} {
		if err := run(exec.Command("busybox", strings.Fields(command)...)); err != nil {
			return err
		}
	}
	return nil
}

// start runs a program with whose end the node ends.
func (a *agent) start(logFD uintptr, name string, args ...string) {
	cmd := exec.Command(name, args...)
	cmd.Stdout = os.NewFile(logFD, name+".log")
	cmd.Stderr = cmd.Stdout
	go func() {
		ending := cmd.Run()
		a.ended <- fmt.Errorf("%s has stopped: %w", name, cmp.Or(ending, errors.New("exit status 0")))
	}()
}

// relayOut passes the connections to an address on to a socket in the shared folder.
func (a *agent) relayOut(address, socket string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	a.relays.serve(listener, "unix", filepath.Join(sharedMount, socket))
	return nil
}

func (a *agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	folder, name := path.Split(r.URL.Path)
	switch {
	case r.Method == http.MethodConnect:
		err = tunnel(w, r)
	case r.URL.Path == "/images":
		err = loadImages(r)
	case folder == "/ports/":
		err = a.relayOut(net.JoinHostPort(Address, name), name+".sock")
	case folder == "/volumes/":
		err = makeVolume(filepath.Join(volumes, name))
	default:
		http.NotFound(w, r)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

// tunnel serves the API server, which sends nothing more until it has the answer.
func tunnel(w http.ResponseWriter, r *http.Request) error {
	callee, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.RequestURI)
	if err != nil {
		return err
	}
	defer callee.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n") // join meets the same error
	join(context.Background(), caller, callee)
	return nil
}

func loadImages(r *http.Request) error {
	cmd := exec.CommandContext(r.Context(), "ctr", "--namespace=k8s.io", "images", "import", "-")
	cmd.Stdin = r.Body
	err := run(cmd)
	// A caller that is still sending would not see the answer.
	_, _ = io.Copy(io.Discard, r.Body)
	return err
}

func makeVolume(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.Chmod(folder, 0o777)
}
