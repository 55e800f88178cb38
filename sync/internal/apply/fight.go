package apply

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const (
	// fightRepairs repairs of one object within fightWindow are a fight.
	fightRepairs = 5
	fightWindow  = time.Minute
)

var fightPauses = await.Backoff(10*time.Second, 10*time.Minute)

// fight is the history of repairs of one object.
type fight struct {
	repairs []time.Time
	rival   string
	// rounds counts the repairs since it became a fight. Each is followed by a pause, until a time.
	rounds int
	until  time.Time
}

func (f *fight) ongoing() bool { return f != nil && f.rounds > 0 && time.Since(f.until) < fightWindow }

// noteRepair counts a repair, and puts it in the App's draft.
func (m *Memory) noteRepair(a *work.App, repair inventory.Repair) {
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier := a.Draft.Record.Repairs
	a.Draft.Record.Repairs = slices.Concat([]inventory.Repair{repair}, earlier[:min(len(earlier), status.KeptHistory-1)])

	f := m.fights[repair.Key]
	if f == nil || f.rounds > 0 && !f.ongoing() {
		f = &fight{}
		m.fights[repair.Key] = f
	}
	f.rival = fmt.Sprintf("the field manager %q", repair.Editor)
	if repair.Deleted {
		f.rival = "something that deletes it"
	}
	f.repairs = slices.DeleteFunc(f.repairs, func(at time.Time) bool { return time.Since(at) > fightWindow })
	f.repairs = append(f.repairs, time.Now())
	if f.rounds > 0 || len(f.repairs) >= fightRepairs {
		f.rounds++
		f.until = time.Now().Add(await.Pause(fightPauses, f.rounds))
	}
}

// backingOff reports whether a repair must wait, and if so asks for a pass when it may go.
func (m *Memory) backingOff(a *work.App, key inventory.Key) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := m.fights[key]
	if f == nil || time.Now().After(f.until) {
		return false
	}
	a.Next.By(f.until)
	return true
}

// Fight says who keeps undoing the repair of an object, or returns "". It asks for a pass when the fight may be over.
func (m *Memory) Fight(a *work.App, key inventory.Key) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := m.fights[key]
	if !f.ongoing() {
		return ""
	}
	a.Next.By(f.until.Add(fightWindow))
	return f.rival + " keeps undoing its repair, so repairs are slowed; remove the field from the manifest, or add an ignore rule"
}

func (m *Memory) forgetFight(key inventory.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.fights, key)
}
