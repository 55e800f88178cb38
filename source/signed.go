package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/cosign"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/outage"
)

// Signed returns the digest of the manifest that an oci:// URL and a ref name, if
// one of the keys has signed it with cosign, and else fails with ErrUntrusted.
// Each key is PEM text. ref is as for an artifact, and the manifest may be a
// chart's. Ask for the content by that digest, since a tag may move meanwhile.
func (r *Remotes) Signed(ctx context.Context, url, ref string, keys []string) (digest string, err error) {
	reference, err := download.ParseReference(url, ref)
	if err != nil {
		return "", err
	}
	if len(keys) == 0 {
		return "", errors.New("there is no public key to check its signature with; give the .pub file that cosign writes")
	}
	var trusted publicKeys
	for i, text := range keys {
		if err := trusted.add(text); err != nil {
			return "", fmt.Errorf("public key %d: %w", i+1, err)
		}
	}
	version := reference.Ref() + " signed by " + trusted.digest
	to, err := r.routeToRegistry(ctx, reference, version)
	if err != nil {
		return "", err
	}
	found, err := to.get(ctx, "signature "+to.url+" "+version, func(policy *access.Policy) fetcher {
		return signatureFetcher(download.Registry{Policy: policy, URL: to.url}, reference, trusted)
	})
	return found.digest, to.explain(err)
}

func signatureFetcher(registry download.Registry, reference download.Reference, keys publicKeys) fetcher {
	v := verifier{registry: registry}
	return fetcher{
		intervals: 1,
		fetch: func(ctx context.Context) (fetched, error) {
			digest, err := registry.Resolve(ctx, reference)
			if err == nil {
				err = v.verify(ctx, digest, keys)
			}
			return fetched{digest: digest, final: reference.Pin.Digest != "", pinned: reference.IsPinned()}, err
		},
		codec: &codec{
			write: func(signed fetched, w io.Writer) error {
				_, err := io.WriteString(w, signed.digest)
				return err
			},
			read: func(from io.Reader) (fetched, error) {
				digest, err := io.ReadAll(from)
				return fetched{digest: string(digest), pinned: true}, err
			},
		},
	}
}

// publicKeys are those of which one must have signed an artifact.
type publicKeys struct {
	keys cosign.Keys
	// digest changes whenever they do.
	digest string
}

func (p *publicKeys) add(text string) error {
	keys, err := cosign.ParseKeys(text)
	p.keys = append(p.keys, keys...)
	p.digest = digestOf([]byte(p.digest + text))
	return err
}

// verifier checks the signatures in one repository. It remembers its last
// success, so that a poll which finds nothing new costs no further request.
type verifier struct {
	registry     download.Registry
	digest, keys string
}

func (v *verifier) verify(ctx context.Context, digest string, trusted publicKeys) error {
	if v.digest == digest && v.keys == trusted.digest {
		return nil
	}
	layers, err := v.registry.Signatures(ctx, digest)
	why := trusted.keys.Refuse(digest, layers)
	switch {
	case why == "":
		v.digest = digest
		v.keys = trusted.digest
		return nil
	case outage.Is(err) || err != nil && ctx.Err() != nil:
		return fmt.Errorf("the signatures of %s: %w", digest, err)
	case err != nil:
		why += fmt.Sprintf(", as far as its signatures can be read (%v)", err)
	}
	return fmt.Errorf("the artifact %s %w: %s; sign it with cosign sign --key and a listed key", digest, ErrUntrusted, why)
}
