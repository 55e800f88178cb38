package cache

import (
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// IsNew reports whether the cluster shows no sign that the source has ever been synced.
func (c *Cache) IsNew() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.contents.Records) == 0 && len(c.unrecorded) == 0
}

// TakeUnrecorded returns, once, the Apps that had stored outputs and no record at the start.
func (c *Cache) TakeUnrecorded() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	apps := list.Filter(c.unrecorded, c.source.Covers)
	c.unrecorded = nil
	return apps
}

// HandOutStrays tells Apps of their objects that are in no record, since they may
// have nothing else to notice the loss by. finder is the App that has found them.
func (c *Cache) HandOutStrays(byApp map[string][]inventory.Entry, finder string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for app, entries := range byApp {
		record := c.contents.Records[app]
		strays := list.Filter(entries, func(entry inventory.Entry) bool {
			return !c.contents.Desired.IsDeclared(entry.Key) && (record == nil || !record.Has(entry.Key))
		})
		if c.listener != nil && app != finder && c.source.Covers(app) && strays != nil {
			c.strays[app] = strays
			c.listener.StraysFound(app)
		}
	}
}

// TakeStrays returns, once, what has been handed to an App.
func (c *Cache) TakeStrays(app string) []inventory.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	strays := c.strays[app]
	delete(c.strays, app)
	return strays
}
