package gittest

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// ServeSSH serves the repository with a real sshd until the test ends. It
// returns the URL, and a home folder whose .ssh has the key and known_hosts.
func (r *Repo) ServeSSH() (url, home string) {
	t := r.t
	t.Helper()
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = "/usr/sbin/sshd"
		_, err = os.Stat(sshd)
	}
	testenv.Need(t, "sshd", err)
	if os.Geteuid() == 0 {
		// As root, sshd insists on its privilege separation folder.
		testenv.Check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	me, err := user.Current()
	testenv.Check(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testenv.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	home = t.TempDir()
	hostKey, hostPublic := newKey(t)
	userKey, userPublic := newKey(t)
	WriteFiles(t, home, map[string]string{
		"host_key":         hostKey,
		"authorized_keys":  string(ssh.MarshalAuthorizedKey(userPublic)),
		".ssh/id_ed25519":  userKey,
		".ssh/known_hosts": knownhosts.Line([]string{listener.Addr().String()}, hostPublic) + "\n",
		"sshd_config": fmt.Sprintf("HostKey %[1]s/host_key\nAuthorizedKeysFile %[1]s/authorized_keys\n"+
			"StrictModes no\nUsePAM no\nPasswordAuthentication no\nSetEnv HOME=%[1]s\n", home),
	})
	testenv.Check(t, os.Chmod(filepath.Join(home, "host_key"), 0o600))
	go inetd(listener, sshd, "-i", "-f", filepath.Join(home, "sshd_config"))
	return fmt.Sprintf("ssh://%s@%s%s", me.Username, listener.Addr(), r.Bare), home
}

// inetd hands each connection to a new process, which ends with it.
func inetd(listener *net.TCPListener, program string, args ...string) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		if socket, err := conn.File(); err == nil {
			cmd := exec.Command(program, args...)
			cmd.Stdin = socket
			cmd.Stdout = socket
			_, _ = proc.Start(cmd) // the client sees the connection close
			_ = socket.Close()
		}
		_ = conn.Close()
	}
}

func newKey(t testing.TB) (string, ssh.PublicKey) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	testenv.Check(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	testenv.Check(t, err)
	sshPublic, err := ssh.NewPublicKey(public)
	testenv.Check(t, err)
	return string(pem.EncodeToMemory(block)), sshPublic
}
