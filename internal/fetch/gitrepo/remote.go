package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

func (r *Repo) fetchRemote(ctx context.Context, ref string) (Tip, error) {
	if r.cache.pinned != "" && r.cache.pinned == ref {
		return r.cache.tip, nil
	}
	session, hangUp, err := dial(ctx, r, transport.Transport.NewUploadPackSession)
	if err != nil {
		return Tip{}, err
	}
	defer hangUp()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return Tip{}, noRef(ref)
	}
	if err != nil {
		return Tip{}, err
	}
	refs, err := advertised.AllReferences()
	if err != nil {
		return Tip{}, err
	}

	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	found, err := r.findRef(refs, ref)
	switch {
	case errors.Is(err, ErrNoRef) && commitID.MatchString(ref):
		return r.fetchCommit(ctx, session, request, advertised, ref)
	case err != nil:
		return Tip{}, err
	}
	if found.Hash() != r.cache.wanted {
		request.Wants = []plumbing.Hash{found.Hash()}
		if shallow(request, advertised) && r.cache.reusable() {
			request.Haves = []plumbing.Hash{r.cache.tip.Commit}
			request.Shallows = request.Haves
			// A server leaves out the files that we have only if it can see our commit as a parent.
			request.Depth = packp.DepthCommits(2)
		}
		if err := r.download(ctx, session, request); err != nil {
			return Tip{}, err
		}
	}
	tip, err := r.peel(found.Hash(), found.Name())
	if err != nil {
		return Tip{}, err
	}
	// A tag that a range has picked was not followed by name.
	tip.Pinned = found.Name().IsTag() && r.followed.ref == ref
	r.cache.wanted = found.Hash()
	r.cache.tip = tip
	return tip, nil
}

// fetchCommit fetches a commit by its ID: alone where the server allows that,
// else with the history of every ref.
func (r *Repo) fetchCommit(ctx context.Context, session transport.UploadPackSession, request *packp.UploadPackRequest, advertised *packp.AdvRefs, id string) (Tip, error) {
	if plumbing.IsHash(id) && advertised.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		request.Wants = []plumbing.Hash{plumbing.NewHash(id)}
		shallow(request, advertised)
	} else {
		request.Wants = slices.Collect(maps.Values(advertised.References))
	}
	if err := r.download(ctx, session, request); err != nil {
		return Tip{}, err
	}
	tip, err := r.findCommit(id)
	if err == nil {
		tip.Pinned = true
		r.cache.pinned = id
		r.cache.tip = tip
	}
	return tip, err
}

// shallow asks for no history, if the server can leave it out.
func shallow(request *packp.UploadPackRequest, advertised *packp.AdvRefs) bool {
	if !advertised.Capabilities.Supports(capability.Shallow) {
		return false
	}
	request.Depth = packp.DepthCommits(1)
	return request.Capabilities.Set(capability.Shallow) == nil
}

func (r *Repo) download(ctx context.Context, session transport.UploadPackSession, request *packp.UploadPackRequest) error {
	r.cache.forget() // until this succeeds
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	switch {
	case request.Capabilities.Supports(capability.Sideband64k):
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	case request.Capabilities.Supports(capability.Sideband):
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	return r.keep(pack, len(request.Haves) == 0)
}

func (r *Repo) pushRemote(ctx context.Context, branch plumbing.ReferenceName, parent, commit plumbing.Hash, objects *memory.Storage) error {
	session, hangUp, err := dial(ctx, r, transport.Transport.NewReceivePackSession)
	if err != nil {
		return err
	}
	defer hangUp()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	if advertised.References[branch.String()] != parent {
		return fmt.Errorf("%s has moved", branch.Short())
	}

	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, objects, false).Encode(slices.Collect(maps.Keys(objects.Objects)), 0); err != nil {
		return err
	}
	request := packp.NewReferenceUpdateRequestFromCapabilities(advertised.Capabilities)
	request.Commands = []*packp.Command{{Name: branch, Old: parent, New: commit}}
	request.Packfile = io.NopCloser(&pack)
	_, err = session.ReceivePack(ctx, request)
	return err
}
