package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/secret/secretfile"
)

// dialSSH signs in to a host that is in known_hosts.
func dialSSH[S io.Closer](ctx context.Context, endpoint transport.Endpoint, with access.Auth, open opener[S]) (session S, err error) {
	signers, err := keyFiles(with)
	if err != nil {
		return session, err
	}
	if with.SSHAgent || with.SSHKeyFile == "" {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
			defer conn.Close()
			held, _ := agent.NewClient(conn).Signers() // the key files may still do
			signers = append(held, signers...)
		}
	}
	if len(signers) == 0 {
		return session, errors.New("no SSH key was found; add one to the agent at SSH_AUTH_SOCK, or give one without a passphrase in ~/.ssh/id_ed25519 or as auth.sshKeyFile")
	}
	auth := &gitssh.PublicKeysCallback{User: endpoint.User, Callback: func() ([]ssh.Signer, error) { return signers, nil }}
	if auth.User == "" {
		current, err := user.Current()
		if err != nil {
			return session, errors.New("the URL names no user; write it as git@host:repo")
		}
		auth.User = current.Username
	}
	auth.HostKeyCallbackHelper, err = hostKeys(endpoint, with.KnownHostsFile)
	if err != nil {
		return session, err
	}
	endpoint.Proxy.URL = with.Proxy
	return open(gitssh.DefaultClient, &endpoint, auth)
}

// hostKeys checks a server against a known_hosts file, by default the user's own.
func hostKeys(endpoint transport.Endpoint, file string) (keys gitssh.HostKeyCallbackHelper, err error) {
	var files []string
	if file != "" {
		files = []string{file}
	}
	known, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return keys, fmt.Errorf("%s cannot be read: %w", cmp.Or(file, "~/.ssh/known_hosts"), err)
	}
	// Without the algorithms, the server may offer a key of a type that the file lacks.
	keys.HostKeyCallback = known.HostKeyCallback()
	keys.HostKeyAlgorithms = known.HostKeyAlgorithms(hostAndPort(endpoint))
	return keys, nil
}

// hostAndPort is where go-git will connect, which follows ~/.ssh/config.
func hostAndPort(e transport.Endpoint) string {
	host := strings.Trim(e.Host, "[]")
	port := strconv.Itoa(cmp.Or(e.Port, gitssh.DefaultPort))
	if alias := gitssh.DefaultSSHConfig.Get(e.Host, "Hostname"); alias != "" {
		host = alias
		port = cmp.Or(gitssh.DefaultSSHConfig.Get(e.Host, "Port"), port)
	}
	return net.JoinHostPort(host, port)
}

// keyFiles returns the key that was named, or else the user's that have no passphrase.
func keyFiles(with access.Auth) (signers []ssh.Signer, err error) {
	if with.SSHKeyFile != "" {
		signer, err := keyFile(with.SSHKeyFile)
		return []ssh.Signer{signer}, err
	}
	home, _ := os.UserHomeDir() // without one there are no key files
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if signer, err := keyFile(filepath.Join(home, ".ssh", name)); err == nil && !with.SSHAgent {
			signers = append(signers, signer)
		}
	}
	return signers, nil
}

func keyFile(name string) (ssh.Signer, error) {
	key, err := secretfile.Read(name)
	if err != nil {
		return nil, fmt.Errorf("the SSH key: %w", err)
	}
	signer, err := ssh.ParsePrivateKey([]byte(key))
	if err != nil {
		return nil, fmt.Errorf("%s is not a private SSH key without a passphrase: %w", name, err)
	}
	return signer, nil
}
