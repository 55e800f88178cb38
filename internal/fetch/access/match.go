package access

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

type subjectKey struct{}

// For marks the requests of ctx as made for the repository at address. They get
// its credential even where their own path does not name it, as that of a
// registry's token service does not.
func For(ctx context.Context, address string) context.Context {
	subject, err := transport.NewEndpoint(address)
	if err != nil {
		return ctx // the request reports that
	}
	return context.WithValue(ctx, subjectKey{}, subject)
}

func subjectOf(ctx context.Context) *transport.Endpoint {
	subject, _ := ctx.Value(subjectKey{}).(*transport.Endpoint)
	return subject
}

// accountAt returns the account for a request to e, or nil if its scheme, host
// and port have none. subject, which may be nil, is what the request is for.
func (p *Policy) accountAt(e, subject *transport.Endpoint) *account {
	candidates := slices.DeleteFunc(slices.Clone(p.accounts), func(a *account) bool { return !serves(a.endpoint, e) })
	if len(candidates) == 0 {
		return nil
	}
	paths := []string{e.Path}
	switch {
	case subject == nil:
	case subject.Protocol == "oci" && serves(subject, e):
		paths = []string{subject.Path, e.Path}
	default:
		paths = []string{e.Path, subject.Path}
	}
	for _, wanted := range paths {
		if found := nearest(candidates, wanted); found != nil {
			return found
		}
	}
	return p.accountOfHost(candidates)
}

// accountOfHost picks for a path that no account names. It does not guess among those for other paths.
func (p *Policy) accountOfHost(candidates []*account) *account {
	for _, a := range candidates {
		if len(steps(a.endpoint.Path)) == 0 {
			return a
		}
	}
	first := candidates[0]
	if first == p.accounts[0] || !slices.ContainsFunc(candidates, first.differs) {
		return first
	}
	return first.anonymous
}

func (a *account) differs(other *account) bool {
	return a.auth != other.auth || a.endpoint.User != other.endpoint.User || a.endpoint.Password != other.endpoint.Password
}

// serves reports whether e has the scheme, host and port of at.
func serves(at, e *transport.Endpoint) bool {
	// A registry is reached over plain HTTP only on loopback.
	registry := at.Protocol == "oci" && (e.Protocol == "https" || e.Protocol == "http" && IsLoopback(e.Host))
	return (at.Protocol == e.Protocol || registry) && strings.EqualFold(e.Host, at.Host) && portOf(e) == portOf(at)
}

// nearest returns the account with the longest path that wanted lies under, or
// nil. Of two as long, one that is spelled as wanted is wins.
func nearest(candidates []*account, wanted string) (found *account) {
	best := 0
	target := steps(wanted)
	for _, a := range candidates {
		prefix := steps(a.endpoint.Path)
		if len(prefix) == 0 || len(prefix) > len(target) || !slices.EqualFunc(prefix, target[:len(prefix)], sameName) {
			continue
		}
		score := 2 * len(prefix)
		if slices.Equal(prefix, target[:len(prefix)]) {
			score++
		}
		if score > best {
			found = a
			best = score
		}
	}
	return found
}

// steps splits an endpoint's path, which may end in a query.
func steps(address string) []string {
	address, _, _ = strings.Cut(address, "?")
	return strings.FieldsFunc(path.Clean("/"+address), func(r rune) bool { return r == '/' })
}

// sameName compares as forges do, which take a repository in any case, and with or without .git.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, ".git"), strings.TrimSuffix(b, ".git"))
}
