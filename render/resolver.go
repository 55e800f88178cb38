package render

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"
)

// Resolver supplies everything that is not a file of the source. Its functions
// are asked again for each render, cached or not, so they should be cheap while
// nothing changes. A nil function means that there is no such thing to be had.
type Resolver struct {
	// Cluster is the destination's name, and Vars are its variables.
	Cluster string
	Vars    map[string]string
	// AgeKeys returns the text of an age key file, for SOPS.
	AgeKeys func() (string, error)
	// StandIn, if set, gives the text that takes the place of a value that no key decrypts.
	// A cached Output keeps the stand-ins that it was rendered with.
	StandIn func(ciphertext string) string

	// Repository returns a git repository at a ref, with the commit that it names.
	Repository func(ctx context.Context, url, ref string) (files Files, commit string, err error)
	// File returns a file that is served over HTTP.
	File func(ctx context.Context, url string) ([]byte, error)
	// Chart returns the archive of the newest version that fits a version or range.
	Chart func(ctx context.Context, repository, name, version string) ([]byte, error)
	// Signed returns the digest of what a ref names in a registry, if one of some cosign public keys has signed it.
	Signed func(ctx context.Context, url, ref string, keys []string) (digest string, err error)

	// Capabilities are what charts are told of the destination. Without them, Helm's defaults hold.
	Capabilities func(context.Context) (Capabilities, error)
	// Revisions say where a release is in its life. Without them, each is at its FirstRevision.
	Revisions Revisions
	// Read returns an object of the destination as JSON, or with no name a list,
	// or nil if it is absent. With ErrWithheld, or with no Read, the render goes
	// on without it, and leaves a value with an undefined variable as it is.
	Read func(context.Context, Query) ([]byte, error)
	// MayActAs says why an App may not have a service account, given as NAMESPACE/NAME. Without it, any may.
	MayActAs func(ctx context.Context, account string) error

	// Recall and Remember keep, for each App, the values that its charts drew at
	// random. They are as secret as passwords. Recall returns nil if there are none.
	// If they have been stored anew since Recall, Remember returns the API server's
	// conflict, and the App is rendered again.
	Recall   func(ctx context.Context, app string) ([]byte, error)
	Remember func(ctx context.Context, app string, drawn []byte) error
	// Bequests returns what Recall would for each App from which an App takes any of some objects.
	Bequests func(ctx context.Context, app string, objects []Object) ([][]byte, error)
	// IsNew reports whether an App has a record that lists none of some objects.
	IsNew func(app string, objects []Object) bool
	// Secret returns a Secret of the destination as it is now, or nil, and whether it
	// is labelled as the App's. It is asked only for those that hold what a chart
	// draws, so that no draw replaces a value that is in use.
	Secret func(ctx context.Context, app, namespace, name string) (secret *corev1.Secret, own bool, err error)

	// revision is that of the source's files, if they have one.
	revision string
}

// Capabilities say what a cluster serves.
type Capabilities struct {
	KubeVersion string
	// APIVersions holds each GROUP/VERSION and GROUP/VERSION/KIND.
	APIVersions []string
	// Unanswered are the groups of which that is not known at the moment.
	Unanswered []string
}

// Query names what a render reads from the destination.
type Query struct {
	APIVersion, Kind, Namespace, Name string
	// Lookup is true for a chart's lookup, and false for varsFrom and valuesFrom.
	Lookup bool
	// Account, if set, is the service account with whose rights it is read, as NAMESPACE/NAME.
	Account string
}

// answer is something that a render was told by its Resolver.
type answer func(context.Context, Resolver) (stillHolds bool)

// trackedResolver is the only way a build reaches its Resolver.
type trackedResolver struct {
	given Resolver
	// answers are part of the cache key.
	answers []answer
	// fetched counts towards the limit of remotes.
	fetched int
	// unreliable is set once a call has failed that is not part of the cache key.
	unreliable bool
}

// consult asks the Resolver, and makes the answer part of the cache key.
// identify returns what tells one answer from another.
func consult[T any](ctx context.Context, tracked *trackedResolver, ask func(context.Context, Resolver) (T, error), identify func(T) []byte) (T, error) {
	digest := func(value T, err error) uint64 {
		if err != nil {
			return ^maphash.String(seed, err.Error())
		}
		return maphash.Bytes(seed, identify(value))
	}
	value, err := ask(ctx, tracked.given)
	given := digest(value, err)
	tracked.answers = append(tracked.answers, func(ctx context.Context, r Resolver) bool { return digest(ask(ctx, r)) == given })
	return value, err
}

var seed = maphash.MakeSeed()

func itself(content []byte) []byte  { return content }
func printed[T any](value T) []byte { return fmt.Appendf(nil, "%#v", value) }

// ErrWithheld is how a Resolver's Read keeps something from a render.
var ErrWithheld = errors.New("a pull request may not read it")

// StandInMark starts what a Resolver's StandIn gives, by which a value that rests on one is known.
const StandInMark = "withheld"

// ErrGuessed is the kind of a chart's error that may be due to what the render had to do without.
var ErrGuessed = errors.New("it was rendered without values that need a key or a cluster")
