package source

import "time"

// use is a repository, file or chart at a version. login is the digest of the one
// that it was asked for with, so that a pull request cannot swap it for another.
type use struct{ place, version, login string }

// anyVersion is no valid ref and no valid range.
const anyVersion = "\x00"

// grace is how much longer than its content a use is remembered. A place outlasts
// a broken App, so that the pull request that mends it has the credentials.
func (u use) grace() time.Duration {
	if u.version == anyVersion {
		return 7 * 24 * time.Hour
	}
	return 0
}

// trust keeps a Proposal from reading, with the source's credentials, what the
// source itself does not.
type trust struct{ source, anonymous *Remotes }

// via notes a use, and returns the Remotes that may answer it.
func (r *Remotes) via(u use) *Remotes {
	if r.trust == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		now := time.Now()
		r.used[u] = now
		r.used[use{u.place, anyVersion, u.login}] = now
		return r
	}
	source := r.trust.source
	source.mu.Lock()
	defer source.mu.Unlock()
	switch {
	case !source.used[u].IsZero():
		return source
	case !source.used[use{u.place, anyVersion, u.login}].IsZero():
		return r
	}
	return r.trust.anonymous
}
