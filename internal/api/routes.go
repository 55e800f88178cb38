package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/show"
	trimsync "github.com/trimtab-dev/trimtab/sync"

	"github.com/trimtab-dev/trimtab/internal/demand"
	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/pool"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/inventory"
)

var clusterParameter = [2]string{"cluster", "Only this cluster"}

var routes = []route{
	post("/v1/deploy", "Apply and register an ad-hoc App", deploy),
	get("/v1/discover", "Find Apps and their services", [][2]string{
		{"name", "The whole name, as APP or SOURCE/APP"}, {"prefix", "The start of the name"}, {"contains", "A part of the name"},
		{"selector", "A label selector that one of the App's live objects matches"}, {"namespace", "One in which the App has an object"},
		{"owner", "The App's owner"}, clusterParameter,
	}, find),
	post("/v1/teardown", "Delete exactly what Apps' inventories list", tearDown),
	get("/v1/pools", "List the pools and their instances", [][2]string{clusterParameter}, listPools),
	post("/v1/pools/{pool}/claim", "Take a ready instance", claim),
	post("/v1/pools/{pool}/release", "Have an instance destroyed with its data", release),
}

// Scope is where and for how long a call works.
type Scope struct {
	// Cluster limits it to one cluster. A deploy needs it among several.
	Cluster string `json:"cluster,omitempty"`
	// Timeout is 10m by default, and at most 1h.
	Timeout string `json:"timeout,omitempty"`
}

var errTimeout = errors.New("gave up after the timeout")

// enter narrows a Setup and a context. The caller must call cancel if there is no error.
func (scope Scope) enter(ctx context.Context, s *setup.Setup) (_ context.Context, cancel func(), _ error) {
	timeout, err := time.ParseDuration(cmp.Or(scope.Timeout, "10m"))
	if err != nil || timeout <= 0 || timeout > time.Hour {
		return nil, nil, refuse(http.StatusBadRequest, "the timeout %.60q is not a duration such as 30s, up to 1h", scope.Timeout)
	}
	// A lone cluster may have its name only from itself.
	if lone := s.Destinations(nil); scope.Cluster != "" && len(lone) == 1 && lone[0].Name == "" {
		if cluster, err := s.Reach(ctx, lone[0]); err != nil || cluster.Name() == scope.Cluster {
			scope.Cluster = ""
		}
	}
	if scope.Cluster != "" {
		if !slices.ContainsFunc(s.Destinations(nil), func(c v1alpha1.Cluster) bool { return c.Name == scope.Cluster }) {
			return nil, nil, refuse(http.StatusBadRequest, "no cluster is called %.63q", scope.Cluster)
		}
		s.Only = scope.Cluster
	}
	ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w of %s; the same call goes on from here", errTimeout, timeout))
	return ctx, cancel, nil
}

// DeployRequest is the body of a deploy.
type DeployRequest struct {
	demand.Deployment
	Scope
}

func deploy(r *http.Request, s setup.Setup, request DeployRequest) (int, demand.Deployed, error) {
	if s.AdHoc.ServiceAccount == "" {
		return 0, demand.Deployed{}, refuse(http.StatusForbidden, "deploys are off; name the service account that they run as in the Configuration's adhoc.serviceAccount")
	}
	ctx, cancel, err := request.enter(r.Context(), &s)
	if err != nil {
		return 0, demand.Deployed{}, err
	}
	defer cancel()
	deployed, err := demand.Deploy(ctx, s, request.Deployment, demand.Caller{Name: "api", Progress: logged(trimsync.AdHoc, s.Only)})
	if deployed.Error != "" {
		return http.StatusUnprocessableEntity, deployed, err
	}
	return http.StatusOK, deployed, err
}

func logged(source, cluster string) func(trimsync.Event) {
	return func(e trimsync.Event) { show.Log(e, source, cmp.Or(cluster, "default")) }
}

