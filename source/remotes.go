package source

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/fetch/pinned"
)

// Remotes fetches what the files of a source refer to: other repositories,
// artifacts, single files and charts. It remembers each answer, so asking again
// costs nothing. It is safe for concurrent use.
type Remotes struct {
	policy  *access.Policy
	options Options
	// store is nil if nothing is kept on disk, as for a Proposal.
	store *pinned.Store
	// trust is set for the Remotes of a Proposal.
	trust   *trust
	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup
	// changed tells the followers of each new answer.
	changed await.Broadcast[struct{}]

	mu sync.Mutex
	// followers decide whether anything is polled, and what is forgotten.
	followers map[*Follower]bool
	known     map[remoteKey]*remote
	// used holds the places, and the versions of them, that have been asked for, and when last.
	used map[use]time.Time
}

// remoteKey keeps apart what different logins have fetched. Only its name may be shown.
type remoteKey struct{ name, login string }

func (k remoteKey) stored() string {
	if k.login == "" {
		return k.name
	}
	return "as " + k.login + " " + k.name
}

// remote is one thing that has been asked for.
type remote struct {
	ready chan struct{}
	stop  context.CancelFunc
	began time.Time
	// These are guarded by Remotes.mu.
	asked time.Time
	// answered is true once ready is closed, and givenUp if a call did not wait for that.
	answered, givenUp bool
	answer            answer
}

// fetched is a remote's content, in the one field that suits it.
type fetched struct {
	snapshot *Snapshot
	content  []byte
	index    download.Index
	versions []string
	// digest changes whenever the content does.
	digest string
	// final is true if it never will.
	final bool
	// pinned is true if it is not meant to, which makes it worth a copy on disk.
	pinned bool
}

// fetcher says how to get a remote. Its functions run on one goroutine.
type fetcher struct {
	fetch func(context.Context) (fetched, error)
	close func()
	// intervals is how many of the source's intervals lie between two polls.
	intervals int
	// damaged, if set, says that what was fetched must be fetched again.
	damaged <-chan struct{}
	// codec is set if it can be kept on disk, and immutable if it is named by
	// its content, so that a copy needs no server.
	codec     *codec
	immutable bool
}

func newRemotes(location string, options Options) *Remotes {
	r := remotesUnder(access.New(Credential{URL: location, Auth: options.Auth}, options.Credentials, options.AllowedHosts), options)
	for _, mirror := range options.Mirrors {
		r.policy.Allow(mirror.To + "/") // without a path, user@host: would be read as a file's name
	}
	r.store = storeOf(location, options)
	return r
}

