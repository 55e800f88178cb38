package sync

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// watchPatience is how long a watch may fail before the Apps that rest on it say so.
const watchPatience = 30 * time.Second

// Watching implements kube.Monitor.
func (k *kindView) Watching() {
	k.mu.Lock()
	k.brokenSince = time.Time{}
	k.mu.Unlock()
	k.setTrouble("")
}

// Interrupted implements kube.Monitor.
func (k *kindView) Interrupted(err error) {
	k.mu.Lock()
	if k.brokenSince.IsZero() {
		k.brokenSince = time.Now()
	}
	lasting := time.Since(k.brokenSince) > watchPatience && k.trouble == ""
	k.mu.Unlock()
	if lasting || kube.Unwatchable(err) {
		k.setTrouble(fmt.Sprintf("%s cannot be watched, so drift and health are seen only when they can next be listed: %v", k.kind.Resource, err))
	}
}

// setTrouble has the Apps with objects of the kind look again, if it is news.
func (k *kindView) setTrouble(trouble string) {
	owners := map[marker.Owner]bool{}
	k.mu.Lock()
	if k.trouble != trouble {
		for _, object := range k.objects {
			owners[object.owner] = true
		}
	}
	k.trouble = trouble
	k.mu.Unlock()
	for owner := range owners {
		k.view.changed(owner)
	}
}

// watchNotices say which of the kinds that a pass has used are not being watched.
func watchNotices(kinds map[place]served) (notices []string) {
	for _, s := range kinds {
		if s.view == nil {
			continue
		}
		s.view.mu.Lock()
		if s.view.trouble != "" {
			notices = append(notices, truncate(s.view.trouble))
		}
		s.view.mu.Unlock()
	}
	slices.Sort(notices)
	return slices.Compact(notices)
}
