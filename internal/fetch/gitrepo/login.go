package gitrepo

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
)

// dialSSHAs is dialSSH with a login. Of the operator's, it uses only the proxy and the known hosts.
func dialSSHAs[S io.Closer](endpoint transport.Endpoint, login access.Login, operator access.Auth, open opener[S]) (session S, err error) {
	signer, err := loginKey(login)
	if err != nil {
		return session, err
	}
	auth := &gitssh.PublicKeys{User: cmp.Or(endpoint.User, login.Username, gitssh.DefaultUsername), Signer: signer}
	if login.KnownHosts == "" {
		auth.HostKeyCallbackHelper, err = hostKeys(endpoint, operator.KnownHostsFile)
	} else {
		auth.HostKeyCallbackHelper, err = hostKeysIn(endpoint, login.KnownHosts)
	}
	if err != nil {
		return session, err
	}
	endpoint.Proxy.URL = operator.Proxy
	return open(gitssh.DefaultClient, &endpoint, auth)
}

func loginKey(login access.Login) (ssh.Signer, error) {
	if login.SSHKey == "" {
		return nil, errors.New("the login has no SSH key; add one to its Secret, or use an https URL")
	}
	signer, err := ssh.ParsePrivateKey([]byte(login.SSHKey))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(login.SSHKey), []byte(login.Password))
		if err != nil {
			return nil, errors.New("the login's SSH key has a passphrase; give that as the password in its Secret")
		}
	}
	if err != nil {
		return nil, errors.New("the login's SSH key is not a private key in PEM form; correct it in its Secret")
	}
	return signer, nil
}

// hostKeysIn goes through a file, which is all that the library reads.
func hostKeysIn(endpoint transport.Endpoint, knownHosts string) (keys gitssh.HostKeyCallbackHelper, err error) {
	file, err := os.CreateTemp("", "trimtab-known-hosts-")
	if err != nil {
		return keys, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(knownHosts)
	if err := errors.Join(err, file.Close()); err != nil {
		return keys, err
	}
	keys, err = hostKeys(endpoint, file.Name())
	if err != nil {
		return keys, errors.New("the login's known hosts cannot be parsed; give them in its Secret as ssh-keyscan prints them")
	}
	return keys, nil
}
