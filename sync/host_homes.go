package sync

import (
	"cmp"
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Homes returns the namespaces that were made for a source's guests, whether or not
// a record lists them. An account that may not list namespaces finds none.
func (c *Cluster) Homes(ctx context.Context, source string) (map[string]bool, error) {
	own := labels.Set{marker.OriginLabel: c.options.Origin, marker.SourceLabel: source}
	found, _, err := c.client.List(ctx, kube.Query{Kind: kinds.Namespace, Labels: own.String()})
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	homes := map[string]bool{}
	for _, home := range found {
		if marker.OwnerOf(home).App == home.Name && home.DeletionTimestamp == nil {
			homes[home.Name] = true
		}
	}
	return homes, nil
}

// Vacant reports whether a namespace could be the Home of the guest of that name.
func (h *Host) Vacant(ctx context.Context, name string) (bool, error) {
	found, err := h.cluster.client.Get(ctx, kube.Ref{Kind: kinds.Namespace, Name: name})
	own := marker.Owner{Origin: h.cluster.options.Origin, Source: h.shared.job.Name, App: name}
	return found == nil && err == nil || found != nil && marker.OwnerOf(found) == own, err
}

// Strays returns the guests that have a Home which, as of the last call of Guests, no record lists.
func (h *Host) Strays() map[string]bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.strays)
}

// RemoveStray starts to delete one of the Strays. Until it is gone, its record names that set, if any.
func (h *Host) RemoveStray(name, set string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.strays[name] {
		return nil
	}
	h.stop(name)
	record := *cmp.Or(h.stopped[name], &inventory.Record{Source: h.shared.job.Name, App: name})
	record.Terms.Home = name
	record.Declaration.Set = set
	record.Entries = []inventory.Entry{work.UnrecordedEntry(desired.NamespaceKey(name))}
	h.stopped[name] = &record
	e, err := h.open(name, record.Terms)
	if err != nil {
		return err
	}
	delete(h.strays, name)
	e.cache.Publish(noGuest)
	return nil
}
