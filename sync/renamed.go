package sync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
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
	alive := map[string]bool{}
	for _, record := range records {
		likeness := job.likeness(settings, record)
		if likeness == similar && !alive[record.Source] {
			alive[record.Source], err = c.Alive(ctx, record.Source)
			if err != nil {
				return err
			}
		}
		if likeness == identical || likeness == similar && !alive[record.Source] {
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

// likeness is how far a job resembles the source of another's record.
type likeness int

const (
	distinct likeness = iota
	// similar sources differ in their ref or variables. One that nobody syncs any
	// more has been replaced by the other.
	similar
	// identical sources declare the same objects.
	identical
)

// likeness takes the job's settings with their Rest.
func (j Job) likeness(settings inventory.Settings, record *inventory.Record) likeness {
	was := record.Settings
	switch {
	case slices.Contains(j.Configured, record.Source), j.App != "" && j.App != record.App:
		return distinct
	case was == settings:
		return identical
	case was.Location != settings.Location, was.Path != settings.Path, was.Namespace != settings.Namespace, j.Configured == nil:
		return distinct
	case was.Rest != settings.Rest && (j.Apps != nil || strings.HasPrefix(record.Declaration.Position, rendering.ConfiguredApps)):
		return distinct // each may pick its own Apps from one repository
	}
	return similar
}
