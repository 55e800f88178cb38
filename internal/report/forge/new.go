package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Options say which repository to talk to, and as whom.
type Options struct {
	// Type is github, gitlab, gitea or forgejo.
	Type string
	// URL is the forge's web address, with its sub-path if it has one. Empty
	// means github.com or gitlab.com.
	URL string
	// Repository is org/name. On GitLab, subgroups may lie between the two.
	Repository string
	// Token is called for every request, so that a rotated one is picked up.
	Token func(context.Context) (string, error)
	// Transport makes the requests. Nil means http.DefaultTransport.
	Transport http.RoundTripper
}

// New checks o and returns its Forge. It makes no request. A Forge remembers
// rate limits and replies, so keep it for as long as o holds.
func New(o Options) (Forge, error) {
	var (
		connect func(web *url.URL, o Options) (Forge, error)
		hosted  string
	)
	switch o.Type {
	case "github":
		connect = newGitHub
		hosted = "https://github.com"
	case "gitlab":
		connect = newGitLab
		hosted = "https://gitlab.com"
	case "gitea", "forgejo":
		connect = newGitea
	default:
		return nil, fmt.Errorf("the forge's type is %q; use github, gitlab, gitea or forgejo", o.Type)
	}
	web, err := webAddress(cmp.Or(o.URL, hosted))
	if err != nil {
		return nil, err
	}
	parts := strings.Split(o.Repository, "/")
	if len(parts) < 2 || len(parts) > 2 && o.Type != "gitlab" || slices.ContainsFunc(parts, badSegment) {
		return nil, fmt.Errorf("the forge's repository is %q; write it as org/name", o.Repository)
	}
	if o.Token == nil {
		return nil, errors.New("the forge needs a token")
	}
	return connect(web, o)
}

var segment = regexp.MustCompile(`^[\w.+-]+$`)

func badSegment(s string) bool {
	return !segment.MatchString(s) || s == "." || s == ".."
}

// webAddress never quotes address in an error, as it may hold a password.
func webAddress(address string) (*url.URL, error) {
	web, err := url.Parse(address)
	switch {
	case err != nil || web.Hostname() == "" || web.Scheme != "https" && web.Scheme != "http":
		return nil, errors.New("the forge's URL must be its web address, such as https://git.example")
	case web.User != nil || web.RawQuery != "" || web.Fragment != "":
		return nil, errors.New("the forge's URL must have no user, password, query or fragment")
	}
	web.Host = strings.ToLower(web.Host)
	web.Path = cmp.Or(web.Path, "/")
	return web, nil
}
