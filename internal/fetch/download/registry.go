package download

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Registry is one chart's or artifact's repository in an OCI registry.
type Registry struct {
	Policy *access.Policy
	// URL is oci://host/path/name.
	URL string
}

// maxTags ends a listing whose pages never do.
const maxTags = 100_000

// Versions lists the chart's versions. A tag has _ where its version has +.
func (r Registry) Versions(ctx context.Context) (all []string, err error) {
	ctx = access.For(ctx, r.URL)
	err = r.with(func(repository *remote.Repository) error {
		return repository.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				all = append(all, strings.ReplaceAll(tag, "_", "+"))
			}
			if len(all) > maxTags {
				return fmt.Errorf("it has more than %d tags; name one version", maxTags)
			}
			return nil
		})
	})
	return all, err
}

// chartLayers are the media types of a chart's archive: today's, and that of early Helm 3.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// Archive downloads a chart, and checks it against the digests of its manifest and its layer.
func (r Registry) Archive(ctx context.Context, pin Pin) (archive []byte, err error) {
	ctx = access.For(ctx, r.URL)
	err = r.with(func(repository *remote.Repository) error {
		if err := checkTag(ctx, repository, pin); err != nil {
			return err
		}
		_, encoded, err := oras.FetchBytes(ctx, repository, cmp.Or(pin.Digest, asTag(pin.Tag)), oras.DefaultFetchBytesOptions)
		if err != nil {
			return err
		}
		var manifest ocispec.Manifest
		if err := json.Unmarshal(encoded, &manifest); err != nil {
			return fmt.Errorf("its manifest: %w", err)
		}
		i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
		switch {
		case i < 0:
			return errors.New("it is not a Helm chart; name one that helm push has stored")
		case manifest.Layers[i].Size > limit.FileBytes:
			return tooLarge(limit.FileBytes)
		}
		archive, err = content.FetchAll(ctx, repository.Blobs(), manifest.Layers[i])
		return err
	})
	return archive, err
}

// checkTag refuses a tag and a digest that name different charts. As in helm, the tag need not exist.
func checkTag(ctx context.Context, repository *remote.Repository, pin Pin) error {
	if pin.Tag == "" || pin.Digest == "" {
		return nil
	}
	tagged, err := repository.Resolve(ctx, asTag(pin.Tag))
	if errors.Is(err, errdef.ErrNotFound) {
		return nil
	}
	if err == nil && tagged.Digest.String() != pin.Digest {
		return fmt.Errorf("the tag %s names %s, not that digest; correct one of them, or give the digest alone", pin.Tag, tagged.Digest)
	}
	return err
}

// with connects over TLS. As with Docker, only a registry on loopback may do without.
func (r Registry) with(do func(*remote.Repository) error) error {
	address, err := url.Parse(r.URL)
	if err != nil {
		return errBadURL
	}
	repository, err := remote.NewRepository(address.Host + address.Path)
	if err != nil {
		return err
	}
	password, _ := address.User.Password()
	credential := auth.Credential{Username: address.User.Username(), Password: password}
	// The policy signs in at the registry, but only this client learns of its token service.
	if login, found := r.Policy.LoginAt(r.URL); found {
		credential.Username, credential.Password = login.Basic()
		credential.AccessToken = strings.TrimSpace(login.BearerToken)
	}
	repository.Client = &auth.Client{
		Client: r.Policy.Client(), Header: asStored(), Cache: auth.NewCache(),
		Credential: auth.StaticCredential(address.Host, credential),
	}
	err = do(repository)
	if errors.Is(err, http.ErrSchemeMismatch) && access.IsLoopback(address.Hostname()) {
		repository.PlainHTTP = true
		err = do(repository)
	}
	return err
}

// Explain adds a remedy to the failure of a source's own registry, where one is known.
func Explain(err error) error {
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	failure, failed := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound), answered && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden):
		return fmt.Errorf("%w; the token or password is missing, wrong or expired; give one in the URL, as oci://USER:TOKEN@HOST/REPO, or as oci.auth in a --config", err)
	case unknownCA:
		return fmt.Errorf("%w; give the registry's certificate authority as oci.auth.caFile", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%w; a registry needs TLS unless it is on loopback", err)
	case failed && failure.Op == "dial":
		return fmt.Errorf("%w; check the URL's host and port", err)
	}
	return err
}
