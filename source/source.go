package source

import (
	"context"
	"time"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/fetch/mirror"
)

// Options configure a Source.
type Options struct {
	// Ref is a git branch, tag or commit, or a range of tags such as ^1.2. The
	// default is the repository's default branch. For an artifact it is a tag, by
	// default latest, a digest or a range.
	Ref string
	// Interval is how often Watch polls. The default is 15 seconds.
	Interval time.Duration
	// CacheDir is where a remote repository's objects are kept until Close.
	// The default is the system's temporary folder.
	CacheDir string
	// PinnedDir, if set, is where pinned charts and bases are kept from one
	// process to the next. Sources may share it: each finds only what was fetched
	// with its own location, credentials and allowed hosts.
	PinnedDir string
	// AllowedHosts are those, besides its own, that the source's submodules,
	// remote bases and charts may be on. Each is a host or host:port, in which
	// * matches anything.
	AllowedHosts []string
	// Auth is for the source's own scheme, host and port, and Credentials are
	// for others, which are thereby allowed.
	Auth        Auth
	Credentials []Credential
	// KeyFiles, if any, hold the public keys of which one must have signed what is
	// read: OpenPGP and SSH keys for a commit, and cosign's PEM keys for an artifact.
	KeyFiles []string
	// Mirrors say where remotes are fetched from in place of their own URLs, and
	// allow those hosts. The source itself is always read at its location.
	Mirrors []Mirror
}

type (
	// Auth says how to reach a host. Over HTTP it has TokenFile, or Username
	// and PasswordFile, or GitHubApp (AppID, InstallationID, PrivateKeyFile,
	// APIURL), and CAFile. Over SSH it has SSHKeyFile, SSHAgent and
	// KnownHostsFile. Proxy is a URL. The files are read each time they are needed.
	Auth = access.Auth
	// Credential has a URL, and the Auth of its scheme, host and port.
	Credential = access.Credential
	// Mirror has a remote whose URL starts with From fetched from To. The longest
	// From wins, and one with no scheme means oci://.
	Mirror = mirror.Rule
)

// ErrUntrusted means that a commit or an artifact is not signed by any of the keys.
var ErrUntrusted = gitrepo.ErrUntrusted

// Source is a git repository or an OCI artifact at a ref, or a directory. Its methods
// belong to one goroutine; the snapshots it returns may be shared. It may gain
// methods, so a type elsewhere that wraps one must embed it.
type Source interface {
	// Location is the URL without credentials, or the absolute directory.
	Location() string
	// Snapshot reads the source as it is now.
	Snapshot(ctx context.Context) (*Snapshot, error)
	// Watch calls found with the first snapshot and with each later one that
	// differs, or with the error that keeps it from reading one. It returns
	// when ctx ends.
	Watch(ctx context.Context, found func(*Snapshot, error))
	// Refresh has Watch look now. It may be called from any goroutine, and never blocks.
	Refresh()
	// Remotes fetches what the source's files refer to.
	Remotes() *Remotes
	// Close releases the cache. Snapshots cannot be read afterwards.
	Close() error
}

// changeFilter passes on only what differs from the last thing it passed on.
type changeFilter struct {
	found func(*Snapshot, error)
	last  identity
}

type identity struct {
	content, failure string
	settled          bool
}

func (c *changeFilter) report(ctx context.Context, snapshot *Snapshot, err error) {
	var next identity
	if err != nil {
		next.failure = err.Error()
	} else {
		next = identity{content: snapshot.id + snapshot.root.content, settled: snapshot.settled}
	}
	if next != c.last && ctx.Err() == nil {
		c.last = next
		c.found(snapshot, err)
	}
}
