package download

import (
	"encoding/json"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestFluxsLayerComesFirstAndThenTheFirstArchive(t *testing.T) {
	parse := func(size int64, mediaTypes ...string) (Artifact, error) {
		var manifest ocispec.Manifest
		for _, mediaType := range mediaTypes {
			manifest.Layers = append(manifest.Layers, ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromString(mediaType), Size: size})
		}
		encoded, _ := json.Marshal(manifest)
		return ParseArtifact(encoded)
	}
	const docker = "application/vnd.docker.image.rootfs.diff.tar.gzip"
	for want, mediaTypes := range map[string][]string{
		fluxContent:                     {ocispec.MediaTypeImageLayerGzip, fluxContent},
		ocispec.MediaTypeImageLayerGzip: {"text/plain", ocispec.MediaTypeImageLayerGzip, docker},
		docker:                          {ocispec.MediaTypeImageLayer, docker},
	} {
		if artifact, err := parse(1, mediaTypes...); artifact.layer.MediaType != want {
			t.Errorf("of %q, the layer is %q, %v", mediaTypes, artifact.layer.MediaType, err)
		}
	}
	_, err := parse(1, "text/plain")
	testenv.Fails(t, err, "it has no tar+gzip layer")
	_, err = parse(limit.FetchBytes+1, fluxContent)
	testenv.Fails(t, err, "past the limit")
}
