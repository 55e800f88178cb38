package v1alpha1

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	slashpath "path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/mirror"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

// The schemes that a URL may have.
var (
	gitSchemes        = []string{"https", "http", "ssh", "file"}
	credentialSchemes = []string{"https", "http", "ssh", "oci"}
)

func validateSources(sources []Source, clusters []Cluster, path *field.Path) (errs field.ErrorList) {
	taken := map[string]bool{}
	for i, source := range sources {
		errs = append(errs, source.validate(clusters, path.Index(i))...)
		if source.Name != "" && taken[source.Name] {
			errs = append(errs, invalid.At(path.Index(i).Child("name"), "another source is called %s", source.Name))
		}
		taken[source.Name] = true
	}
	return errs
}

func (s Source) validate(clusters []Cluster, path *field.Path) field.ErrorList {
	return slices.Concat(
		s.validateName(path.Child("name")),
		s.validateLocation(path),
		validateServiceAccount(s.ServiceAccount, path.Child("serviceAccount")),
		validateNamespace(s.Namespace, path.Child("namespace")),
		s.validateDestinations(clusters, path.Child("clusters")),
		s.validateHosts(path),
		validateMirrors(s.Mirrors, path.Child("mirrors")),
		s.validateDialect(path.Child("dialect")),
		s.Forge.validate(s.Git, path.Child("forge")),
		s.Previews.validate(s, clusters, path.Child("previews")),
		s.Status.validate(s.Git, path.Child("status")),
	)
}

func (s Source) validateName(path *field.Path) field.ErrorList {
	switch {
	case s.Name == "" && s.Given:
		return nil
	case s.Name == "":
		return field.ErrorList{invalid.At(path, "is required")}
	}
	errs := invalid.Cause(path, naming.Check(s.Name))
	if s.Name == "adhoc" || strings.HasSuffix(s.Name, ".previews") || strings.HasSuffix(s.Name, ".pools") {
		errs = append(errs, invalid.At(path, "adhoc, and names that end in .previews or .pools, are kept for the Apps that no source declares"))
	}
	return errs
}

func (s Source) validateLocation(path *field.Path) (errs field.ErrorList) {
	if countTrue(s.Git != nil, s.OCI != nil, s.Directory != nil) != 1 {
		errs = append(errs, invalid.At(path, "needs exactly one of git, oci and directory"))
	}
	if s.OCI != nil {
		errs = append(errs, s.OCI.validate(path.Child("oci"))...)
	}
	if s.Git != nil {
		errs = append(errs, s.Git.validate(path.Child("git"))...)
	}
	if s.Directory != nil {
		errs = append(errs, s.Directory.validate(path.Child("directory"))...)
	}
	if !s.Given && !fs.ValidPath(slashpath.Clean(s.Path)) {
		errs = append(errs, invalid.At(path.Child("path"), "is outside the source"))
	}
	return errs
}

func (g *Git) validate(path *field.Path) field.ErrorList {
	if strings.HasPrefix(g.URL, "oci://") {
		return field.ErrorList{invalid.At(path.Child("url"), "is that of an artifact; write oci in place of git")}
	}
	errs := validateRemote(g.URL, gitSchemes, g.Auth, path)
	errs = append(errs, validateNotNegative(g.Interval.Duration, path.Child("interval"))...)
	if g.SigningKeyFiles != nil && len(g.SigningKeyFiles) == 0 {
		errs = append(errs, invalid.At(path.Child("signingKeyFiles"), "is empty, which would let any commit in; name a file, or remove the field"))
	}
	return errs
}

func (o *OCI) validate(path *field.Path) field.ErrorList {
	errs := validateNotNegative(o.Interval.Duration, path.Child("interval"))
	if o.PublicKeyFiles != nil && len(o.PublicKeyFiles) == 0 {
		errs = append(errs, invalid.At(path.Child("publicKeyFiles"), "is empty, which would let any artifact in; name a file, or remove the field"))
	}
	if _, err := download.ParseReference(o.URL, ""); err != nil {
		return append(errs, invalid.Cause(path.Child("url"), err)...)
	}
	_, err := download.ParseReference(o.URL, o.Ref)
	return slices.Concat(errs, invalid.Cause(path.Child("ref"), err), validateRemote(o.URL, []string{"oci"}, o.Auth, path))
}

func (d *Directory) validate(path *field.Path) (errs field.ErrorList) {
	if d.Path == "" {
		errs = append(errs, invalid.At(path.Child("path"), "is required"))
	}
	return append(errs, validateNotNegative(d.Interval.Duration, path.Child("interval"))...)
}

func (s Source) validateDestinations(clusters []Cluster, path *field.Path) (errs field.ErrorList) {
	if s.Clusters != nil && len(s.Clusters) == 0 {
		errs = append(errs, invalid.At(path, "is empty; leave it out to allow all"))
	}
	for _, name := range s.Clusters {
		if !hasCluster(clusters, name) {
			errs = append(errs, invalid.At(path, "no cluster is called %q", name))
		}
	}
	return errs
}

