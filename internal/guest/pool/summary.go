package pool

import (
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Summary is how a pool stands.
type Summary struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Cluster string `json:"cluster"`
	MinIdle int    `json:"minIdle"`
	Max     int    `json:"max"`
	// Error says why no instance can be started.
	Error string `json:"error,omitempty"`
	// Notice is set while its claims cannot be kept on the status branch.
	Notice    string     `json:"notice,omitempty"`
	Instances []Instance `json:"instances"`
	// Stale is true if the daemon that kept it is gone. The instances are then as they were known at StaleSince.
	Stale      bool      `json:"stale,omitempty"`
	StaleSince time.Time `json:"staleSince,omitzero"`
}

// Instance is one of a Summary.
type Instance struct {
	Name string `json:"name"`
	// State is starting, ready, failed, claimed or leaving.
	State   string    `json:"state"`
	User    string    `json:"user,omitempty"`
	URL     string    `json:"url,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Summary takes the records of the pool's cluster.
func (h *Handle) Summary(records []*inventory.Record) Summary {
	p := h.state
	own := map[string]*inventory.Record{}
	for _, record := range records {
		if record.Source == h.ledger.Source {
			own[record.App] = record
		}
	}
	s := Summary{Name: p.Pool, Source: p.Source, Cluster: h.cluster, MinIdle: p.MinIdle, Max: p.Max, Error: p.Error, Notice: p.Notice, Instances: []Instance{}}
	for _, in := range p.Instances {
		row := Instance{Name: in.Name, State: [...]string{failed: "failed", starting: "starting", ready: "ready"}[fitnessOf(own[in.Name])], User: in.User, Expires: in.Expires}
		if in.Retired {
			row.State = "leaving"
		} else if in.User != "" {
			row.State = "claimed"
		}
		if record := own[in.Name]; record != nil {
			row.URL = record.Declaration.URL
		}
		s.Instances = append(s.Instances, row)
	}
	return s
}
