package gitrepo

import (
	"context"
	"io"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

type opener[S io.Closer] func(transport.Transport, *transport.Endpoint, transport.AuthMethod) (S, error)

// dial opens a session, which lasts until hangUp is called or ctx ends.
func dial[S io.Closer](ctx context.Context, r *Repo, open opener[S]) (session S, hangUp func(), err error) {
	if r.endpoint.Protocol != "ssh" {
		// The policy's client signs in, and has no connection of its own to close.
		session, err = open(githttp.NewClient(r.policy.Client()), r.endpoint, nil)
		return session, func() {}, err
	}

	// go-git's SSH client ignores the context, so it is left behind instead.
	ctx, cancel := context.WithCancel(ctx)
	type result struct {
		session S
		err     error
	}
	opened := make(chan result, 1)
	go func() {
		session, err := signIn(ctx, r, open)
		opened <- result{session, err}
		if err == nil {
			<-ctx.Done()
			_ = session.Close()
		}
	}()
	select {
	case r := <-opened:
		session = r.session
		err = r.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		cancel()
	}
	return session, cancel, err
}

func signIn[S io.Closer](ctx context.Context, r *Repo, open opener[S]) (S, error) {
	auth := r.policy.AuthAt(r.endpoint)
	if login, found := r.policy.LoginAt(r.location); found {
		return dialSSHAs(*r.endpoint, login, auth, open)
	}
	return dialSSH(ctx, *r.endpoint, auth, open)
}
