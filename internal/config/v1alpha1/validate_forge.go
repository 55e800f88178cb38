package v1alpha1

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

func (f *Forge) validate(git *Git, path *field.Path) (errs field.ErrorList) {
	if f == nil {
		return nil
	}
	if git == nil {
		return field.ErrorList{invalid.At(path, "needs a git source")}
	}
	if !slices.Contains([]string{"github", "gitlab", "gitea", "forgejo"}, f.Type) {
		errs = append(errs, invalid.At(path.Child("type"), "must be github, gitlab, gitea or forgejo"))
	}
	address, err := url.Parse(f.URL)
	validURL := err == nil && address.Host != "" && address.User == nil && isHTTP(address)
	if !validURL {
		errs = append(errs, invalid.At(path.Child("url"), "must be an https or http URL without credentials"))
	}
	if !f.validRepository() {
		errs = append(errs, invalid.At(path.Child("repository"), "must be OWNER/NAME"))
	}
	errs = append(errs, validateNotNegative(f.Interval.Duration, path.Child("interval"))...)
	if validURL && f.TokenFile == "" && !git.hasTokenFor(address.Hostname()) {
		errs = append(errs, invalid.At(path.Child("tokenFile"), "is required, unless git.auth has a tokenFile or githubApp for the same host"))
	}
	return errs
}

// validRepository allows for GitLab's nested groups.
func (f *Forge) validRepository() bool {
	parts := strings.Split(f.Repository, "/")
	return !slices.Contains(parts, "") && (len(parts) == 2 || len(parts) > 2 && f.Type == "gitlab")
}

// hasTokenFor is false for any host but the repository's, since a credential goes only to the host that it belongs to.
func (g *Git) hasTokenFor(host string) bool {
	endpoint, err := transport.NewEndpoint(g.URL)
	if err != nil || !strings.EqualFold(endpoint.Host, host) {
		return false
	}
	return g.Auth.TokenFile != "" || g.Auth.GitHubApp.PrivateKeyFile != ""
}
