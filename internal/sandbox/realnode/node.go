// Package realnode runs a kubelet and containerd in Linux namespaces of their
// own, under ids that have no right on the machine.
//
// Three processes of this program take part. The caller holds a [Node]. The
// first process of the namespaces mounts what the node needs, and collects
// orphans. Its child, the agent, runs containerd and the kubelet, and answers on
// a Unix socket. Such sockets are the only way into the node's network, and out of it.
package realnode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
)

// Name is that of the Node object.
const Name = "sandbox"

// The node's network. Its files in the folder settings have the same addresses.
const (
	// Address is the node's own, at which pods reach the ports that are exposed to them.
	Address = "10.88.0.1"
	// ServiceRange is for the API server, and APIAddress is the first of it.
	ServiceRange = "10.96.0.0/16"
	APIAddress   = "10.96.0.1"
)

// Socket is the path, within Options.Dir, of an HTTP CONNECT proxy into the node's network.
const Socket = privateFolder + "/agent.sock"

const (
	// privateFolder is emptied, so its name is one that nothing else would have.
	privateFolder = "trimtab-sandbox.node"
	// sharedFolder is open to the node's ids. They get past the folder above it by a mount.
	sharedFolder = privateFolder + "/shared"
	// programsFolder has a link to each program.
	programsFolder = privateFolder + "/programs"
	// agentLog gets the output of the first process and the agent.
	agentLog = "node.log"
)

// The program becomes the first process when it is started under that name.
const (
	self         = "/proc/self/exe"
	firstProcess = "trimtab-sandbox-init"
)

// endingTime is how long the kernel may take to end the processes of a node.
const endingTime = 5 * time.Second

// Options configure a Node.
type Options struct {
	// Dir receives the logs and sockets.
	Dir string
	// APIPort is the API server's, on loopback.
	APIPort int
	// CA signs the API server's certificates. Cert and Key are the kubelet's, as its client.
	CA, Cert, Key []byte
}

// Node is a running kubelet with its containerd. Its images, pods and volumes are in memory.
type Node struct {
	dir   string
	first *proc.Child
	// lifeline is the first process's input. That ends when this does, even if the caller is killed.
	lifeline io.WriteCloser
	// root keeps the paths of sockets within the length that the kernel takes.
	root   *os.File
	relays relays
}

// Start returns once containerd has the built-in images. The caller must Close the node.
func Start(ctx context.Context, options Options) (*Node, error) {
	n := &Node{dir: options.Dir}
	if err := n.start(ctx, options); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) start(ctx context.Context, options Options) error {
	host, err := inspect(ctx)
	if err != nil {
		return err
	}
	if err := writeFolders(options, host.programs); err != nil {
		return err
	}
	n.root, err = os.Open(n.dir)
	if err != nil {
		return err
	}
	if err := n.relayOut(apiSocket, options.APIPort); err != nil {
		return err
	}
	if err := n.launch(host.ids); err != nil {
		return err
	}
	var images bytes.Buffer
	if err := writeBuiltInImages(&images, host.programs["busybox"]); err != nil {
		return err
	}
	return n.LoadImages(ctx, &images)
}

// launch starts the first process, and lets it go on once it has its ids.
func (n *Node) launch(ids idMap) error {
	dir, err := filepath.Abs(n.dir)
	if err != nil {
		return err
	}
	files, err := n.openFiles()
	defer func() {
		for _, file := range files {
			file.Close()
		}
	}()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{firstProcess, dir}, Dir: "/", Env: []string{}, SysProcAttr: namespaces()}
	cmd.Stderr = files[0]
	cmd.ExtraFiles = files[1:]
	n.lifeline, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	n.first, err = proc.Start(cmd)
	if err != nil {
		return fmt.Errorf("making the node's namespaces: %w; %s", err, allowNamespaces)
	}
	if err := ids.apply(cmd.Process.Pid); err != nil {
		return err
	}
	_, err = n.lifeline.Write([]byte{'\n'})
	return err
}

// openFiles returns the node's descriptors from 2 on. With an error, it returns those that are open.
func (n *Node) openFiles() (files []*os.File, err error) {
	for _, name := range []string{agentLog, "containerd.log", "kubelet.log"} {
		log, err := os.OpenFile(filepath.Join(n.dir, name), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
		if err != nil {
			return files, err
		}
		files = append(files, log)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: n.short(Socket)})
	if err != nil {
		return files, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	socket, err := listener.File()
	if err != nil {
		return files, err
	}
	return append(files, socket), nil
}

func (n *Node) short(name string) string {
	return fmt.Sprintf("/proc/self/fd/%d/%s", n.root.Fd(), name)
}

// Close ends every process of the node, and waits for that.
func (n *Node) Close() {
	if n.first != nil {
		n.first.Kill()
	}
	n.relays.close()
	if n.root != nil {
		n.root.Close()
	}
}

// Done is closed once the node has ended, as it does when containerd or the kubelet does.
func (n *Node) Done() <-chan struct{} { return n.first.Done() }

// Err waits for the node to end, and says why it has.
func (n *Node) Err() error {
	ending := n.first.Wait()
	log, _ := os.ReadFile(filepath.Join(n.dir, agentLog)) // without it, the exit status is left
	if text := strings.TrimSpace(string(log)); text != "" {
		ending = errors.New(text[strings.LastIndex(text, "\n")+1:])
	}
	return fmt.Errorf("the node has ended: %w; its logs are in %s", ending, n.dir)
}

// LoadImages loads an uncompressed archive, as docker save or WriteImages writes it.
func (n *Node) LoadImages(ctx context.Context, archive io.Reader) error {
	return n.ask(ctx, "/images", io.NopCloser(archive))
}

// Expose lets pods reach a port of the machine's loopback, at Address and the same port.
func (n *Node) Expose(ctx context.Context, port int) error {
	name := strconv.Itoa(port)
	if err := n.relayOut(name+".sock", port); err != nil {
		return err
	}
	return n.ask(ctx, "/ports/"+name, nil)
}

// MakeVolume makes a folder that any user may write to, and returns its path on the node.
func (n *Node) MakeVolume(ctx context.Context, name string) (string, error) {
	return filepath.Join(volumes, name), n.ask(ctx, "/volumes/"+name, nil)
}

// relayOut passes the connections to a socket in the shared folder on to a port of loopback.
func (n *Node) relayOut(socket string, port int) error {
	path := n.short(sharedFolder + "/" + socket)
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	n.relays.serve(listener, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	return os.Chmod(path, 0o666)
}

// ask posts to the agent.
func (n *Node) ask(ctx context.Context, path string, body io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent"+path, body)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", n.short(Socket))
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return n.explain(ctx, err)
	}
	defer response.Body.Close()
	refusal, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(refusal)))
	}
	return err
}

// explain replaces the error of a connection that broke because the node was ending.
func (n *Node) explain(ctx context.Context, err error) error {
	ctx, cancel := context.WithTimeout(ctx, endingTime)
	defer cancel()
	select {
	case <-n.Done():
		return n.Err()
	case <-ctx.Done():
		return err
	}
}
