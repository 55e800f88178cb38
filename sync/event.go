package sync

import "github.com/trimtab-dev/trimtab/sync/event"

func (e *engine) emit(ev event.Event) {
	if e.job.Progress != nil {
		e.job.Progress(ev)
	}
}
