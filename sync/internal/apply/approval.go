package apply

import (
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Approval matches a person's approval with an App's holds, for a sync and a diff alike.
type Approval struct {
	App      *work.App
	Requests state.Requests
	Holds    *Holds
}

// IsPending reports whether the holds in the App's record have been approved, and may be acted on.
func (ap Approval) IsPending() bool {
	return ap.App.Desired.Settled && ap.covers(&ap.App.Draft.Record)
}

// Heed marks the draft's holds as approved if they are still exactly those that the approver saw.
func (ap Approval) Heed() (approved bool) {
	judged := ap.App.Draft.Current()
	if !ap.covers(judged) {
		return false
	}
	for _, entry := range judged.Held() {
		ap.App.Draft.Edit(entry.Key, func(entry *inventory.Entry) { entry.Hold.Approved = true })
	}
	return true
}

func (ap Approval) covers(record *inventory.Record) bool {
	token := record.HeldToken()
	return token == ap.Holds.ApprovedWithRecovery || ap.Requests.Approves(ap.App.Name, token)
}
