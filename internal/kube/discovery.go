package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// discoveryCache caches discovery. client-go's REST mapper cannot serve: it hides the
// difference between a kind that is gone and a group that does not answer.
type discoveryCache struct {
	client  *discovery.DiscoveryClient
	current atomic.Pointer[catalog]
	loading sync.Mutex
}

type catalog struct {
	asOf     time.Time
	versions map[schema.GroupKind][]kinds.Kind // the preferred version first
	failed   map[schema.GroupVersion]error
}

func (k *discoveryCache) expire() { k.current.Store(nil) }

// load returns a catalog that was asked for no earlier than since.
func (k *discoveryCache) load(ctx context.Context, since time.Time) (*catalog, error) {
	if c := k.current.Load(); c != nil && !c.asOf.Before(since) {
		return c, nil
	}
	k.loading.Lock()
	defer k.loading.Unlock()
	if c := k.current.Load(); c != nil && !c.asOf.Before(since) {
		return c, nil
	}
	c := &catalog{asOf: time.Now(), versions: map[schema.GroupKind][]kinds.Kind{}}
	groups, lists, err := k.client.ServerGroupsAndResourcesWithContext(ctx)
	var partial bool
	c.failed, partial = discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	byVersion := map[string]*metav1.APIResourceList{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list
	}
	for _, group := range groups {
		for _, version := range group.Versions {
			if list := byVersion[version.GroupVersion]; list != nil {
				c.add(group.Name, version.Version, list.APIResources)
			}
		}
	}
	// client-go takes a 404 for /api or /apis as a cluster without those groups.
	if c.versions[kinds.Namespace.GroupKind] == nil || c.versions[kinds.CRD.GroupKind] == nil {
		return nil, errors.New("asking the cluster for its kinds: the answer is incomplete")
	}
	k.current.Store(c)
	return c, nil
}

func (c *catalog) add(group, version string, resources []metav1.APIResource) {
	for _, r := range resources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		kind := kinds.Kind{
			GroupKind: schema.GroupKind{Group: group, Kind: r.Kind},
			Version:   version, Resource: r.Name, Namespaced: r.Namespaced,
			HasStatus: slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" }),
			Stored:    slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete"),
		}
		c.versions[kind.GroupKind] = append(c.versions[kind.GroupKind], kind)
	}
}

func (c *catalog) find(gvk schema.GroupVersionKind) (kinds.Kind, error) {
	var served []string
	for _, kind := range c.versions[gvk.GroupKind()] {
		if gvk.Version == "" || gvk.Version == kind.Version {
			return kind, nil
		}
		served = append(served, kind.Version)
	}
	for version := range c.failed {
		if version.Group == gvk.Group && (gvk.Version == "" || gvk.Version == version.Version) {
			return kinds.Kind{}, fmt.Errorf("the API %s does not answer; check its APIService", version)
		}
	}
	if served != nil {
		return kinds.Kind{}, fmt.Errorf("%s in %s: %w, only %s; change its apiVersion", gvk.Kind, gvk.GroupVersion(), kinds.ErrNoKind, strings.Join(served, " and "))
	}
	return kinds.Kind{}, fmt.Errorf("%s in %s: %w; check the spelling, or add its CRD", gvk.Kind, gvk.GroupVersion(), kinds.ErrNoKind)
}

// Kind looks a kind up, at its preferred version if gvk has none. It reports
// a kind missing only on the word of discovery made after since.
func (c *Client) Kind(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (kind kinds.Kind, err error) {
	for _, asOf := range []time.Time{{}, since} {
		var known *catalog
		known, err = c.kinds.load(ctx, asOf)
		if err != nil {
			return kinds.Kind{}, err
		}
		kind, err = known.find(gvk)
		if err == nil {
			break
		}
	}
	return kind, err
}

// Kinds returns every kind as of since, sorted, and the APIs that do not answer.
func (c *Client) Kinds(ctx context.Context, since time.Time) ([]kinds.Kind, []schema.GroupVersion, error) {
	known, err := c.kinds.load(ctx, since)
	if err != nil {
		return nil, nil, err
	}
	var all []kinds.Kind
	for _, versions := range known.versions {
		all = append(all, versions[0])
	}
	slices.SortFunc(all, func(a, b kinds.Kind) int { return strings.Compare(a.String(), b.String()) })
	failed := slices.SortedFunc(maps.Keys(known.failed), func(a, b schema.GroupVersion) int { return strings.Compare(a.String(), b.String()) })
	return all, failed, nil
}

// Served lists each GROUP/VERSION and GROUP/VERSION/KIND as of since, sorted,
// and the APIs that do not answer.
func (c *Client) Served(ctx context.Context, since time.Time) (names []string, failed []schema.GroupVersion, err error) {
	known, err := c.kinds.load(ctx, since)
	if err != nil {
		return nil, nil, err
	}
	for _, versions := range known.versions {
		for _, kind := range versions {
			api := kind.WithVersion(kind.Version).GroupVersion().String()
			names = append(names, api, api+"/"+kind.Kind)
		}
	}
	for api := range known.failed {
		names = append(names, api.String())
		failed = append(failed, api)
	}
	slices.Sort(names)
	return slices.Compact(names), failed, nil
}

// Version returns the server's version, such as v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	info, err := c.kinds.client.ServerVersionWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("asking the cluster for its version: %w", err)
	}
	return info.GitVersion, nil
}

// NamespaceBody is the manifest of a bare Namespace.
func NamespaceBody(name string) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
}
