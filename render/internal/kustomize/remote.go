package kustomize

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
)

var remote = regexp.MustCompile(`(?i)^(git::|[a-z]+://|github\.com[/:]|[a-z][a-z0-9-]*@.*[/:])`)

// IsRemote reports whether kustomize would fetch a reference, or clone it.
func IsRemote(reference string) bool { return remote.MatchString(reference) }

// Base is a folder in a git repository.
type Base struct {
	URL, Path, Ref string
	// Marked is false where nothing in the reference says that it is git, so
	// that it may as well be a file.
	Marked bool
}

var (
	hostPart = regexp.MustCompile(`(?i)^(?:[a-z]+://[^/]*/|[^/:]+[:/])`)
	// repositoryEnds are the ways to say where the repository's URL ends, in
	// the order in which kustomize tries them. The last is only a habit.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]+)(.*)$`),
		regexp.MustCompile(`^(.+?)//(.*)$`),
		regexp.MustCompile(`^(.+?\.git)(/.*)?$`),
		regexp.MustCompile(`^([^/]+/[^/]+)(.*)$`),
	}
)

// ParseBase reads a reference such as https://host/org/repo//folder?ref=v1.
// kustomize's own parser is internal. No error quotes the reference.
func ParseBase(reference string) (Base, error) {
	address, query, _ := strings.Cut(strings.TrimPrefix(reference, "git::"), "?")
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return Base{}, errors.New("what follows its ? cannot be parsed; end it with ?ref=NAME")
	}
	host := hostPart.FindString(address)
	rest := address[len(host):]
	switch {
	case strings.EqualFold(strings.TrimRight(host, ":/"), "github.com"):
		host = "https://github.com/"
	case strings.HasSuffix(host, "/") && !strings.Contains(host, "://"):
		host = strings.TrimSuffix(host, "/") + ":"
	}
	for i, end := range repositoryEnds {
		parts := end.FindStringSubmatch(rest)
		if parts == nil {
			continue
		}
		base := Base{URL: host + parts[1], Path: path.Clean(strings.TrimLeft(parts[2], "/")), Ref: cmp.Or(parameters.Get("ref"), parameters.Get("version"))}
		base.Marked = i < len(repositoryEnds)-1 || base.Ref != "" || !strings.HasPrefix(address, "http")
		if !fs.ValidPath(base.Path) {
			return Base{}, errors.New("its path leads outside the repository")
		}
		return base, nil
	}
	return Base{}, errors.New("it names no repository; write it as https://host/repo//folder?ref=NAME")
}
