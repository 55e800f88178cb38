package recipe

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
)

// Identity is how declarations name the source itself.
type Identity struct {
	// URLs are those under which it is known.
	URLs []string
	// Refs are those at which it is read. There are none for a directory, which stands for any branch.
	Refs []string
	// Nameless is true if it lies on this machine, and is not known to be a copy of a repository elsewhere.
	Nameless bool
}

var (
	scpLike = regexp.MustCompile(`^([^/@]+@)?([^/:]+):([^/].*|/[^/].*)$`)
	commit  = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// place is a repository, whatever the protocol and the user.
type place struct{ scheme, host, port, path string }

func placeOf(address string) place {
	if !strings.Contains(address, "://") {
		address = scpLike.ReplaceAllString(address, "ssh://$2/$3")
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return place{path: address}
	}
	path := strings.TrimSuffix(strings.Trim(strings.ToLower(parsed.Path), "/"), ".git")
	return place{scheme: parsed.Scheme, host: strings.ToLower(parsed.Hostname()), port: parsed.Port(), path: path}
}

// SameRepository reports whether two URLs lead to one repository.
func SameRepository(one, other string) bool {
	a, b := placeOf(one), placeOf(other)
	sameKind := (a.scheme == "oci") == (b.scheme == "oci")
	return sameKind && a.host == b.host && a.path == b.path && (a.port == b.port || a.scheme != b.scheme)
}

// Has reports whether a URL is the source's.
func (i Identity) Has(address string) bool {
	return slices.ContainsFunc(i.URLs, func(own string) bool { return SameRepository(own, address) })
}

// Reads reports whether a ref of the source's repository is the one that is at hand.
func (i Identity) Reads(ref string) bool {
	ref = strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
	if ref == "" || ref == "HEAD" || slices.Contains(i.Refs, ref) {
		return true
	}
	isPinned := commit.MatchString(ref) || versions.IsExact(ref) || versions.IsRange(ref)
	return i.Refs == nil && !isPinned
}

// Source returns a repository at a ref, which is the zero Source if that is the source itself.
func (i Identity) Source(address, ref string) Source {
	if i.Has(address) && i.Reads(ref) {
		return Source{}
	}
	if ref == "HEAD" {
		ref = ""
	}
	return Source{URL: address, Ref: ref}
}
