package source

import "time"

// use is a repository, file or chart at a version.
type use struct{ place, version string }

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
		r.used[use{u.place, anyVersion}] = now
		return r
	}
	source := r.trust.source
	source.mu.Lock()
	defer source.mu.Unlock()
	switch {
	case !source.used[u].IsZero():
		return source
	case !source.used[use{u.place, anyVersion}].IsZero():
		return r
	}
	return r.trust.anonymous
}
