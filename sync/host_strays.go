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
	record := inventory.Record{Source: h.base.name, App: name}
	if e := h.engines[name]; e != nil {
		e.close()
		record = *cmp.Or(e.record(name), &record)
	}
	record.Terms.Home = name
	record.Declaration.Set = set
	record.Entries = []inventory.Entry{unrecordedEntry(namespaceKey(name))}
	e, err := h.open(name, record.Terms, &record)
	if err != nil {
		return err
	}
	delete(h.strays, name)
	e.publish(statement{settled: true, alone: true})
	return nil
}
