package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/helmrelease"
	"github.com/trimtab-dev/trimtab/sync/internal/takeover"
)

// HandBack undoes a takeover in one cluster. Its steps are to be taken as those of a Takeover are.
type HandBack struct {
	// Apps are those that let go of their objects.
	Apps []string
	// Resumes are the other tool's objects, children first, and Releases Helm's.
	Resumes  []render.ObjectName
	Releases []string

	cluster *Cluster
	job     Job
	records []*inventory.Record
	targets []takeover.Target
	seals   []helmrelease.Sealed
}

// PlanHandBack finds what a takeover has changed. It reads nothing of the source, and writes nothing.
func (c *Cluster) PlanHandBack(ctx context.Context, job Job) (*HandBack, error) {
	h := &HandBack{cluster: c, job: job}
	source := job.SourceName()
	client, err := c.clientFor(job.ServiceAccount, "")
	if err != nil {
		return nil, err
	}
	by := marker.TakeoverLabels(c.options.Origin, source)
	var recordsErr, targetsErr, sealsErr error
	h.records, recordsErr = c.store.Records(ctx, source, "")
	h.targets, targetsErr = takeover.Stopped(ctx, client, by)
	h.seals, sealsErr = helmrelease.Seals(ctx, client, by)
	for _, record := range h.records {
		h.Apps = append(h.Apps, record.App)
	}
	for _, target := range h.targets {
		h.Resumes = append(h.Resumes, target.Name())
	}
	for _, seal := range h.seals {
		h.Releases = append(h.Releases, seal.String())
	}
	return h, errors.Join(recordsErr, targetsErr, sealsErr, job.checkBinding(h.records))
}

// CheckFree refuses while a daemon follows the source.
func (h *HandBack) CheckFree(ctx context.Context) error {
	return h.cluster.checkNoDaemon(ctx, h.job.SourceName())
}

// Release marks each object as its earlier tool does, and then forgets it. It deletes none.
// all are the hand-backs of the same source in each of its clusters, this one included.
func (h *HandBack) Release(ctx context.Context, all []*HandBack) error {
	if h.Apps == nil {
		// A crash may have come after the last record had gone.
		source := h.job.SourceName()
		return errors.Join(h.cluster.state.DeleteSource(ctx, source), contact.Unmark(ctx, h.cluster.state, source))
	}
	teardown := Teardown{Source: h.job.SourceName(), Apps: h.Apps, ServiceAccount: h.job.ServiceAccount, Traces: h.job.Traces, Progress: h.job.Progress}
	stopped := slices.Clone(h.targets)
	for _, other := range all {
		if other != h {
			stopped = append(stopped, other.targets...)
		}
	}
	teardown.handBack = func(ctx context.Context, e *engine) error { return h.giveBack(ctx, e, stopped) }
	left, err := h.cluster.Teardown(ctx, teardown)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("the App %s has not let go of its objects: %s", left[0].App, left[0].Status.Message)
	}
	return err
}

func (h *HandBack) giveBack(ctx context.Context, e *engine, stopped []takeover.Target) error {
	for _, record := range e.cache.Records() {
		heir := takeover.HeirOf(record, stopped)
		for _, entry := range record.Entries {
			writer := helmrelease.WriterOf(h.seals, render.ParseRelease(entry.Release))
			if err := heir.GiveBack(ctx, e.client, e.source.Owner(record.App), entry, writer); err != nil {
				return fmt.Errorf("handing back %s: %w", entry.Key, err)
			}
		}
	}
	return nil
}

// Resume lets the other tool go on.
func (h *HandBack) Resume(ctx context.Context) error {
	client, err := h.cluster.clientFor(h.job.ServiceAccount, "")
	if err != nil {
		return err
	}
	for _, seal := range h.seals {
		if err := seal.Unseal(ctx, client); err != nil {
			return fmt.Errorf("unsealing helm's release %s: %w", seal, err)
		}
	}
	for _, target := range h.targets {
		if err := takeover.Resume(ctx, client, target); err != nil {
			return fmt.Errorf("resuming the %s: %w", target.Name(), err)
		}
		h.job.emit(event.Event{Action: event.Notice, Detail: "resumed the " + target.Name().String()})
	}
	return nil
}
