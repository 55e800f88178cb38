package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// Login is a credential that an App brings, as from a Secret in the cluster. At
// the scheme, host and port of its URL it takes the place of the operator's,
// even if it has nothing but a CA. It allows no host.
type Login struct {
	// URL has the scheme of the remote, so that of a registry starts with oci://.
	URL string
	// Password is also the passphrase of SSHKey.
	Username, Password string
	// BearerToken wins over Username and Password.
	BearerToken string
	// SSHKey is PEM text. KnownHosts is the text of a known_hosts file, by default the operator's.
	SSHKey, KnownHosts string
	// CA is PEM text, and adds to the certificate authorities that the operator trusts.
	CA string
}

type loginKey struct{}

// WithLogin has the repositories, charts and signatures that are asked for with ctx fetched with a login.
func WithLogin(ctx context.Context, login Login) context.Context {
	return context.WithValue(ctx, loginKey{}, login)
}

// LoginOf returns the login of ctx, or the zero one.
func LoginOf(ctx context.Context) Login {
	login, _ := ctx.Value(loginKey{}).(Login)
	return login
}

// Digest tells logins apart, and is empty for the zero one. It must not be
// shown, since it would let a reader test guesses at the password.
func (l Login) Digest() string {
	if l == (Login{}) {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", l)))
}

// Basic returns the user and the password for HTTP, which are empty if it has neither.
func (l Login) Basic() (user, password string) {
	if l.Username == "" && l.Password == "" {
		return "", ""
	}
	return cmp.Or(l.Username, defaultUser), l.Password
}

// With returns a policy for the same hosts that signs in with a login. An anonymous one stays so.
func (p *Policy) With(login Login) *Policy {
	if login == (Login{}) || p.anonymous {
		return p
	}
	endpoint, err := transport.NewEndpoint(login.URL)
	if err != nil {
		endpoint = &transport.Endpoint{} // it is for no host
	}
	with := *p
	with.login = &loginAccount{login: login, endpoint: endpoint}
	user, password := login.Basic()
	for _, value := range []string{login.Username, login.Password, login.BearerToken, login.SSHKey, login.KnownHosts} {
		with.login.values.Add(value)
	}
	if user != "" {
		with.login.values.Add(user + ":" + password)
	}
	return &with
}

// LoginAt returns the login, if there is one for the scheme, host and port of a URL.
func (p *Policy) LoginAt(address string) (_ Login, found bool) {
	e, err := transport.NewEndpoint(address)
	if err != nil || p.login == nil || !serves(p.login.endpoint, e) {
		return Login{}, false
	}
	return p.login.login, true
}

// loginAccount is a Login with what has been made from it.
type loginAccount struct {
	login    Login
	endpoint *transport.Endpoint
	values   redact.Values

	mu sync.Mutex
	// transports are the operator's, each with the login's CA added.
	transports map[http.RoundTripper]http.RoundTripper
}

// handles reports whether a request to e is the login's: it goes to its host, or
// is made for its registry. The operator's credentials have no part in such a one.
func (a *loginAccount) handles(e, subject *transport.Endpoint) bool {
	return a != nil && (serves(a.endpoint, e) || subject != nil && subject.Protocol == "oci" && serves(a.endpoint, subject))
}

// roundTrip signs in at the login's own host. The registry's client does so at its token service.
func (a *loginAccount) roundTrip(request *http.Request, e *transport.Endpoint, next http.RoundTripper) (*http.Response, error) {
	next, err := a.trusting(next)
	if err != nil {
		return nil, err
	}
	user, password := a.login.Basic()
	switch {
	case !serves(a.endpoint, e), strings.HasPrefix(request.Header.Get("Authorization"), "Bearer "):
	case a.login.BearerToken != "":
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(a.login.BearerToken))
	case user != "":
		request.SetBasicAuth(user, password)
	}
	return next.RoundTrip(request)
}

func (a *loginAccount) trusting(base http.RoundTripper) (http.RoundTripper, error) {
	if a.login.CA == "" {
		return base, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.transports[base] == nil {
		custom := base.(*http.Transport).Clone()
		if !addAuthorities(custom, []byte(a.login.CA)) {
			return nil, errors.New("the login's CA holds no certificate in PEM form; correct it in its Secret")
		}
		if a.transports == nil {
			a.transports = map[http.RoundTripper]http.RoundTripper{}
		}
		a.transports[base] = custom
	}
	return a.transports[base], nil
}
