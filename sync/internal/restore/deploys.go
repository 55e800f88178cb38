package restore

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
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

func (d *Detector) deployOf(record *inventory.Record) deployCopy {
	return deployCopy{d.Store.Reference(record).UID, record.Version(), record.Progress.Protections, record.Terms.Expires}
}

// keepDeploy brings the copy of an ad-hoc App up to date. It outlasts the App, which a restore can bring back.
func (d *Detector) keepDeploy(record *inventory.Record) {
	if d.Source.Name == work.AdHoc && !d.Source.DryRun && record.Stored() {
		text, _ := json.Marshal(d.deployOf(record)) // it is only text
		d.Store.State().Copies.Keep(d.Cache.Requests(), deployPrefix+record.App, string(text))
	}
}

// HeedDeploys returns an ad-hoc App's stored record, which may be nil, once it has what a restore has undone:
// a later expiry, and the doubt that something has been protected since.
func (d *Detector) HeedDeploys(ctx context.Context, stored *inventory.Record) (*inventory.Record, error) {
	if d.Source.Name != work.AdHoc || stored == nil || stored.Err != nil {
		return stored, nil
	}
	var copied deployCopy
	_ = json.Unmarshal([]byte(d.Store.State().Copies.Read(d.Cache.Requests(), deployPrefix+stored.App)), &copied) // there may be none
	record := new(*stored)
	copied.catchUp(record, d.deployOf(stored))
	if known := d.Cache.Record(stored.App); known != nil {
		d.deployOf(known).catchUp(record, d.deployOf(stored))
	}
	if !d.Source.DryRun && !stored.Equal(record) {
		if err := d.Store.Save(ctx, record); err != nil {
			return nil, err
		}
	}
	d.keepDeploy(record)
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
