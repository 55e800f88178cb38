package source

import (
	"context"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/mirror"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// route says where a remote is fetched from, and as whom.
type route struct {
	remotes *Remotes
	// url is the mirror's if mirrored is true, and then there is no login.
	url      string
	mirrored bool
	login    access.Login
}

// Mirrored returns the URL from which a remote is fetched: its mirror's, or else its own.
func (r *Remotes) Mirrored(url string) string { return r.routeTo(url, access.Login{}).url }

func (r *Remotes) routeTo(url string, login access.Login) route {
	if to, mirrored := mirror.Rules(r.options.Mirrors).Apply(url); mirrored {
		return route{remotes: r, url: to, mirrored: true}
	}
	return route{remotes: r, url: url, login: login}
}

func (t route) check() error { return t.remotes.policy.Check(t.url) }

func (t route) policy() *access.Policy { return t.remotes.policy.With(t.login) }

// explain names the mirror, since the caller knows only the URL that it asked for.
func (t route) explain(err error) error {
	if err == nil || !t.mirrored {
		return err
	}
	return fmt.Errorf("its mirror %s: %w", redact.URLs(t.url), err)
}

// get is that of Remotes, for this login alone and with no credential in an error.
func (t route) get(ctx context.Context, name string, start func(*access.Policy) fetcher) (fetched, error) {
	return t.remotes.get(ctx, remoteKey{name, t.login.Digest()}, func() fetcher {
		policy := t.policy()
		f := start(policy)
		fetch := f.fetch
		f.fetch = func(ctx context.Context) (fetched, error) {
			found, err := fetch(ctx)
			return found, policy.Mask(err)
		}
		return f
	})
}
