// Package discover finds Apps in the clusters' inventories, and gives them the
// shape that list and status print as JSON.
package discover

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/pool"

	"github.com/trimtab-dev/trimtab/inventory"
)

// App is one row of list.
type App struct {
	Name     string           `json:"name"`
	Cluster  string           `json:"cluster"`
	Source   string           `json:"source"`
	Revision string           `json:"revision"`
	Phase    inventory.Phase  `json:"phase"`
	Health   inventory.Health `json:"health"`
	Message  string           `json:"message"`
	Held     []Held           `json:"held"`
	// Stale is true while the daemon cannot reach the cluster, and the rest is the last that was known.
	Stale bool `json:"stale,omitempty"`
	// URL is where its first route leads, or else its foremost Service.
	URL string `json:"url"`
	// Owner and Expires are for an App that no source declares.
	Owner   string    `json:"owner,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Services are its live Services and routes. Only a discovery has them.
	Services []Service `json:"services,omitzero"`
}

// Service is a Service or a route.
type Service struct {
	inventory.Key
	// URL is where it is reached. That of a Service is inside the cluster, unless it has a load balancer.
	URL string `json:"url"`
}

// Held is a held deletion.
type Held struct {
	inventory.Key
	Reason string `json:"reason"`
}

func (h Held) String() string { return h.Key.String() + ": " + h.Reason }

// Detail is what status says of an App.
type Detail struct {
	App
	Since          time.Time           `json:"since,omitzero"`
	Location       string              `json:"location"`
	Path           string              `json:"path"`
	SourceRevision string              `json:"sourceRevision"`
	SourceError    string              `json:"sourceError,omitempty"`
	ReportError    string              `json:"reportError,omitempty"`
	Problems       []inventory.Problem `json:"problems"`
	Notices        []string            `json:"notices"`
	Objects        []inventory.Key     `json:"objects"`
	History        []inventory.Outcome `json:"history"`
	// RollbackTargets are the revisions that are stored and were healthy.
	RollbackTargets []string             `json:"rollbackTargets"`
	Connection      inventory.Connection `json:"connection,omitzero"`
}

// Error is something that is wrong with a cluster, a kind in it, or a source as a whole.
type Error struct {
	Cluster string `json:"cluster"`
	Source  string `json:"source"`
	Kind    string `json:"kind,omitempty"`
	Message string `json:"message"`
}

// Listing is what list prints.
type Listing struct {
	Apps   []App          `json:"apps"`
	Errors []Error        `json:"errors"`
	Pools  []pool.Summary `json:"pools,omitempty"`
	// Clusters say how a daemon stands with each, where one has said so.
	Clusters []inventory.Connection `json:"clusters,omitempty"`
}

// Row gives a record's row.
func Row(cluster string, record *inventory.Record) App {
	status := record.Status
	return App{
		Name: record.App, Cluster: cluster, Source: record.Source, Held: HeldIn(record), URL: record.Declaration.URL, Owner: record.Terms.Owner, Expires: record.Terms.Expires,
		Revision: status.Revision, Phase: status.Phase, Health: status.Health, Message: status.Message,
	}
}

// Row gives the App's row. A suspension shows at once, whether or not a daemon has seen it.
func (f Found) Row() App {
	row := Row(f.in.name, f.Record)
	if wish, suspended := f.in.requests[f.Source].Suspension(f.App); suspended {
		row.Phase, row.Message = inventory.Suspended, "suspended "+wish.String()
	} else if row.Phase == inventory.Suspended && f.Cluster != nil {
		row.Phase, row.Message = inventory.Pending, "resumed; waiting for the daemon or the next apply"
	}
	row.Services = f.services
	row.Stale = f.Cluster == nil || f.in.connection.Attempts > 0
	return row
}

// HeldIn lists a record's held deletions.
func HeldIn(record *inventory.Record) []Held {
	held := []Held{}
	for _, entry := range record.Held() {
		held = append(held, Held{entry.Key, entry.Hold.Reason})
	}
	return held
}

// Detail gives all that is known of the App.
func (f Found) Detail() Detail {
	record, sources := f.Record, f.in.sources
	d := Detail{
		App: f.Row(), Connection: f.in.connection, History: append([]inventory.Outcome{}, record.History...), RollbackTargets: []string{}, Since: record.Status.Since, Location: record.Settings.Location, Path: record.Declaration.Path,
		Problems: append([]inventory.Problem{}, record.Status.Problems...), Notices: append([]string{}, record.Status.Notices...), Objects: []inventory.Key{},
	}
	if i := slices.IndexFunc(sources, func(s inventory.Source) bool { return s.Name == record.Source }); i >= 0 {
		d.SourceRevision, d.SourceError, d.ReportError = sources[i].Revision, sources[i].Error, sources[i].ReportError
	}
	for _, output := range record.Outputs {
		if output.Healthy {
			d.RollbackTargets = append(d.RollbackTargets, output.Revision)
		}
	}
	for _, entry := range record.Entries {
		d.Objects = append(d.Objects, entry.Key)
	}
	return d
}

// Short abbreviates a commit, and leaves a directory's revision whole.
func Short(revision string) string {
	if strings.Contains(revision, ":") {
		return revision
	}
	return fmt.Sprintf("%.12s", revision)
}