func catalog(r *http.Request, s setup.Setup, filter *discover.Filter) (discover.Listing, error) {
	ctx, cancel, err := Scope{Cluster: r.FormValue("cluster")}.enter(r.Context(), &s)
	if err != nil {
		return discover.Listing{}, err
	}
	defer cancel()
	found, err := discover.Read(ctx, s)
	if err != nil {
		return discover.Listing{}, statusError{http.StatusServiceUnavailable, err}
	}
	if filter != nil {
		found.Select(ctx, *filter)
	}
	return found.List(), nil
}

func find(r *http.Request, s setup.Setup) (discover.Listing, error) {
	filter := discover.Filter{
		Name: r.FormValue("name"), Prefix: r.FormValue("prefix"), Contains: r.FormValue("contains"),
		Owner: r.FormValue("owner"), Namespace: r.FormValue("namespace"), Selector: r.FormValue("selector"),
	}
	if err := filter.Check(); err != nil {
		return discover.Listing{}, statusError{http.StatusBadRequest, err}
	}
	return catalog(r, s, &filter)
}

// TeardownRequest is the body of a teardown.
type TeardownRequest struct {
	demand.Selection
	Scope
	// DryRun only shows what would go.
	DryRun bool `json:"dryRun,omitempty"`
}

// TornDown is the reply to a teardown. An App that was gone already is not in it.
type TornDown struct {
	Apps []Removal `json:"apps"`
	// Error is set if something is left.
	Error string `json:"error,omitempty"`
}

// Removal is what becomes of one App's objects.
type Removal struct {
	Name    string          `json:"name"`
	Source  string          `json:"source"`
	Cluster string          `json:"cluster"`
	Changes []demand.Change `json:"changes"`
	// Gone is true once nothing of it is left.
	Gone bool `json:"gone"`
}

func tearDown(r *http.Request, s setup.Setup, request TeardownRequest) (int, TornDown, error) {
	reply := TornDown{Apps: []Removal{}}
	ctx, cancel, err := request.enter(r.Context(), &s)
	if err != nil {
		return 0, reply, err
	}
	defer cancel()
	teardown, err := demand.PlanTeardown(ctx, s, request.Selection)
	if err != nil {
		return 0, reply, err
	}
	for _, part := range teardown.Parts {
		part.Progress = logged(part.Source, part.Cluster.Name())
	}
	if !request.DryRun {
		err = teardown.Run(ctx)
	}
	for _, part := range teardown.Parts {
		for _, plan := range part.Plans {
			left := slices.ContainsFunc(part.Left, func(record *inventory.Record) bool { return record.App == plan.App })
			removal := Removal{Name: plan.App, Source: part.Source, Cluster: part.Cluster.Name(), Changes: []demand.Change{}, Gone: part.Ended && !left}
			for _, c := range plan.Changes {
				removal.Changes = append(removal.Changes, demand.Change{Key: c.Object, Action: c.Action, Reason: c.Reason})
			}
			if reply.Apps = append(reply.Apps, removal); request.DryRun && plan.Err != nil {
				err = errors.Join(err, plan.Err)
			}
		}
	}
	if err != nil {
		reply.Error = strings.ReplaceAll(err.Error(), "add --delete-data", "set deleteData")
		return http.StatusUnprocessableEntity, reply, nil
	}
	return http.StatusOK, reply, nil
}

// Pools is the reply that lists them.
type Pools struct {
	Pools  []pool.Summary   `json:"pools"`
	Errors []discover.Error `json:"errors"`
}

func listPools(r *http.Request, s setup.Setup) (Pools, error) {
	listing, err := catalog(r, s, nil)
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
	handle, err := discover.Pool(ctx, s, strings.TrimPrefix(request.Source+"/"+r.PathValue("pool"), "/"))
	if err != nil {
		return 0, pool.Claim{}, err
	}
	claim, err := do(ctx, handle)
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
