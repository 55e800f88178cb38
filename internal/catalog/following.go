package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// sourceNames are those that the cluster has a record of.
func (in *contents) sourceNames() (names []string) {
	for _, source := range in.sources {
		names = append(names, source.Name)
	}
	for _, record := range in.records {
		names = append(names, record.Source)
	}
	return slices.Compact(names)
}

// Following says whether a daemon follows a source in a cluster.
func (c *Catalog) Following(cluster, source string) contact.Following {
	for _, in := range c.clusters {
		if in.name == cluster {
			return in.daemons.Of(source, "")
		}
	}
	return contact.Following{}
}

// Left returns since when the daemon that followed the App no longer does, or the zero time.
func (f Found) Left() time.Time {
	return f.in.daemons.Of(f.Record.Source, f.Record.App).StaleSince(f.Record.Status.Since)
}

// Unheard returns a sentence if nobody is known to be there to take a request about the App.
func (f Found) Unheard() string {
	following := f.in.daemons.Of(f.Record.Source, f.Record.App)
	switch {
	case following.Live:
		return ""
	case following.Unknown:
		return "Nobody may be there to take it: " + f.in.daemons.Err.Error() + "."
	case f.in.daemons.Err != nil && following.Left.IsZero():
		return ""
	case f.Record.Source == trimsync.AdHoc:
		return "No daemon keeps the ad-hoc Apps, so nobody is there to take it until the next trimtab run."
	case f.Record.Terms.Home != "":
		return fmt.Sprintf("No daemon syncs the source %s, so nobody is there to take it until the next trimtab run of it.", f.Record.Source)
	case f.in.daemons.Of(f.Record.Source, "").Live:
		return fmt.Sprintf("No daemon syncs %s, so nobody is there to take it: that of the source %s follows only another App.", f.Record.App, f.Record.Source)
	}
	return fmt.Sprintf("No daemon syncs the source %s, so nobody is there to take it until the next trimtab apply or run of it.", f.Record.Source)
}

// summary says how a pool stands, and whether that is out of date.
func (in *contents) summary(handle *pool.Handle) pool.Summary {
	summary := handle.Summary(in.records)
	summary.StaleSince = in.daemons.Of(pool.SourceOf(summary.Source), "").StaleSince(time.Time{})
	summary.Stale = !summary.StaleSince.IsZero()
	return summary
}
