package apply

import (
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// Memory is what the passes of one App remember of their writes. It need not survive a restart.
type Memory struct {
	// definedAt is when the App last applied a CRD.
	definedAt time.Time
	// changeBegan is set while a change is being applied.
	changeBegan     time.Time
	appliedRevision string

	// mu guards what concurrent steps change.
	mu sync.Mutex
	// checked holds the digests that have passed a dry run.
	checked map[inventory.Key]string
	// changedAt is when the App last changed an object of each kind.
	changedAt map[string]time.Time
	fights    map[inventory.Key]*fight
}

// NewMemory returns that of an App which has had no pass.
func NewMemory() *Memory {
	return &Memory{checked: map[inventory.Key]string{}, changedAt: map[string]time.Time{}, fights: map[inventory.Key]*fight{}}
}

func (m *Memory) isChecked(s *plan.Step) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.checked[s.Key] == s.Object.Digest
}

func (m *Memory) noteChecked(s *plan.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.checked[s.Key] = s.Object.Digest
}

func (m *Memory) forgetChecks() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.checked)
}

func (m *Memory) noteChanged(kind string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changedAt[kind] = time.Now()
}

// justChanged reports whether the App has this moment changed an object of a kind.
func (m *Memory) justChanged(kind string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.changedAt[kind]) < 3*time.Second
}

// justLifted reports whether the App has this moment changed what may have
// caused a refusal. The server judges from caches, which lag.
func (m *Memory) justLifted(refusal error) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for kind, at := range m.changedAt {
		if time.Since(at) < 3*time.Second && fault.LiftedBy(kind, refusal) {
			return true
		}
	}
	return false
}
