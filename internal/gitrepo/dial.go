package gitrepo

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

type opener[S io.Closer] func(transport.Transport, *transport.Endpoint, transport.AuthMethod) (S, error)

// dial opens a session, which lasts until hangUp is called or ctx ends.
func dial[S io.Closer](ctx context.Context, r *Repo, open opener[S]) (session S, hangUp func(), err error) {
	if r.endpoint.Protocol != "ssh" {
		// Credentials in the URL are all that HTTP needs, and it has no
		// connection of its own to close.
		session, err = open(githttp.NewClient(r.Client), r.endpoint, nil)
		return session, func() {}, err
	}

	// go-git's SSH client ignores the context, so it is left behind instead.
	ctx, cancel := context.WithCancel(ctx)
	type result struct {
		session S
		err     error
	}
	opened := make(chan result, 1)
	go func() {
		session, err := dialSSH(ctx, r.endpoint, open)
		opened <- result{session, err}
		if err == nil {
			<-ctx.Done()
			_ = session.Close()
		}
	}()
	select {
	case r := <-opened:
		session, err = r.session, r.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		cancel()
	}
	return session, cancel, err
}

// dialSSH signs in as ssh does by default: with the agent's keys, then the
// key files that have no passphrase. The host must be in known_hosts.
func dialSSH[S io.Closer](ctx context.Context, endpoint *transport.Endpoint, open opener[S]) (session S, err error) {
	var signers []ssh.Signer
	if conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		defer conn.Close()
		signers, _ = agent.NewClient(conn).Signers() // the key files may still do
	}
	home, _ := os.UserHomeDir() // without one there are no key files
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := os.ReadFile(filepath.Join(home, ".ssh", name)); err == nil {
			if signer, err := ssh.ParsePrivateKey(key); err == nil {
				signers = append(signers, signer)
			}
		}
	}
	if len(signers) == 0 {
		return session, errors.New("no SSH key was found; add one to ssh-agent, or put one without a passphrase in ~/.ssh/id_ed25519")
	}

	auth := &gitssh.PublicKeysCallback{User: endpoint.User, Callback: func() ([]ssh.Signer, error) { return signers, nil }}
	if auth.User == "" {
		current, err := user.Current()
		if err != nil {
			return session, err
		}
		auth.User = current.Username
	}
	return open(gitssh.DefaultClient, endpoint, auth)
}
