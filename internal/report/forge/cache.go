package forge

import (
	"maps"
	"net/http"
	"sync"
)

const (
	cacheBytes = 16 << 20
	// entryBytes is what an entry is taken to cost beside its body.
	entryBytes = 4 << 10
)

// cache keeps the replies that came with an ETag, to ask next time whether
// they still hold. It never answers by itself, so it can neither be stale nor
// show one token what only another may see.
type cache struct {
	mu      sync.Mutex
	entries map[string]entry
	bytes   int
	clock   uint64
}

type entry struct {
	reply reply
	used  uint64
}

// condition makes request conditional if its reply is known, and returns that reply.
func (c *cache) condition(request *http.Request) *reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.entries[request.URL.String()]
	if !ok || request.Method != http.MethodGet {
		return nil
	}
	request.Header.Set("If-None-Match", known.reply.header.Get("ETag"))
	return &known.reply
}

// refreshed is r as a 304 with header confirms it.
func (r reply) refreshed(header http.Header) reply {
	r.header = r.header.Clone()
	maps.Copy(r.header, header)
	return r
}

func (c *cache) keep(request *http.Request, r reply) {
	if request.Method != http.MethodGet || r.status != http.StatusOK {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := request.URL.String()
	c.drop(key)
	if r.header.Get("ETag") == "" || r.cost() > cacheBytes/2 {
		return
	}
	for c.bytes+r.cost() > cacheBytes {
		c.drop(c.leastRecent())
	}
	if c.entries == nil {
		c.entries = map[string]entry{}
	}
	c.clock++
	c.entries[key] = entry{r, c.clock}
	c.bytes += r.cost()
}

func (r reply) cost() int { return entryBytes + len(r.body) }

func (c *cache) drop(key string) {
	if e, ok := c.entries[key]; ok {
		c.bytes -= e.reply.cost()
		delete(c.entries, key)
	}
}

func (c *cache) leastRecent() (key string) {
	oldest := c.clock
	for k, e := range c.entries {
		if e.used <= oldest {
			key = k
			oldest = e.used
		}
	}
	return key
}
