// Package discover finds Apps in a cluster's inventory, and gives them the
// shape that list and status print as JSON.
package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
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
	// URL is empty: no App declares an address.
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
}

// Error is something that is wrong with a source as a whole.
type Error struct {
	Cluster string `json:"cluster"`
	Source  string `json:"source"`
	Message string `json:"message"`
}

// Listing is what list prints.
type Listing struct {
	Apps   []App   `json:"apps"`
	Errors []Error `json:"errors"`
}

// Catalog is an origin's Apps in one cluster.
type Catalog struct {
	cluster string
	Records []*inventory.Record
	sources []inventory.Source
}

// Read reads the inventory.
func Read(ctx context.Context, cluster *trimsync.Cluster) (*Catalog, error) {
	records, err := cluster.Inventory().Records(ctx, "", "")
	if err != nil {
		return nil, err
	}
	sources, err := cluster.Inventory().Sources(ctx, "")
	return &Catalog{cluster: cluster.Name(), Records: records, sources: sources}, err
}

// NotFoundError means that no App has a name.
type NotFoundError struct{ name, cluster string }

func (e NotFoundError) Error() string {
	return fmt.Sprintf("there is no App %s in the cluster %s; trimtab list shows those of this --origin", e.name, e.cluster)
}

// Find returns the App called SOURCE/APP, or APP where that is unique.
func (c *Catalog) Find(name string) (*inventory.Record, error) {
	var found *inventory.Record
	var names []string
	for _, record := range c.Records {
		if full := record.Source + "/" + record.App; name == full || name == record.App {
			found, names = record, append(names, full)
		}
	}
	switch len(names) {
	case 0:
		return nil, NotFoundError{name, c.cluster}
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("several Apps are called %s; name one of %s", name, strings.Join(names, ", "))
}

// List returns the Apps whose names match, and the errors of every source.
func (c *Catalog) List(matches func(name string) bool) Listing {
	listing := Listing{Apps: []App{}, Errors: []Error{}}
	for _, record := range c.Records {
		if matches(record.App) {
			listing.Apps = append(listing.Apps, Row(c.cluster, record))
		}
	}
	for _, source := range c.sources {
		if source.Error != "" {
			listing.Errors = append(listing.Errors, Error{c.cluster, source.Name, source.Error})
		}
		if source.ReportError != "" {
			listing.Errors = append(listing.Errors, Error{c.cluster, source.Name, "status cannot be committed: " + source.ReportError})
		}
	}
	return listing
}

// Row gives a record's row.
func Row(cluster string, record *inventory.Record) App {
	status := record.Status
	return App{
		Name: record.App, Cluster: cluster, Source: record.Source, Held: HeldIn(record),
		Revision: status.Revision, Phase: status.Phase, Health: status.Health, Message: status.Message,
	}
}

// HeldIn lists a record's held deletions.
func HeldIn(record *inventory.Record) []Held {
	held := []Held{}
	for _, entry := range record.Held() {
		held = append(held, Held{entry.Key, entry.Hold.Reason})
	}
	return held
}

// Detail gives all that is known of a record's App.
func (c *Catalog) Detail(record *inventory.Record) Detail {
	d := Detail{
		App: Row(c.cluster, record), Since: record.Status.Since, Location: record.Settings.Location, Path: record.Declaration.Path,
		Problems: append([]inventory.Problem{}, record.Status.Problems...), Notices: append([]string{}, record.Status.Notices...), Objects: []inventory.Key{},
	}
	if i := slices.IndexFunc(c.sources, func(s inventory.Source) bool { return s.Name == record.Source }); i >= 0 {
		d.SourceRevision, d.SourceError, d.ReportError = c.sources[i].Revision, c.sources[i].Error, c.sources[i].ReportError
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