func remotesUnder(policy *access.Policy, options Options) *Remotes {
	r := &Remotes{policy: policy, options: options, followers: map[*Follower]bool{}, known: map[remoteKey]*remote{}, used: map[use]time.Time{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

func (r *Remotes) close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.running.Wait()
}

// Follower is one user of Remotes that wants them kept current.
type Follower struct {
	remotes     *Remotes
	unsubscribe func()
	since       time.Time
}

// Follow polls, until the Follower is stopped, whatever has failed or can move,
// and calls changed when an answer has. One that fails after it has worked keeps
// its last answer. changed must neither block nor call Follow or Stop.
func (r *Remotes) Follow(changed func()) *Follower {
	f := &Follower{remotes: r, unsubscribe: r.changed.Subscribe(func(struct{}) { changed() })}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followers[f] = true
	return f
}

// Stop ends the calls of changed.
func (f *Follower) Stop() {
	f.unsubscribe()
	f.remotes.mu.Lock()
	defer f.remotes.mu.Unlock()
	delete(f.remotes.followers, f)
}

// Forget gives up whatever has not been asked for since a time. It is dropped
// once every Follower has.
func (f *Follower) Forget(since time.Time) {
	r := f.remotes
	r.mu.Lock()
	defer r.mu.Unlock()
	f.since = since
	for other := range r.followers {
		if other.since.Before(since) {
			since = other.since
		}
	}
	for key, known := range r.known {
		if known.asked.Before(since) {
			known.stop()
			delete(r.known, key)
		}
	}
	maps.DeleteFunc(r.used, func(u use, asked time.Time) bool { return asked.Add(u.grace()).Before(since) })
}

// get returns the answer under key, and starts a new fetcher if there is none.
func (r *Remotes) get(ctx context.Context, key remoteKey, start func() fetcher) (fetched, error) {
	r.mu.Lock()
	known := r.known[key]
	if known == nil && r.ctx.Err() != nil {
		r.mu.Unlock()
		return fetched{}, fs.ErrClosed
	}
	if known == nil {
		lifetime, stop := context.WithCancel(r.ctx)
		known = &remote{ready: make(chan struct{}), stop: stop, began: time.Now()}
		r.known[key] = known
		r.running.Go(func() {
			f := start()
			(&poller{remotes: r, name: key.name, known: known, fetcher: f, disk: r.copyOf(key, f)}).run(lifetime)
		})
	}
	known.asked = time.Now()
	r.mu.Unlock()
	select {
	case <-ctx.Done():
		return fetched{}, context.Cause(ctx)
	case <-known.ready:
	case <-giveUpTimer(ctx, known.began):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !known.answered {
		known.givenUp = true
		noteUse(ctx, ErrSlow)
		return fetched{}, ErrSlow
	}
	noteUse(ctx, known.answer.outage)
	return known.answer.fetched, known.answer.err
}

// Repository returns a git repository at a ref, by default its default branch.
// Under an oci:// URL it returns an artifact, and ref is as in Options.
func (r *Remotes) Repository(ctx context.Context, url, ref string) (*Snapshot, error) {
	if isRegistry(url) {
		return r.artifact(ctx, url, ref)
	}
	login := access.LoginOf(ctx)
	to := r.via(use{url, ref, login.Digest()}).routeTo(url, login)
	if err := to.check(); err != nil {
		return nil, to.explain(err)
	}
	return repositoryAt(ctx, to, url, ref)
}

// repositoryAt takes the URL that was asked for too. As in git, that and not the
// mirror's is what the URL of a submodule is relative to.
func repositoryAt(ctx context.Context, to route, url, ref string) (*Snapshot, error) {
	found, err := to.get(ctx, "git "+url+" "+ref, func(policy *access.Policy) fetcher {
		repo, err := gitrepo.Open(to.url, to.remotes.options.CacheDir, policy)
		if err != nil {
			return fetcher{intervals: 1, fetch: func(context.Context) (fetched, error) { return fetched{}, err }}
		}
		return repositoryFetcher(&commitReader{repo: repo, url: url, remotes: to.remotes, login: to.login}, ref)
	})
	return found.snapshot, to.explain(err)
}

// repositoryFetcher polls even a commit ID, which costs no request and mends a cache that was deleted.
func repositoryFetcher(reader *commitReader, ref string) fetcher {
	read := func(tip gitrepo.Tip, err error) (fetched, error) {
		if err != nil {
			return fetched{}, err
		}
		snapshot, err := reader.snapshot(tip)
		if err != nil {
			return fetched{}, err
		}
		return fetched{snapshot: snapshot, digest: snapshot.id, pinned: tip.Pinned}, nil
	}
	repo := reader.repo
	return fetcher{
		intervals: 1, damaged: repo.Damaged(), immutable: plumbing.IsHash(ref),
		fetch: func(ctx context.Context) (fetched, error) { return read(repo.Fetch(ctx, ref)) },
		close: func() { _ = repo.Close() },
		codec: &codec{
			write: func(_ fetched, w io.Writer) error { return repo.Export(w) },
			read:  func(from io.Reader) (fetched, error) { return read(repo.Import(from, ref)) },
		},
	}
}
