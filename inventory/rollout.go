package inventory

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Rollout is what overrides an App's rendered output, or holds it back.
type Rollout struct {
	// Asked is the drain that this App has asked of others.
	Asked DrainRequest `json:"asked,omitzero"`
	// DrainedFor lists the IDs of the requests for which this App is seen to be drained.
	DrainedFor []string `json:"drainedFor,omitempty"`
	// GaveUp is set once a drain has timed out.
	GaveUp GaveUp `json:"gaveUp,omitzero"`
	Pin    Pin    `json:"pin,omitzero"`
	// Heeded holds the times of the last rollback and resume that were dealt with.
	Heeded Heeded `json:"heeded,omitzero"`
}

// DrainRequest stands from before anything is drained until the change is healthy.
type DrainRequest struct {
	ID    string    `json:"id"`
	Apps  []string  `json:"apps"`
	Since time.Time `json:"since"`
	// Begun is true once the change may have been applied.
	Begun bool `json:"begun,omitempty"`
}

// Drain is the field by which an object is drained. It is stored before the field is set.
type Drain struct {
	Path string `json:"path"`
	// Value and Earlier are JSON: what the field is set to, and what it was.
	Value   string `json:"value"`
	Earlier string `json:"earlier"`
}

// GaveUp is the output that was not applied, and why.
type GaveUp struct {
	Digest string `json:"digest"`
	Reason string `json:"reason"`
}

// Pin keeps an App at a stored output for as long as the source gives the output From.
type Pin struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Revision is that of To, and Reason says who or what went back from which other.
	Revision  string `json:"revision"`
	Reason    string `json:"reason"`
	Automatic bool   `json:"automatic,omitempty"`
}

// Heeded keeps a request from being carried out twice.
type Heeded struct {
	Rollback time.Time `json:"rollback,omitzero"`
	Resume   time.Time `json:"resume,omitzero"`
}

// Outcome is how one revision of an App stood at last.
type Outcome struct {
	Revision string    `json:"revision"`
	Time     time.Time `json:"time"`
	Phase    Phase     `json:"phase"`
	Health   Health    `json:"health"`
	Message  string    `json:"message,omitempty"`
	// Cause says what changed the App's output, and Chart which charts that came from.
	Cause string `json:"cause,omitempty"`
	Chart string `json:"chart,omitempty"`
}

// RollbackTarget returns the stored output whose revision starts with the given
// text or, if that is empty, the last healthy one before the present.
func (r *Record) RollbackTarget(revision string) (OutputRef, error) {
	healthy := slices.DeleteFunc(slices.Clone(r.Outputs), func(o OutputRef) bool { return !o.Healthy })
	var kept []string
	var found []OutputRef
	for _, o := range healthy {
		kept = append(kept, o.Revision)
		if revision != "" && strings.HasPrefix(o.Revision, revision) || revision == "" && found == nil && o.Digest != r.Progress.Seen && o.Digest != r.Rollout.Pin.From {
			found = append(found, o)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case revision == "" || kept == nil:
		return OutputRef{}, fmt.Errorf("%s has no earlier healthy revision that is stored; revert the commit instead", r.App)
	}
	return OutputRef{}, fmt.Errorf("%q is not one of the stored healthy revisions of %s, which are %s", revision, r.App, strings.Join(kept, ", "))
}
