package v1alpha1

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

func (s Source) validate(check checker, clusters []string) {
	check.that(s.Name != "" || s.Given, "name", "is required")
	if s.Name != "" {
		check.no(naming.Check(s.Name), "name")
		check.that(s.Name != "adhoc" && !strings.HasSuffix(s.Name, ".previews") && !strings.HasSuffix(s.Name, ".pools"),
			"name", "adhoc, and names that end in .previews or .pools, are kept for the Apps that no source declares")
	}
	check.that((s.Git == nil) != (s.Directory == nil), "", "needs either git or directory")
	if g := s.Git; g != nil {
		g.Auth.validate(check.at("git"), g.URL, "ssh", "file")
		check.that(g.Interval.Duration >= 0, "git.interval", "is negative")
		check.that(g.SigningKeyFiles == nil || len(g.SigningKeyFiles) > 0, "git.signingKeyFiles", "is empty, which would let any commit in; name a file, or remove the field")
	}
	if d := s.Directory; d != nil {
		check.that(d.Path != "", "directory.path", "is required")
		check.that(d.Interval.Duration >= 0, "directory.interval", "is negative")
	}
	check.that(s.Given || fs.ValidPath(path.Clean(s.Path)), "path", "is outside the source")
	check.that(s.ServiceAccount == "" || isObjectName(s.ServiceAccount), "serviceAccount", "must be NAMESPACE/NAME")
	check.namespace(s.Namespace, "namespace")
	check.that(s.Clusters == nil || len(s.Clusters) > 0, "clusters", "is empty; leave it out to allow all")
	for _, name := range s.Clusters {
		check.that(slices.Contains(clusters, name), "clusters", "no cluster is called %q", name)
	}
	for _, host := range s.AllowedHosts {
		check.no(access.CheckPattern(host), "allowedHosts")
	}
	for i, credential := range s.Credentials {
		credential.Auth.validate(check.at("credentials[%d]", i), credential.URL, "ssh", "oci")
	}
	if s.Forge != nil {
		s.Forge.validate(check.at("forge"), s.Git)
	}
	if s.Previews != nil {
		s.Previews.validate(check.at("previews"), s, clusters)
	}
	branch := *s.Status.Branch
	check.that(branch == "" || plumbing.NewBranchReferenceName(branch).Validate() == nil, "status.branch", "%q is not a valid branch name", branch)
	check.that(branch == "" || s.Git == nil || s.Status.URL != "" || s.Git.Ref != branch, "status.branch", "is the branch that is deployed")
	if s.Status.URL != "" || s.Status.Auth != (Auth{}) {
		s.Status.Auth.validate(check.at("status"), cmp.Or(s.Status.URL, cmp.Or(s.Git, &Git{}).URL), "ssh", "file")
	}
}

// validate checks a URL, which may be of HTTP or the given schemes, with its Auth.
func (a Auth) validate(check checker, address string, schemes ...string) {
	endpoint, err := transport.NewEndpoint(address)
	schemes = append([]string{"https", "http"}, schemes...)
	if err != nil || !slices.Contains(schemes, endpoint.Protocol) || !strings.Contains(address, ":") {
		check.that(false, "url", "must be a URL of %s, or a path that starts with / or .", strings.Join(schemes, ", "))
		return
	}
	check = check.at("auth")
	app := a.GitHubApp
	ssh := endpoint.Protocol == "ssh"
	hasApp := app != Auth{}.GitHubApp
	ways := len(slices.DeleteFunc([]bool{a.TokenFile != "", a.PasswordFile != "", hasApp}, func(given bool) bool { return !given }))
	check.that(ways <= 1, "", "takes only one of tokenFile, passwordFile and githubApp")
	check.that(!ssh || ways == 0 && a.CAFile == "" && a.Username == "", "", "has fields of HTTP, but the URL is of SSH")
	check.that(ssh || a.SSHKeyFile == "" && !a.SSHAgent && a.KnownHostsFile == "", "", "has fields of SSH, but the URL is not")
	check.that(a.PasswordFile == "" || a.Username != "", "username", "is required with passwordFile")
	check.that(!hasApp || app.AppID > 0 && app.InstallationID > 0 && app.PrivateKeyFile != "", "githubApp", "needs appID, installationID and privateKeyFile")
	check.that(!hasApp || app.APIURL != "" || endpoint.Host == "github.com", "githubApp.apiURL", "is required for a host other than github.com")
	if a.Proxy != "" {
		proxy, err := url.Parse(a.Proxy)
		check.that(err == nil && (proxy.Scheme == "socks5" || !ssh && (proxy.Scheme == "http" || proxy.Scheme == "https")), "proxy", "must be a socks5 URL or, except for SSH, an http or https one")
	}
}
