package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/setup"
)

// Pools is the reply that lists them.
type Pools struct {
	Pools  []pool.Summary  `json:"pools"`
	Errors []catalog.Error `json:"errors"`
}

func listPools(r *http.Request, s setup.Setup) (Pools, error) {
	listing, err := readListing(r, s, nil)
	return Pools{append([]pool.Summary{}, listing.Pools...), listing.Errors}, err
}

// ClaimRequest is the body of a claim.
type ClaimRequest struct {
	User string `json:"user" jsonschema:"required"`
	// Source is needed where several have a pool of that name.
	Source string `json:"source,omitempty"`
	Scope
}

// ReleaseRequest is the body of a release.
type ReleaseRequest struct {
	ClaimRequest
	// Wait has the reply wait until the instance is gone.
	Wait bool `json:"wait,omitempty"`
}

func (request ClaimRequest) with(r *http.Request, s setup.Setup, do func(context.Context, *pool.Handle) (pool.Claim, error)) (int, pool.Claim, error) {
	if err := naming.CheckUser(request.User); err != nil {
		return 0, pool.Claim{}, refuse(http.StatusBadRequest, "the user %w", err)
	}
	ctx, cancel, err := request.enter(r.Context(), &s)
	if err != nil {
		return 0, pool.Claim{}, err
	}
	defer cancel()
	handle, err := catalog.Pool(ctx, s, strings.TrimPrefix(request.Source+"/"+r.PathValue("pool"), "/"))
	if err != nil {
		return 0, pool.Claim{}, err
	}
	claim, err := do(ctx, handle)
	if err != nil && handle.Unheard != "" {
		err = fmt.Errorf("%w. %s", err, handle.Unheard)
	}
	return http.StatusOK, claim, err
}

func claim(r *http.Request, s setup.Setup, request ClaimRequest) (int, pool.Claim, error) {
	return request.with(r, s, func(ctx context.Context, h *pool.Handle) (pool.Claim, error) { return h.Claim(ctx, request.User, nil) })
}

func release(r *http.Request, s setup.Setup, request ReleaseRequest) (int, pool.Claim, error) {
	return request.with(r, s, func(ctx context.Context, h *pool.Handle) (pool.Claim, error) {
		return h.Release(ctx, request.User, request.Wait)
	})
}
