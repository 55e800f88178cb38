package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/binding"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// CheckName returns an error if a job is new to the cluster by its name alone.
// All that is known of a source is kept under its name, so under another its
// finished Jobs would run again and its guests would never go. Run checks it itself.
func (c *Cluster) CheckName(ctx context.Context, job Job) error {
	records, err := c.store.Records(ctx, "", "")
	if err != nil {
		return err
	}
	name := job.SourceName()
	records = list.Filter(records, hasObjects)
	if slices.ContainsFunc(records, func(r *inventory.Record) bool { return r.Source == name }) {
		return nil
	}
	key, err := c.state.Key(ctx)
	if err != nil {
		return err
	}
	settings := job.settingsIn(c.Name(), key)
	source := binding.Source{Settings: settings, App: job.App, Configured: job.Configured, DeclaresApps: job.Apps != nil}
	alive := map[string]bool{}
	for _, record := range records {
		likeness := source.Likeness(record)
		if likeness == binding.Similar && !alive[record.Source] {
			alive[record.Source], err = c.Alive(ctx, record.Source)
			if err != nil {
				return err
			}
		}
		if likeness == binding.Identical || likeness == binding.Similar && !alive[record.Source] {
			return refusal{fmt.Errorf("the source %s is recorded in this cluster as %s, with the App %s from %s (path %s), and a source cannot be renamed; "+
				"call it %[2]s again, or first delete its Apps with trimtab teardown", name, record.Source, record.App, settings.Location, settings.Path)}
		}
	}
	return nil
}

// Alive reports whether a process holds a source's Lease and goes on renewing it.
// It may take half a minute to tell.
func (c *Cluster) Alive(ctx context.Context, source string) (bool, error) {
	return (&lease.Lease{Client: c.leases, Name: c.state.LeaseName(source, "")}).Alive(ctx)
}
