package gitrepo

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// failure is an error whose text names the repository and holds no credential.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

func (r *Repo) explain(err error) error {
	if err == nil {
		return nil
	}
	text := strings.TrimRight(err.Error(), ": \n")
	if r.endpoint.Protocol != "ssh" {
		text = redact.URLs(text)
		if secret := r.endpoint.Password; secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	advice := remedy(err)
	if _, found := r.policy.LoginAt(r.location); found {
		advice = cmp.Or(loginRemedy(err), advice)
	}
	return failure{r.location + ": " + r.policy.Clean(text) + advice, err}
}

// loginRemedy stands in for those that name the operator's credential, which a login has replaced.
func loginRemedy(err error) string {
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired), strings.Contains(err.Error(), "ssh: unable to authenticate"):
		return "; the server does not accept the login; correct it in its Secret"
	case unknownCA:
		return "; add the server's certificate authority to the login's Secret"
	}
	return ""
}

func remedy(err error) string {
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch text := err.Error(); {
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return "; the token or password is missing, wrong or expired; give one in the URL, as https://USER:TOKEN@HOST/REPO, or as git.auth.tokenFile in a --config"
	case errors.Is(err, transport.ErrAuthorizationFailed):
		return "; the token lacks the right to this; grant it, or use another"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return "; check the URL, and that the token may read it"
	case errors.Is(err, git.ErrRepositoryNotExists):
		return "; give the top folder of a git repository, or to read a folder as it lies, give its path and no ref"
	case errors.Is(err, context.DeadlineExceeded):
		return "; the server did not answer in time"
	case strings.Contains(text, "connection refused"), strings.Contains(text, "no such host"):
		return "; check the URL's host and port"
	case strings.Contains(text, "server gave HTTP response to HTTPS client"):
		return "; if the server has no TLS, start the URL with http://"
	case unknownCA:
		return "; give the server's certificate authority as auth.caFile"
	case strings.Contains(text, "knownhosts: key mismatch"):
		return "; the server's host key is not the one in known_hosts, so either it was changed or this is another server"
	case strings.Contains(text, "knownhosts: key is unknown"):
		return "; add the server's host key to known_hosts, as ssh-keyscan prints it"
	case strings.Contains(text, "ssh: unable to authenticate"):
		return "; the server does not accept the SSH key; add its public half there, or name another as git.auth.sshKeyFile"
	}
	return ""
}
