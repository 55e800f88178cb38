package sync

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/trimtab-dev/trimtab/inventory"
)

// deployCopy is what a restore must not undo unseen of an ad-hoc App, which no source can tell it again.
type deployCopy struct {
	// Record is the UID of its record, and Version the one that had the rest.
	Record      types.UID `json:"record"`
	Version     string    `json:"version"`
	Protections int       `json:"protections,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`
}

const deployPrefix = "deploy."

func (e *engine) deployOf(record *inventory.Record) deployCopy {
	return deployCopy{e.cluster.store.Reference(record).UID, record.Version(), record.Progress.Protections, record.Terms.Expires}
}

// keepDeploy brings the copy of an ad-hoc App up to date. It outlasts the App, which a restore can bring back.
func (e *engine) keepDeploy(record *inventory.Record) {
	if e.name == AdHoc && !e.dry && record.Stored() {
		text, _ := json.Marshal(e.deployOf(record)) // it is only text
		e.cluster.state.Copies.Keep(e.currentRequests(), deployPrefix+record.App, string(text))
	}
}

// heedDeploys returns an ad-hoc App's stored record, which may be nil, once it has what a restore has undone:
// a later expiry, and the doubt that something has been protected since.
func (e *engine) heedDeploys(ctx context.Context, stored *inventory.Record) (*inventory.Record, error) {
	if e.name != AdHoc || stored == nil || stored.Err != nil {
		return stored, nil
	}
	var copied deployCopy
	_ = json.Unmarshal([]byte(e.cluster.state.Copies.Read(e.currentRequests(), deployPrefix+stored.App)), &copied) // there may be none
	record := new(*stored)
	copied.catchUp(record, e.deployOf(stored))
	if known := e.record(stored.App); known != nil {
		e.deployOf(known).catchUp(record, e.deployOf(stored))
	}
	if !e.dry && !sameRecord(*stored, *record) {
		if err := e.cluster.store.Save(ctx, record); err != nil {
			return nil, err
		}
	}
	e.keepDeploy(record)
	return record, nil
}

// catchUp changes a record if what was stored of it is no newer than the copy.
func (c deployCopy) catchUp(record *inventory.Record, stored deployCopy) {
	if order, err := resourceversion.CompareResourceVersion(stored.Version, c.Version); err != nil || order > 0 {
		return
	}
	if expires := &record.Terms.Expires; c.Expires.IsZero() || !expires.IsZero() && c.Expires.After(*expires) {
		*expires = c.Expires
	}
	if c.Record != stored.Record || c.Protections > stored.Protections {
		record.Progress.Unprotected = true
		record.Progress.Protections = max(record.Progress.Protections, c.Protections)
	}
}
