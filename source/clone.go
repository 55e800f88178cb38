package source

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
)

// RemoteURLs returns the URLs of the remotes that a repository on this machine
// has in its git configuration, without credentials. location is the root of its
// work tree, or its file:// URL. For anything else the result is nil.
func RemoteURLs(location string) (urls []string) {
	dir := strings.TrimPrefix(location, "file://")
	if dir == "" || !isLocal(location) {
		return nil
	}
	repository, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil
	}
	config, err := repository.Config()
	if err != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(config.Remotes)) {
		for _, address := range config.Remotes[name].URLs {
			if bare := withoutCredentials(address); bare != "" && !slices.Contains(urls, bare) {
				urls = append(urls, bare)
			}
		}
	}
	return urls
}

// withoutCredentials keeps the user of SSH, which is no secret. It returns "" for what cannot be parsed.
func withoutCredentials(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	user := parsed.User.Username()
	parsed.User = nil
	parsed.RawQuery = ""
	if parsed.Scheme == "ssh" && user != "" {
		parsed.User = url.User(user)
	}
	return parsed.String()
}
