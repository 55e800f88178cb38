package cache

import "github.com/trimtab-dev/trimtab/sync/internal/desired"

// Desired returns the state in force.
func (c *Cache) Desired() *desired.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.contents.Desired
}

// Publish puts a statement in force.
func (c *Cache) Publish(said desired.Statement) {
	c.enforce(func() *desired.State {
		c.said = said
		return c.next()
	})
}

// Unsettle keeps the desired state, but lets it delete nothing. Before the
// first statement, it starts the repair of drift from the stored outputs.
func (c *Cache) Unsettle() {
	c.enforce(func() *desired.State {
		c.said.Settled = false
		return c.contents.Desired.Unsettled()
	})
}

// Withdraw goes back to knowing nothing of what is desired, so that Apps are held to their stored outputs.
func (c *Cache) Withdraw() {
	c.enforce(func() *desired.State {
		c.said = desired.Statement{}
		return &desired.State{Purpose: c.contents.Desired.Purpose}
	})
}

// Pin has a stored output stand in for an App's rendered one, or with nil no longer.
func (c *Cache) Pin(app string, stored *desired.Target) {
	c.enforce(func() *desired.State {
		if stored == nil {
			delete(c.pinned, app)
		} else {
			c.pinned[app] = stored
		}
		return c.next()
	})
}

func (c *Cache) next() *desired.State {
	return c.contents.Desired.Next(c.said.WithPins(c.pinned), c.contents.Records)
}

// enforce calls next while the cache is locked.
func (c *Cache) enforce(next func() *desired.State) {
	defer c.Changes.Send(Change{})
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.contents.Desired
	c.contents.Desired = next()
	if c.listener != nil {
		c.listener.DesiredChanged(before, &c.contents)
	}
}
