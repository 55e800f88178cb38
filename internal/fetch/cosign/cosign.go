// Package cosign checks the signatures that cosign makes with a key. It asks no
// transparency log and no certificate authority, and sends no request.
package cosign

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	// BundleType starts the media type of each version of a sigstore bundle.
	BundleType = "application/vnd.dev.sigstore.bundle"
	// SimpleArtifactType is that of a signature in the older form, where it is stored as a referrer.
	SimpleArtifactType = "application/vnd.dev.cosign.artifact.sig.v1+json"

	// A bundle holds a statement, which is a signature if it has this predicate and else an attestation.
	statementType = "application/vnd.in-toto+json"
	signPredicate = "https://sigstore.dev/cosign/sign/v1"

	// In the older form the layer is what was signed, and an annotation has the signature.
	simpleType       = "application/vnd.dev.cosign.simplesigning.v1+json"
	simpleAnnotation = "dev.cosignproject.cosign/signature"
	simpleClaim      = "cosign container image signature"
)

// Layer is one that may hold a signature. Nothing in it is trusted.
type Layer struct {
	Descriptor ocispec.Descriptor
	Content    []byte
}

// MaySign reports whether a layer is of a type that holds signatures.
func MaySign(layer ocispec.Descriptor) bool {
	return layer.MediaType == simpleType || strings.HasPrefix(layer.MediaType, BundleType)
}

// verdict is what a layer comes to. A greater one is nearer to a good signature.
type verdict int

const (
	unsigned verdict = iota
	otherKey
	attested
	otherManifest
	good
)

var reasons = map[verdict]string{
	unsigned:      "it is not signed",
	otherKey:      "none of the keys has signed it",
	attested:      "it has an attestation by one of the keys, but no signature",
	otherManifest: "its signature is that of another artifact",
}

// Refuse says why the layers hold no signature of a manifest's digest by one of the keys, or returns "".
func (k Keys) Refuse(digest string, layers []Layer) (why string) {
	best := unsigned
	for _, layer := range layers {
		if layer.Descriptor.MediaType == simpleType {
			best = max(best, k.judgeSimple(digest, layer))
		} else {
			best = max(best, k.judgeBundle(digest, layer.Content))
		}
	}
	return reasons[best]
}

func (k Keys) judgeSimple(digest string, layer Layer) verdict {
	signature, err := base64.StdEncoding.DecodeString(layer.Descriptor.Annotations[simpleAnnotation])
	if err != nil || !k.signed(layer.Content, signature) {
		return otherKey
	}
	var payload struct {
		Critical struct {
			Type  string
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
	}
	switch {
	case json.Unmarshal(layer.Content, &payload) != nil || payload.Critical.Type != simpleClaim:
		return attested
	case payload.Critical.Image.Digest != digest:
		return otherManifest
	}
	return good
}

// envelope is DSSE's.
type envelope struct {
	PayloadType string
	Payload     []byte
	Signatures  []struct{ Sig []byte }
}

func (e envelope) signedBy(keys Keys) bool {
	message := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload)
	// A bundle has exactly one, which also bounds the work.
	return len(e.Signatures) == 1 && keys.signed(message, e.Signatures[0].Sig)
}

type subject struct{ Digest map[string]string }

func (k Keys) judgeBundle(digest string, content []byte) verdict {
	var bundle struct{ DSSEEnvelope envelope }
	if json.Unmarshal(content, &bundle) != nil || !bundle.DSSEEnvelope.signedBy(k) {
		return otherKey
	}
	var statement struct {
		PredicateType string
		Subject       []subject
	}
	err := json.Unmarshal(bundle.DSSEEnvelope.Payload, &statement)
	switch {
	case err != nil || bundle.DSSEEnvelope.PayloadType != statementType || statement.PredicateType != signPredicate:
		return attested
	case !slices.ContainsFunc(statement.Subject, func(s subject) bool { return "sha256:"+s.Digest["sha256"] == digest }):
		return otherManifest
	}
	return good
}
