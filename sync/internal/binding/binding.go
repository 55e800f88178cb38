// Package binding tells whether a source is the one that some records are of, whatever it is called.
package binding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
)

// Check refuses a source that has the name of some records, and another location or path.
func Check(now inventory.Settings, records []*inventory.Record) error {
	for _, record := range records {
		if was := record.Settings; len(record.Entries) > 0 && (was.Location != now.Location || was.Path != now.Path) {
			return fmt.Errorf("the source %s is %s (path %s) in this cluster, not %s (path %s); give this one another --name, or if it has moved, say so with --name %[1]s",
				record.Source, was.Location, was.Path, now.Location, now.Path)
		}
	}
	return nil
}

// Source is what is known of one, but for its name.
type Source struct {
	// Settings have their Rest.
	Settings inventory.Settings
	// App, if set, is the only one that is synced.
	App string
	// Configured names the sources of its Configuration, if it has one.
	Configured []string
	// DeclaresApps is true if the operator declares its Apps.
	DeclaresApps bool
}

// Likeness is how far a source resembles that of another's record.
type Likeness int

const (
	// Distinct sources have nothing to do with each other.
	Distinct Likeness = iota
	// Similar sources differ in their ref or variables. One that nobody syncs any
	// more has been replaced by the other.
	Similar
	// Identical sources declare the same objects.
	Identical
)

// Likeness compares the source with that of a record.
func (s Source) Likeness(record *inventory.Record) Likeness {
	was, is := record.Settings, s.Settings
	switch {
	case slices.Contains(s.Configured, record.Source), s.App != "" && s.App != record.App:
		return Distinct
	case was == is:
		return Identical
	case was.Location != is.Location, was.Path != is.Path, was.Namespace != is.Namespace, s.Configured == nil:
		return Distinct
	case was.Rest != is.Rest && (s.DeclaresApps || strings.HasPrefix(record.Declaration.Position, rendering.ConfiguredApps)):
		return Distinct // each may pick its own Apps from one repository
	}
	return Similar
}
