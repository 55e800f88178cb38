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
	"k8s.io/client-go/kubernetes/scheme"
)

// Kind is a kind as the cluster serves it at one version.
type Kind struct {
	schema.GroupKind
	Version, Resource string
	Namespaced        bool
	// HasStatus is true if it has a status subresource.
	HasStatus bool
	// Stored is false for kinds such as metrics and reviews, which hold nothing
	// that could be listed and deleted.
	Stored bool
}

// BuiltIn reports whether a group is part of Kubernetes itself.
func BuiltIn(group string) bool {
	return builtInGroups()[group] || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

var builtInGroups = sync.OnceValue(func() map[string]bool {
	groups := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		groups[kind.Group] = true
	}
	return groups
})

// ErrNoKind means that discovery answered for the group, and has no such kind
// or version.
var ErrNoKind = errors.New("the cluster does not serve it")

// kinds caches discovery. client-go's REST mapper cannot serve: it hides the
// difference between a kind that is gone and a group that does not answer.
type kinds struct {
	client  *discovery.DiscoveryClient
	current atomic.Pointer[catalog]
	loading sync.Mutex
}

type catalog struct {
	asOf     time.Time
	versions map[schema.GroupKind][]Kind // the preferred version first
	failed   map[schema.GroupVersion]error
}

func (k *kinds) expire() { k.current.Store(nil) }

// load returns a catalog that was asked for no earlier than since.
func (k *kinds) load(ctx context.Context, since time.Time) (*catalog, error) {
	if c := k.current.Load(); c != nil && !c.asOf.Before(since) {
		return c, nil
	}
	k.loading.Lock()
	defer k.loading.Unlock()
	if c := k.current.Load(); c != nil && !c.asOf.Before(since) {
		return c, nil
	}
	c := &catalog{asOf: time.Now(), versions: map[schema.GroupKind][]Kind{}}
	groups, lists, err := k.client.ServerGroupsAndResourcesWithContext(ctx)
	var partial bool
	if c.failed, partial = discovery.GroupDiscoveryFailedErrorGroups(err); err != nil && !partial {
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
	if c.versions[Namespace.GroupKind] == nil || c.versions[CRD.GroupKind] == nil {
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
		kind := Kind{
			GroupKind: schema.GroupKind{Group: group, Kind: r.Kind},
			Version:   version, Resource: r.Name, Namespaced: r.Namespaced,
			HasStatus: slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" }),
			Stored:    slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete"),
		}
		c.versions[kind.GroupKind] = append(c.versions[kind.GroupKind], kind)
	}
}

func (c *catalog) find(gvk schema.GroupVersionKind) (Kind, error) {
	var served []string
	for _, kind := range c.versions[gvk.GroupKind()] {
		if gvk.Version == "" || gvk.Version == kind.Version {
			return kind, nil
		}
		served = append(served, kind.Version)
	}
	for version := range c.failed {
		if version.Group == gvk.Group && (gvk.Version == "" || gvk.Version == version.Version) {
			return Kind{}, fmt.Errorf("the API %s does not answer; check its APIService", version)
		}
	}
	if served != nil {
		return Kind{}, fmt.Errorf("%s in %s: %w, only %s; change its apiVersion", gvk.Kind, gvk.GroupVersion(), ErrNoKind, strings.Join(served, " and "))
	}
	return Kind{}, fmt.Errorf("%s in %s: %w; check the spelling, or add its CRD", gvk.Kind, gvk.GroupVersion(), ErrNoKind)
}

// Kind looks a kind up, at its preferred version if gvk has none. It reports
// a kind missing only on the word of discovery made after since.
func (c *Client) Kind(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (kind Kind, err error) {
	for _, asOf := range []time.Time{{}, since} {
		var known *catalog
		if known, err = c.kinds.load(ctx, asOf); err != nil {
			return Kind{}, err
		}
		if kind, err = known.find(gvk); err == nil {
			break
		}
	}
	return kind, err
}

// Kinds returns every kind as of since, sorted, and the APIs that do not answer.
func (c *Client) Kinds(ctx context.Context, since time.Time) ([]Kind, []schema.GroupVersion, error) {
	known, err := c.kinds.load(ctx, since)
	if err != nil {
		return nil, nil, err
	}
	var all []Kind
	for _, versions := range known.versions {
		all = append(all, versions[0])
	}
	slices.SortFunc(all, func(a, b Kind) int { return strings.Compare(a.String(), b.String()) })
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
		names, failed = append(names, api.String()), append(failed, api)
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

func builtInKind(group, kind, resource string) Kind {
	return Kind{GroupKind: schema.GroupKind{Group: group, Kind: kind}, Version: "v1", Resource: resource, Stored: true}
}

// Kinds that every cluster serves, for use without discovery.
var (
	Namespace  = builtInKind("", "Namespace", "namespaces")
	ConfigMap  = builtInKind("", "ConfigMap", "configmaps")
	Pod        = builtInKind("", "Pod", "pods")
	Event      = builtInKind("", "Event", "events")
	Claim      = builtInKind("", "PersistentVolumeClaim", "persistentvolumeclaims")
	Volume     = builtInKind("", "PersistentVolume", "persistentvolumes")
	ReplicaSet = builtInKind("apps", "ReplicaSet", "replicasets")
	APIService = builtInKind("apiregistration.k8s.io", "APIService", "apiservices")
	CRD        = builtInKind("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions")
)

// NamespaceBody is the manifest of a bare Namespace.
func NamespaceBody(name string) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
}
