package cache

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Record implements work.Records.
func (c *Cache) Record(app string) *inventory.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.contents.Records[app]
}

// Records implements work.Records.
func (c *Cache) Records() []*inventory.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.contents.Records), func(a, b *inventory.Record) int { return strings.Compare(a.App, b.App) })
}

// RolledBack implements work.Records.
func (c *Cache) RolledBack() (records []*inventory.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, app := range slices.Sorted(maps.Keys(c.rolledBack)) {
		records = append(records, c.contents.Records[app])
	}
	return records
}

// Found takes in an App's record as the cluster has it, or with nil its absence.
func (c *Cache) Found(app string, record *inventory.Record) {
	c.Changes.Send(Change{App: app, Before: c.replace(app, record), After: record})
}

// Wrote takes in a record that a pass has saved, or with nil deleted.
func (c *Cache) Wrote(app string, record *inventory.Record) {
	c.Changes.Send(Change{App: app, Before: c.replace(app, record), After: record, Written: true})
}

func (c *Cache) replace(app string, record *inventory.Record) (before *inventory.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before = c.contents.Records[app]
	c.index(app, record)
	if c.listener != nil {
		after := cmp.Or(record, &inventory.Record{})
		c.contents.Desired = c.contents.Desired.WithRecord(after, c.contents.Records)
		c.listener.RecordChanged(app, cmp.Or(before, &inventory.Record{}), after, &c.contents)
	}
	return before
}

func (c *Cache) index(app string, record *inventory.Record) {
	delete(c.contents.Records, app)
	delete(c.contents.Drains, app)
	delete(c.rolledBack, app)
	if record == nil {
		return
	}
	c.contents.Records[app] = record
	if record.Rollout.Asked.ID != "" {
		c.contents.Drains[app] = record.Rollout.Asked
	}
	if record.Rollout.Pin.To != "" {
		c.rolledBack[app] = true
	}
}

// DrainsOf returns the Apps that want one drained, with the IDs of their requests.
func (c *Cache) DrainsOf(app string) (askers, ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, asker := range slices.Sorted(maps.Keys(c.contents.Drains)) {
		if asked := c.contents.Drains[asker]; slices.Contains(asked.Apps, app) {
			askers = append(askers, asker)
			ids = append(ids, asked.ID)
		}
	}
	return askers, ids
}
