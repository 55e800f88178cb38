package live

import (
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// watchPatience is how long a watch may fail before the Apps that rest on it say so.
const watchPatience = 30 * time.Second

// Watching implements kube.Monitor.
func (w *Watch) Watching() {
	w.mu.Lock()
	w.brokenSince = time.Time{}
	w.mu.Unlock()
	w.setTrouble("")
}

// Interrupted implements kube.Monitor.
func (w *Watch) Interrupted(err error) {
	w.mu.Lock()
	if w.brokenSince.IsZero() {
		w.brokenSince = time.Now()
	}
	if w.unlisted {
		w.outageAt = time.Now()
	}
	w.unlisted = true
	lasting := time.Since(w.brokenSince) > watchPatience && w.trouble == ""
	w.mu.Unlock()
	if lasting || kube.Unwatchable(err) {
		w.setTrouble(fmt.Sprintf("%s cannot be watched, so drift and health are seen only when they can next be listed: %v", w.kind.Resource, err))
	}
}

// setTrouble has the Apps with objects of the kind look again, if it is news.
func (w *Watch) setTrouble(trouble string) {
	owners := map[marker.Owner]bool{}
	w.mu.Lock()
	if w.trouble != trouble {
		for _, object := range w.objects {
			owners[object.Owner] = true
		}
	}
	w.trouble = trouble
	w.mu.Unlock()
	for owner := range owners {
		w.view.changed(owner)
	}
}

func (w *Watch) currentTrouble() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trouble
}

// lastOutage is zero if the kind could always be listed. A watch that is merely cut off loses nothing.
func (w *Watch) lastOutage() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outageAt
}
