// Package mirror rewrites the URL of a remote to that of its mirror.
package mirror

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Rule has whatever lies at or under From fetched from To. A From with no scheme is a registry's.
type Rule struct {
	From, To string
}

// Rules are in no order: the one with the longest From wins.
type Rules []Rule

// Apply returns the URL to fetch, and whether a rule has matched. The user and
// the password of address are not carried over.
func (rules Rules) Apply(address string) (string, bool) {
	a := parse(address)
	rule, rest, found := rules.match(a)
	if !found {
		return address, false
	}
	if len(rest) == 0 {
		return join(rule.To, nil) + a.suffix, true
	}
	return join(rule.To, rest) + a.slash + a.suffix, true
}

// Chart is Apply for a chart, whose name a rule may include. The repository's
// query may be a token, and is not carried over.
func (rules Rules) Chart(repository, name string) (mirroredRepository, mirroredName string, found bool) {
	a := parse(repository)
	nameSteps := strings.Split(name, "/")
	a.steps = append(a.steps, nameSteps...)
	rule, rest, found := rules.match(a)
	switch {
	case !found:
		return repository, name, false
	case len(rest) >= len(nameSteps):
		return join(rule.To, rest[:len(rest)-len(nameSteps)]), name, true
	}
	whole := join(rule.To, rest)
	if len(parse(whole).steps) == 0 { // a host alone can only be the repository
		return whole, name, true
	}
	return strings.TrimSuffix(whole, "/"+path.Base(whole)), path.Base(whole), true
}

// match returns the rule for an address, and the steps of its path that lie under From.
func (rules Rules) match(a address) (best Rule, rest []string, found bool) {
	for _, rule := range rules {
		from := parse(withScheme(rule.From))
		if from.covers(a) && (!found || len(a.steps)-len(from.steps) < len(rest)) {
			best = rule
			rest = a.steps[len(from.steps):]
			found = true
		}
	}
	return best, rest, found
}

func join(base string, steps []string) string {
	base = strings.TrimRight(base, "/")
	if len(steps) > 0 && !strings.HasSuffix(base, ":") {
		base += "/"
	}
	return base + strings.Join(steps, "/")
}

// address is a URL in the parts by which it is compared. Its path stays escaped as it was written.
type address struct {
	// scheme is empty for what cannot be parsed.
	scheme, host string
	port         int
	steps        []string
	// slash is the one at the end of the path, if any.
	slash string
	// suffix is a query, or in a registry :TAG and @DIGEST.
	suffix string
}

var (
	scpLike    = regexp.MustCompile(`^[^/@:]+@[^/:]+:`)
	beforePath = regexp.MustCompile(`^[^/]+://[^/?#]*|^[^/:]+:(\d+[:/])?`)
	pin        = regexp.MustCompile(`[:@][^/]*$`)
	usualPorts = map[string]int{"http": 80, "https": 443, "oci": 443, "ssh": 22}
)

func withScheme(from string) string {
	if strings.Contains(from, "://") || scpLike.MatchString(from) {
		return from
	}
	return "oci://" + from
}

func parse(url string) address {
	if scpLike.MatchString(url) && strings.HasSuffix(url, ":") {
		url += "/" // go-git takes user@host: for a file's name
	}
	e, err := transport.NewEndpoint(url)
	if err != nil {
		return address{}
	}
	a := address{scheme: e.Protocol, host: strings.ToLower(e.Host), port: cmp.Or(e.Port, usualPorts[e.Protocol])}
	rest := url[len(beforePath.FindString(url)):]
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		a.suffix = rest[i:]
	} else if a.scheme == "oci" {
		a.suffix = pin.FindString(rest)
	}
	rest = strings.TrimSuffix(rest, a.suffix)
	if strings.HasSuffix(rest, "/") {
		a.slash = "/"
	}
	a.steps = strings.FieldsFunc(path.Clean("/"+rest), func(r rune) bool { return r == '/' })
	return a
}

func (a address) isRemote() bool { return usualPorts[a.scheme] != 0 && a.host != "" }

func (a address) covers(other address) bool {
	sameServer := a.isRemote() && a.scheme == other.scheme && a.host == other.host && a.port == other.port
	return sameServer && len(a.steps) <= len(other.steps) && slices.EqualFunc(a.steps, other.steps[:len(a.steps)], sameName)
}

// sameName compares as forges do, which take a repository in any case, and with or without .git.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, ".git"), strings.TrimSuffix(b, ".git"))
}

// SameFrom reports whether two rules are for the same URLs.
func (r Rule) SameFrom(other Rule) bool {
	a := parse(withScheme(r.From))
	b := parse(withScheme(other.From))
	return a.covers(b) && b.covers(a)
}

var errSuffix = errors.New("must not have a query, a tag or a digest; end it with the path")

// CheckFrom says why a From is not valid, without quoting it.
func CheckFrom(from string) error {
	a := parse(withScheme(from))
	switch {
	case !a.isRemote() || isPath(from) || strings.Contains(from, "*"):
		return errors.New("must be a URL of https, http, ssh or oci, or a registry such as quay.io, and has no wildcards")
	case a.suffix != "":
		return errSuffix
	}
	return nil
}

// CheckTo says why a To is not valid, without quoting it.
func CheckTo(to string) error {
	a := parse(to)
	switch {
	case isPath(to) || strings.HasPrefix(to, "file://"):
		return nil
	case !a.isRemote() || withScheme(to) != to:
		return errors.New("must be a URL of https, http, ssh, oci or file, or a path that starts with / or a dot")
	case a.suffix != "":
		return errSuffix
	}
	return nil
}

func isPath(text string) bool { return strings.HasPrefix(text, "/") || strings.HasPrefix(text, ".") }
