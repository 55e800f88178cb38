package source

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

const modulesFile = ".gitmodules"

// submodules maps the paths in a .gitmodules file to their URLs.
func submodules(content []byte) (map[string]string, error) {
	content, err := manifest.Text(modulesFile, content)
	if err != nil {
		return nil, err
	}
	modules := config.NewModules()
	if err := modules.Unmarshal(content); err != nil {
		return nil, fmt.Errorf("%s: %w", modulesFile, err)
	}
	urls := map[string]string{}
	for _, module := range modules.Submodules {
		urls[path.Clean(module.Path)] = module.URL
	}
	return urls, nil
}

// submodule fetches the submodule at a link-free path. That happens only when
// something reads it, so one that no App needs may be private or slow.
func (s *Snapshot) submodule(at, commit string) (*Snapshot, error) {
	owner := s
	relative := at
	depth := 0
	for dir := path.Dir(at); dir != "."; dir = path.Dir(dir) {
		if mounted, found := s.mounts.Load(dir); found {
			depth++
			if owner == s {
				owner = mounted.(*Snapshot)
				relative = strings.TrimPrefix(at, dir+"/")
			}
		}
	}
	if depth >= limit.Remotes {
		return nil, fmt.Errorf("submodules nest past the limit of %d", limit.Remotes)
	}
	urls, err := owner.modules()
	if err != nil {
		return nil, err
	}
	if urls[relative] == "" {
		return nil, fmt.Errorf("%s gives no URL for it; add one, or remove the submodule with git rm", modulesFile)
	}
	url := submoduleURL(owner.url, urls[relative])
	// Only a repository on this machine may name another one on it.
	to := s.remotes.via(use{url, commit, owner.login.Digest()}).routeTo(url, owner.login)
	if !isLocal(owner.url) || !isLocal(url) || s.remotes.trust != nil && to.remotes == s.remotes.trust.anonymous {
		if err := to.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", redact.URLs(url), to.explain(err))
		}
	}
	mounted, err := repositoryAt(s.remotes.ctx, to, url, commit)
	if err == nil {
		s.mounts.Store(at, mounted)
	}
	return mounted, err
}

func (s *Snapshot) readModules() (map[string]string, error) {
	file := s.root.children[modulesFile]
	if file == nil || file.read == nil {
		return nil, nil
	}
	content, err := file.read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", modulesFile, err)
	}
	return submodules(content)
}

// onceSuccessful is sync.OnceValues, but tries again after a failure.
func onceSuccessful[T any](read func() (T, error)) func() (T, error) {
	var kept atomic.Pointer[T]
	return func() (T, error) {
		if value := kept.Load(); value != nil {
			return *value, nil
		}
		value, err := read()
		if err == nil {
			kept.Store(&value)
		}
		return value, err
	}
}

func isLocal(url string) bool {
	endpoint, err := transport.NewEndpoint(url)
	return err == nil && endpoint.Protocol == "file"
}

// submoduleURL resolves a URL that starts with ./ or ../ against its parent's, as git does.
func submoduleURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	host := hostPart.FindString(parent)
	return host + path.Join(parent[len(host):], url)
}

var hostPart = regexp.MustCompile(`^[a-z]+://[^/]*|^[^/]+:`)

// isSubmodule reports whether an empty folder on disk is, or may be, a submodule
// that has not been checked out.
func (s *scan) isSubmodule(name string) bool {
	content, _ := readFile(filepath.Join(s.root, modulesFile)) // without the file there is none
	urls, err := submodules(content)
	return urls[name] != "" || err != nil
}
