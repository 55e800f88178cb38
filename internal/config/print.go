package config

import (
	_ "embed"
	"regexp"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

var password = regexp.MustCompile(`^((?:https?|socks5|oci)://).*@|^(ssh://[^:/]*:).*@`)

// Printable returns the Configuration without the credentials in its URLs.
func Printable(c *v1alpha1.Configuration) *v1alpha1.Configuration {
	c = clone(*c)
	mask := func(urls ...*string) {
		for _, url := range urls {
			*url = password.ReplaceAllString(*url, "$1$2***@")
		}
	}
	for i := range c.Sources {
		s := &c.Sources[i]
		if mask(&s.Status.URL, &s.Status.Auth.Proxy); s.Git != nil {
			mask(&s.Git.URL, &s.Git.Auth.Proxy)
		}
		for i := range s.Credentials {
			mask(&s.Credentials[i].URL, &s.Credentials[i].Auth.Proxy)
		}
	}
	return c
}

// Schema is the JSON Schema of the Configuration, of trimtab.yaml and of a
// ServiceDefinition. A test derives it from the types, and keeps it current.
//
//go:embed schema.json
var Schema string
