package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/cosign"
	"github.com/trimtab-dev/trimtab/internal/fetch/outage"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Signatures downloads whatever may be a signature of a manifest: from its .sig
// tag, from the tag that stands in for the referrers API, and from that API. One
// that cannot be read does not hide the others, so there may be layers and an error.
func (r Registry) Signatures(ctx context.Context, manifest string) (_ []cosign.Layer, err error) {
	ctx = access.For(ctx, r.URL)
	var s signatureSearch
	err = r.with(func(repository *remote.Repository) error {
		s = signatureSearch{repository: repository, seen: map[digest.Digest]bool{}}
		tag := strings.Replace(manifest, ":", "-", 1)
		err := s.manifest(ctx, tag+".sig")
		if errors.Is(err, http.ErrSchemeMismatch) {
			return err
		}
		s.note(err)
		s.note(s.manifest(ctx, tag))
		// Tried on its own, the API does not fall back to that tag a second time.
		_ = repository.SetReferrersCapability(true) // it has not been set before
		repository.ReferrerListMaxPages = limit.Signatures
		s.note(repository.Referrers(ctx, ocispec.Descriptor{Digest: digest.Digest(manifest)}, "", func(page []ocispec.Descriptor) error {
			s.referrers(ctx, page)
			return nil
		}))
		return nil
	})
	return s.found, cmp.Or(err, s.failure)
}

type signatureSearch struct {
	repository *remote.Repository
	// seen holds the referrers that have been asked for, and layers counts the layers.
	seen    map[digest.Digest]bool
	layers  int
	found   []cosign.Layer
	failure error
}

var errManySignatures = fmt.Errorf("it has more than %d signatures and attestations", limit.Signatures)

// note keeps the first failure, or better an outage, after which nothing can be said to be unsigned.
func (s *signatureSearch) note(err error) {
	isAbsent := errors.Is(err, errdef.ErrNotFound) || errors.Is(err, errdef.ErrUnsupported)
	if !isAbsent && (s.failure == nil || outage.Is(err)) {
		s.failure = err
	}
}

// manifest reads a tag, which may name a signature's manifest or a list of referrers.
func (s *signatureSearch) manifest(ctx context.Context, reference string) error {
	_, encoded, err := oras.FetchBytes(ctx, s.repository, reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return err
	}
	var parsed struct{ Manifests, Layers []ocispec.Descriptor }
	if err := json.Unmarshal(encoded, &parsed); err != nil {
		return fmt.Errorf("the manifest %s cannot be parsed", reference)
	}
	s.referrers(ctx, parsed.Manifests)
	for _, layer := range parsed.Layers {
		s.note(s.layer(ctx, layer))
	}
	return nil
}

func (s *signatureSearch) referrers(ctx context.Context, all []ocispec.Descriptor) {
	for _, referrer := range all {
		// Under the tag, cosign lists a bundle by the type of its empty config.
		kind := cmp.Or(referrer.ArtifactType, ocispec.MediaTypeEmptyJSON)
		maySign := kind == ocispec.MediaTypeEmptyJSON || strings.HasPrefix(kind, cosign.BundleType) || kind == cosign.SimpleArtifactType
		if !maySign || s.seen[referrer.Digest] || referrer.Digest.Validate() != nil {
			continue
		}
		if len(s.seen) >= limit.Signatures {
			s.note(errManySignatures)
			return
		}
		s.seen[referrer.Digest] = true
		s.note(s.manifest(ctx, referrer.Digest.String()))
	}
}

func (s *signatureSearch) layer(ctx context.Context, layer ocispec.Descriptor) error {
	// A larger one is an attestation, such as a bill of materials.
	if !cosign.MaySign(layer) || layer.Size > limit.SignatureBytes || layer.Digest.Validate() != nil {
		return nil
	}
	s.layers++
	if s.layers > limit.Signatures {
		return errManySignatures
	}
	fetched, err := content.FetchAll(ctx, s.repository.Blobs(), layer)
	if err == nil {
		s.found = append(s.found, cosign.Layer{Descriptor: layer, Content: fetched})
	}
	return err
}
