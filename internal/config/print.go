package config

import (
	"regexp"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

var password = regexp.MustCompile(`(?i)^((?:https?|socks5|oci)://).*@|^(ssh://[^:/]*:).*@`)

// Printable returns the Configuration without the credentials in its URLs.
func Printable(c *v1alpha1.Configuration) *v1alpha1.Configuration {
	c = clone(*c)
	mask := func(address *string, auth *v1alpha1.Auth) {
		for _, url := range []*string{address, &auth.Proxy, &auth.GitHubApp.APIURL} {
			*url = password.ReplaceAllString(*url, "$1$2***@")
		}
	}
	for i := range c.Sources {
		s := &c.Sources[i]
		mask(&s.Status.URL, &s.Status.Auth)
		if s.Git != nil {
			mask(&s.Git.URL, &s.Git.Auth)
		}
		for i := range s.Credentials {
			mask(&s.Credentials[i].URL, &s.Credentials[i].Auth)
		}
	}
	return c
}
