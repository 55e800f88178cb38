// Package access decides which hosts the content of a source may send trimtab
// to, and keeps the source's credentials to the host that they belong to.
package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Policy is one source's.
type Policy struct {
	own     *transport.Endpoint
	allowed []string
}

// New returns the policy of the source at location, which may be a directory.
// Each of allowed is a host or host:port, in which * matches anything.
func New(location string, allowed []string) *Policy {
	own, err := transport.NewEndpoint(location)
	if err != nil {
		own = &transport.Endpoint{} // opening the source reports it
	}
	return &Policy{own: own, allowed: allowed}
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
	case strings.EqualFold(e.Host, p.own.Host) && (portOf(e) == portOf(p.own) || portOf(e) == usualPorts[e.Protocol]):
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
	return fmt.Errorf("this source may not reach the host %s; the operator can allow it with --allow-host", host)
}

// Client returns an HTTP client that holds every request to the policy,
// redirects and token services included.
func (p *Policy) Client() *http.Client { return &http.Client{Transport: guard{p}} }

type guard struct{ *Policy }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.Check(request.URL.String()); err != nil {
		return nil, err
	}
	e, _ := transport.NewEndpoint(request.URL.String()) // Check has parsed it
	home := e.Protocol == g.own.Protocol && strings.EqualFold(e.Host, g.own.Host) && portOf(e) == portOf(g.own)
	if home && g.own.User != "" && request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.SetBasicAuth(g.own.User, g.own.Password)
	}
	return http.DefaultTransport.RoundTrip(request)
}
