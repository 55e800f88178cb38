package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// searchLasts is how long one search serves. One that is incomplete lasts twice as long as the one before.
const searchLasts = 10 * time.Second

var incompleteSearches = await.Backoff(searchLasts, time.Hour)

// Search finds a source's objects by their labels, once for all the Apps that have lost their records together.
type Search struct {
	// Client has trimtab's own identity.
	Client *kube.Client
	Source *work.Source

	mu   sync.Mutex
	last Finds
	// failures counts the searches in a row that were incomplete.
	failures int
}

// Finds are the result of a search.
type Finds struct {
	// ByApp has an entry for each object, whose deletion would be held.
	ByApp map[string][]inventory.Entry
	// Complete is false if an outage has kept a kind from being listed. A kind that is forbidden is passed over.
	Complete bool
	// Until is when the next search may be made.
	Until time.Time
}

// Run returns the last finds while they last.
func (s *Search) Run(ctx context.Context) Finds {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.last.Until) {
		return s.last
	}
	s.last = s.find(ctx)
	s.failures++
	if s.last.Complete {
		s.failures = 0
	}
	s.last.Until = time.Now().Add(max(searchLasts, await.Pause(incompleteSearches, s.failures)))
	return s.last
}

func (s *Search) find(ctx context.Context) Finds {
	served, unanswered, err := s.Client.Kinds(ctx, time.Now().Add(-searchLasts))
	served = list.Filter(served, func(kind kinds.Kind) bool { return kind.Stored && kind.Kind != "Event" })
	selector := labels.Set{marker.OriginLabel: s.Source.Origin, marker.SourceLabel: s.Source.Name}.String()
	lists, failures := parallel.Map(8, served, func(kind kinds.Kind) ([]*kube.Object, error) {
		objects, _, err := s.Client.List(ctx, kube.Query{Kind: kind, Labels: selector})
		if err != nil && fault.Classify(err) != fault.Transient {
			return nil, nil
		}
		return objects, err
	})
	found := Finds{ByApp: map[string][]inventory.Entry{}, Complete: errors.Join(append(failures, err)...) == nil && len(unanswered) == 0}
	for i, kind := range served {
		for _, object := range lists[i] {
			if !fields.Read(kind.Kind, &object.ObjectMeta).Managed() {
				continue
			}
			entry := work.UnrecordedEntry(keyOf(kind, object))
			entry.Resource = kind.Resource
			entry.UID = string(object.UID)
			entry.Adopted = true
			app := marker.OwnerOf(object).App
			found.ByApp[app] = append(found.ByApp[app], entry)
		}
	}
	return found
}
