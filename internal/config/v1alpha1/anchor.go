package v1alpha1

import (
	"path/filepath"
	"regexp"
)

// isPath tells the path of a repository from a URL, and from one that lacks its scheme.
var isPath = regexp.MustCompile(`^[./]`)

// Anchor makes relative paths relative to dir, which is that of the file.
func (c *Configuration) Anchor(dir string) {
	anchor := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	auth := func(url *string, a *Auth) {
		anchor(&a.TokenFile, &a.PasswordFile, &a.GitHubApp.PrivateKeyFile, &a.CAFile, &a.SSHKeyFile, &a.KnownHostsFile)
		if isPath.MatchString(*url) {
			anchor(url)
			*url = "file://" + *url
		}
	}
	anchor(&c.StateDir, &c.Server.TokenFile, &c.Server.ReadTokenFile, &c.Server.TLS.CertFile, &c.Server.TLS.KeyFile, &c.Metrics.TokenFile)
	for i := range c.Clusters {
		anchor(&c.Clusters[i].Kubeconfig)
	}
	for i := range c.Sources {
		s := &c.Sources[i]
		anchor(&s.WebhookSecretFile, &s.AgeKeyFile)
		auth(&s.Status.URL, &s.Status.Auth)
		for i := range s.Credentials {
			auth(new(""), &s.Credentials[i].Auth)
		}
		if s.Forge != nil {
			anchor(&s.Forge.TokenFile, &s.Forge.CAFile)
		}
		if s.Previews != nil {
			anchor(&s.Previews.AgeKeyFile)
		}
		if s.Directory != nil {
			anchor(&s.Directory.Path)
		}
		if s.Git != nil {
			auth(&s.Git.URL, &s.Git.Auth)
			for i := range s.Git.SigningKeyFiles {
				anchor(&s.Git.SigningKeyFiles[i])
			}
		}
	}
}