func (s Source) validateHosts(path *field.Path) (errs field.ErrorList) {
	for _, host := range s.AllowedHosts {
		errs = append(errs, invalid.Cause(path.Child("allowedHosts"), access.CheckPattern(host))...)
	}
	for i, credential := range s.Credentials {
		errs = append(errs, validateRemote(credential.URL, credentialSchemes, credential.Auth, path.Child("credentials").Index(i))...)
	}
	return errs
}

func validateMirrors(mirrors []Mirror, path *field.Path) (errs field.ErrorList) {
	for i, m := range mirrors {
		path := path.Index(i)
		errs = append(errs, invalid.Cause(path.Child("from"), mirror.CheckFrom(m.From))...)
		errs = append(errs, invalid.Cause(path.Child("to"), mirror.CheckTo(m.To))...)
		if slices.ContainsFunc(mirrors[:i], func(earlier Mirror) bool { return mirror.Rule(earlier).SameFrom(mirror.Rule(m)) }) {
			errs = append(errs, invalid.At(path.Child("from"), "is that of an earlier mirror; remove one of them"))
		}
	}
	return errs
}

// Check says why a dialect is not known.
func (d Dialect) Check() error {
	if !slices.Contains([]Dialect{"", DialectTrimtab, DialectFlux, DialectArgoCD}, d) {
		return fmt.Errorf("%q is not a dialect; give trimtab, flux or argocd", d)
	}
	return nil
}

func (s Source) validateDialect(path *field.Path) field.ErrorList {
	if (s.Dialect == DialectFlux || s.Dialect == DialectArgoCD) && len(s.Apps) > 0 {
		return field.ErrorList{invalid.At(path, "%s excludes apps, since the source then declares its own; remove one of them", s.Dialect)}
	}
	return invalid.Cause(path, s.Dialect.Check())
}

// validate takes the source's Git, which is nil for any other kind.
func (s Status) validate(git *Git, path *field.Path) (errs field.ErrorList) {
	git = cmp.Or(git, &Git{})
	if branch := *s.Branch; branch != "" {
		if err := plumbing.NewBranchReferenceName(branch).Validate(); err != nil {
			errs = append(errs, invalid.At(path.Child("branch"), "%q is not a valid branch name", branch))
		}
		if s.URL == "" && git.Ref == branch {
			errs = append(errs, invalid.At(path.Child("branch"), "is the branch that is deployed"))
		}
	}
	if s.URL != "" || s.Auth != (Auth{}) {
		errs = append(errs, validateRemote(cmp.Or(s.URL, git.URL), gitSchemes, s.Auth, path)...)
	}
	return errs
}

// validateRemote checks the url and the auth of the section at path.
func validateRemote(address string, schemes []string, auth Auth, path *field.Path) field.ErrorList {
	endpoint, err := transport.NewEndpoint(address)
	if err != nil || !slices.Contains(schemes, endpoint.Protocol) || !strings.Contains(address, ":") {
		return field.ErrorList{invalid.At(path.Child("url"), "must be a URL of %s, or a path that starts with / or .", strings.Join(schemes, ", "))}
	}
	return auth.validate(endpoint, path.Child("auth"))
}

func (a Auth) validate(endpoint *transport.Endpoint, path *field.Path) (errs field.ErrorList) {
	ssh := endpoint.Protocol == "ssh"
	hasApp := a.GitHubApp != Auth{}.GitHubApp
	ways := countTrue(a.TokenFile != "", a.PasswordFile != "", hasApp)
	if ways > 1 {
		errs = append(errs, invalid.At(path, "takes only one of tokenFile, passwordFile and githubApp"))
	}
	if ssh && (ways > 0 || a.CAFile != "" || a.Username != "") {
		errs = append(errs, invalid.At(path, "has fields of HTTP, but the URL is of SSH"))
	}
	if !ssh && (a.SSHKeyFile != "" || a.SSHAgent || a.KnownHostsFile != "") {
		errs = append(errs, invalid.At(path, "has fields of SSH, but the URL is not"))
	}
	if a.PasswordFile != "" && a.Username == "" {
		errs = append(errs, invalid.At(path.Child("username"), "is required with passwordFile"))
	}
	if hasApp {
		errs = append(errs, a.validateGitHubApp(endpoint.Host, path.Child("githubApp"))...)
	}
	if a.Proxy != "" && !isProxyFor(endpoint, a.Proxy) {
		errs = append(errs, invalid.At(path.Child("proxy"), "must be a socks5 URL or, except for SSH, an http or https one"))
	}
	return errs
}

func (a Auth) validateGitHubApp(host string, path *field.Path) (errs field.ErrorList) {
	app := a.GitHubApp
	if app.AppID <= 0 || app.InstallationID <= 0 || app.PrivateKeyFile == "" {
		errs = append(errs, invalid.At(path, "needs appID, installationID and privateKeyFile"))
	}
	if app.APIURL == "" && host != "github.com" {
		errs = append(errs, invalid.At(path.Child("apiURL"), "is required for a host other than github.com"))
	}
	return errs
}

func isProxyFor(endpoint *transport.Endpoint, address string) bool {
	proxy, err := url.Parse(address)
	if err != nil {
		return false
	}
	return proxy.Scheme == "socks5" || endpoint.Protocol != "ssh" && isHTTP(proxy)
}

func isHTTP(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "http" }

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}
