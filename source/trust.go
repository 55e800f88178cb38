package source

// use is a repository, file or chart at a version.
type use struct{ place, version string }

// anyVersion is no valid ref and no valid range.
const anyVersion = "\x00"

// trust keeps a Proposal from reading, with the source's credentials, what the
// source itself does not.
type trust struct{ source, anonymous *Remotes }

// via notes a use, and returns the Remotes that may answer it.
func (r *Remotes) via(u use) *Remotes {
	if r.trust == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.used[u], r.used[use{u.place, anyVersion}] = true, true
		return r
	}
	source := r.trust.source
	source.mu.Lock()
	defer source.mu.Unlock()
	switch {
	case source.used[u]:
		return source
	case source.used[use{u.place, anyVersion}]:
		return r
	}
	return r.trust.anonymous
}
