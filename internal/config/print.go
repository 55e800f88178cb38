package config

import (
	"regexp"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

var password = regexp.MustCompile(`(?i)^((?:https?|socks5|oci)://).*@|^(ssh://[^:/]*:).*@`)

var digest = regexp.MustCompile(`@sha256:[0-9a-f]{64}$`)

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
		if s.OCI != nil {
			// A digest has an @ too, which is not the end of a password.
			pin := digest.FindString(s.OCI.URL)
			s.OCI.URL = strings.TrimSuffix(s.OCI.URL, pin)
			mask(&s.OCI.URL, &s.OCI.Auth)
			s.OCI.URL += pin
		}
		for i := range s.Mirrors {
			mask(&s.Mirrors[i].From, &v1alpha1.Auth{})
			mask(&s.Mirrors[i].To, &v1alpha1.Auth{})
		}
		for i := range s.Credentials {
			mask(&s.Credentials[i].URL, &s.Credentials[i].Auth)
		}
	}
	return c
}
