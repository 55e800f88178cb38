package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Catalog is an origin's Apps in all the clusters of a Setup.
type Catalog struct {
	// Apps are sorted by source, App and the order of the clusters.
	Apps []Found
	// Unread are the clusters that could not be read.
	Unread   []Error
	clusters []*contents
}

// Found is an App in one cluster.
type Found struct {
	*inventory.Record
	Cluster *trimsync.Cluster
	sources []inventory.Source
}

// contents is what one cluster holds.
type contents struct {
	name    string
	cluster *trimsync.Cluster
	records []*inventory.Record
	sources []inventory.Source
	err     error
}

// Read reads the inventories. It fails only if none can be read.
func Read(ctx context.Context, s setup.Setup) (*Catalog, error) {
	c := &Catalog{}
	var reading sync.WaitGroup
	for _, spec := range s.Destinations(nil) {
		in := &contents{name: spec.Name}
		c.clusters = append(c.clusters, in)
		reading.Go(func() {
			if in.cluster, in.err = s.Reach(ctx, spec); in.err == nil {
				in.read(ctx)
			}
		})
	}
	reading.Wait()
	for _, in := range c.clusters {
		if in.err != nil {
			c.Unread = append(c.Unread, Error{Cluster: in.name, Message: in.err.Error()})
		}
		for _, record := range in.records {
			c.Apps = append(c.Apps, Found{record, in.cluster, in.sources})
		}
	}
	if len(c.Unread) == len(c.clusters) {
		return nil, c.clusters[0].err
	}
	slices.SortStableFunc(c.Apps, func(a, b Found) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.App, b.App)) })
	return c, nil
}

func (in *contents) read(ctx context.Context) {
	in.name = in.cluster.Name()
	if in.records, in.err = in.cluster.Inventory().Records(ctx, "", ""); in.err == nil {
		in.sources, in.err = in.cluster.Inventory().Sources(ctx, "")
	}
}

// Several reports whether it is of more than one cluster.
func (c *Catalog) Several() bool { return len(c.clusters) > 1 }

// Incomplete returns an error if a cluster could not be read.
func (c *Catalog) Incomplete() error {
	if len(c.Unread) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster %s cannot be read: %s; to go on without it, name another with --cluster", c.Unread[0].Cluster, c.Unread[0].Message)
}

// NotFoundError means that no App has a name.
type NotFoundError struct{ name, where string }

func (e NotFoundError) Error() string {
	return fmt.Sprintf("there is no App %s in the cluster %s; trimtab list shows those of this --origin", e.name, e.where)
}

// Find returns, for each cluster that has it, the App called SOURCE/APP, or APP where that is unique.
func (c *Catalog) Find(name string) ([]Found, error) {
	var found []Found
	var names, clusters []string
	for _, app := range c.Apps {
		if full := app.Source + "/" + app.App; name == full || name == app.App {
			found, names = append(found, app), append(names, full)
		}
	}
	for _, in := range c.clusters {
		clusters = append(clusters, in.name)
	}
	switch names = slices.Compact(names); len(names) {
	case 0:
		return nil, cmp.Or(c.Incomplete(), error(NotFoundError{name, strings.Join(clusters, " or ")}))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("several Apps are called %s; name one of %s", name, strings.Join(names, ", "))
}

// List returns the Apps whose names match, and the errors of every cluster and source.
func (c *Catalog) List(matches func(name string) bool) Listing {
	listing := Listing{Apps: []App{}, Errors: append([]Error{}, c.Unread...)}
	for _, app := range c.Apps {
		if matches(app.App) {
			listing.Apps = append(listing.Apps, Row(app.Cluster.Name(), app.Record))
		}
	}
	for _, in := range c.clusters {
		for _, source := range in.sources {
			if source.Error != "" {
				listing.Errors = append(listing.Errors, Error{in.name, source.Name, source.Error})
			}
			if source.ReportError != "" {
				listing.Errors = append(listing.Errors, Error{in.name, source.Name, "status cannot be committed: " + source.ReportError})
			}
		}
	}
	return listing
}
