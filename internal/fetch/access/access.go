// Package access decides which hosts the content of a source may send trimtab
// to, and keeps the source's credentials to the host that they belong to.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Policy is one source's.
type Policy struct {
	// accounts[0] is the source's own.
	accounts []*account
	allowed  []string
	// named are the places of the accounts and of the mirrors, whose hosts need no entry in allowed.
	named []*transport.Endpoint
	// login, if set, comes before the accounts.
	login *loginAccount
	// anonymous rules out SSH, where the user's own keys would be tried.
	anonymous bool
}

// New returns the policy of the source at own.URL, which may be a directory. It
// may reach the hosts of others too. Each of allowed is a host or host:port, in
// which * matches anything.
func New(own Credential, others []Credential, allowed []string) *Policy {
	p := &Policy{allowed: allowed}
	for _, credential := range append([]Credential{own}, others...) {
		endpoint, err := transport.NewEndpoint(credential.URL)
		if err != nil {
			endpoint = &transport.Endpoint{} // opening it reports that
		}
		p.accounts = append(p.accounts, newAccount(endpoint, credential.Auth))
		p.named = append(p.named, endpoint)
	}
	return p
}

// Allow adds the host of a URL, as a credential for it would. It must be called before the policy is used.
func (p *Policy) Allow(address string) {
	if endpoint, err := transport.NewEndpoint(address); err == nil { // else Check refuses it
		p.named = append(p.named, endpoint)
	}
}

// CheckPattern says why pattern is not fit to be allowed.
func CheckPattern(pattern string) error {
	if pattern == "" || strings.ContainsAny(pattern, `/@ ?\`) {
		return fmt.Errorf("%q is not a host; give one such as charts.example.com, git.example.com:2222 or *.example.com", pattern)
	}
	return nil
}

var usualPorts = map[string]int{"http": 80, "https": 443, "oci": 443, "ssh": 22}

func portOf(e *transport.Endpoint) int { return cmp.Or(e.Port, usualPorts[e.Protocol]) }

// Check says why a URL may not be reached.
func (p *Policy) Check(address string) error {
	e, err := transport.NewEndpoint(address)
	switch {
	case err != nil:
		return errors.New("the URL cannot be parsed") // the parser would quote its password
	case e.Protocol == "file":
		return errors.New("it is on this machine, outside the source; copy it in, or serve it over https or ssh")
	case p.anonymous && e.Protocol == "ssh":
		return errors.New("a pull request gets no credentials for a repository that its base branch does not use; use https, or merge the reference first")
	case slices.ContainsFunc(p.named, func(named *transport.Endpoint) bool {
		return strings.EqualFold(e.Host, named.Host) && (portOf(e) == portOf(named) || portOf(e) == usualPorts[e.Protocol])
	}):
		return nil
	}
	host := strings.ToLower(e.Host)
	withPort := fmt.Sprintf("%s:%d", host, portOf(e))
	for _, pattern := range p.allowed {
		pattern = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(strings.ToLower(pattern))
		for _, name := range []string{host, withPort} {
			if matches, _ := path.Match(pattern, name); matches {
				return nil
			}
		}
	}
	if portOf(e) != usualPorts[e.Protocol] {
		host = withPort
	}
	return fmt.Errorf("this source may not reach the host %s; the operator can allow it with --allow-host or allowedHosts", host)
}

// Client returns an HTTP client that holds every request to the policy,
// redirects and token services included.
func (p *Policy) Client() *http.Client { return &http.Client{Transport: guard{p}} }

type guard struct{ policy *Policy }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.policy.Check(request.URL.String()); err != nil {
		return nil, err
	}
	e, _ := transport.NewEndpoint(request.URL.String()) // Check has parsed it
	home := g.policy.accountAt(e, subjectOf(request.Context()))
	next, err := cmp.Or(home, g.policy.accounts[0]).transport()
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Del("Referer") // a redirect puts the last URL there, whose query may be a token
	if g.policy.login.handles(e, subjectOf(request.Context())) {
		return g.policy.login.roundTrip(request, e, next)
	}
	if home != nil && request.Header.Get("Authorization") == "" {
		user, password, err := home.basic(request.Context(), next)
		if err != nil {
			return nil, err
		}
		if user != "" {
			request.SetBasicAuth(user, password)
		}
	}
	return next.RoundTrip(request)
}

// IsLoopback reports whether a host, with or without brackets, is this machine.
func IsLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

// AuthAt returns how to sign in to an SSH host. It is zero for one with no credential.
func (p *Policy) AuthAt(e *transport.Endpoint) Auth {
	return cmp.Or(p.accountAt(e, nil), &account{}).auth
}

// Clean masks the passwords and tokens that have been sent, which a server may echo.
func (p *Policy) Clean(text string) string {
	for _, a := range p.accounts {
		a.mu.Lock()
		text = a.sent.Clean(text)
		a.mu.Unlock()
	}
	if p.login != nil {
		text = p.login.values.Clean(text)
	}
	return text
}

// Mask is Clean for an error, which may be nil.
func (p *Policy) Mask(err error) error {
	if err == nil {
		return nil
	}
	return masked{p.Clean(err.Error()), err}
}

type masked struct {
	text  string
	cause error
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.cause }

// Anonymous returns a policy for the same hosts that signs in nowhere.
func (p *Policy) Anonymous() *Policy {
	anonymous := &Policy{allowed: p.allowed, named: p.named, anonymous: true}
	for _, a := range p.accounts {
		anonymous.accounts = append(anonymous.accounts, a.anonymous)
	}
	return anonymous
}

// Token returns the source's own token, which for a GitHub App is a new one whenever that is due.
func (p *Policy) Token(ctx context.Context) (string, error) {
	next, err := p.accounts[0].transport()
	if err != nil {
		return "", err
	}
	_, token, err := p.accounts[0].basic(ctx, next)
	return token, err
}

// Transport has the source's own certificate authorities and proxy, and adds no credential.
func (p *Policy) Transport() http.RoundTripper { return plain{p.accounts[0]} }

type plain struct{ account *account }

func (p plain) RoundTrip(request *http.Request) (*http.Response, error) {
	next, err := p.account.transport()
	if err != nil {
		return nil, err
	}
	return next.RoundTrip(request)
}
