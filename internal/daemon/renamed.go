package daemon

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// checkPoolsName returns an error if a source's pools are those of a source that
// has been renamed. base is nil if the source has yet to be read.
func checkPoolsName(ctx context.Context, cluster *trimsync.Cluster, job trimsync.Job, base *source.Snapshot) error {
	records, err := cluster.Inventory().Records(ctx, "", "")
	if err != nil {
		return err
	}
	own := pool.SourceOf(job.SourceName())
	if base == nil || slices.ContainsFunc(records, func(r *inventory.Record) bool { return r.Source == own }) {
		return nil
	}
	if err := cluster.CheckName(ctx, job); err != nil {
		return err
	}
	// A source may have only pools, and the record of an instance does not say where it came from.
	declared := pool.Declared(job, cluster.Name(), base)
	kept := map[string]bool{}
	for _, name := range job.Configured {
		kept[pool.SourceOf(name)] = true
	}
	for _, record := range records {
		if record.Terms.Home == "" || kept[record.Source] || !slices.Contains(declared, record.Declaration.Set) {
			continue
		}
		kept[record.Source], err = cluster.Alive(ctx, record.Source)
		if err != nil {
			return err
		}
		if !kept[record.Source] {
			return fmt.Errorf("the Pool %s has instances under %s, which nobody keeps, and a source cannot be renamed; "+
				"give the source %s its earlier name again, or first delete those instances with trimtab teardown", record.Declaration.Set, record.Source, job.SourceName())
		}
	}
	return nil
}

// checkName returns an error if a source is recorded under another name in any cluster that can be reached.
func (f *forgeReporter) checkName(ctx context.Context) error {
	for name, to := range f.links {
		cluster := to.cluster()
		if cluster == nil {
			continue
		}
		if err := cluster.CheckName(ctx, f.jobs[name]); err != nil {
			return err
		}
	}
	return nil
}
