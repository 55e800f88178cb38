package report

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Milestones keeps those of one source's Apps in one cluster in a file, and
// reads them back from there and from the status branch.
type Milestones struct {
	// OneShot is true for a command that ends by itself.
	OneShot bool

	file string
	// branch is nil if the source has none.
	branch *Branch
	notice func(string)

	mu sync.Mutex
	// byApp is what the file holds, or nil if there is none. It is never changed in place.
	byApp inventory.Milestones
	// read is true once Read has succeeded.
	read bool
}

// branchPatience bounds the wait for a status branch that can be away while the source is not.
const branchPatience = 10 * time.Second

// OpenMilestones makes no connection. branch may be nil.
func OpenMilestones(dir, cluster string, job trimsync.Job, branch *Branch) *Milestones {
	m := &Milestones{file: filepath.Join(dir, cluster, job.SourceName()+".json"), branch: branch}
	m.notice = func(text string) { job.Progress(trimsync.Event{Action: trimsync.Notice, Detail: text}) }
	content, _ := os.ReadFile(m.file) // there may be none yet
	if json.Unmarshal(content, &m.byApp) != nil {
		m.byApp = nil
	}
	return m
}

// Note takes those of a state. Until that is current, a restore may be why it lacks some.
func (m *Milestones) Note(state trimsync.State) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A file that is begun from restored records would pass for a copy that shows no restore.
	if m.byApp == nil && !m.read && !state.Current {
		return nil
	}
	noted := inventory.Milestones{}
	if !state.Current {
		maps.Copy(noted, m.byApp)
	}
	for _, record := range state.Records {
		if milestone := record.Progress.Milestone; milestone != "" {
			noted[record.App] = milestone.OrLater(noted[record.App])
		}
	}
	if maps.Equal(noted, m.byApp) && (m.byApp != nil || !state.Current) {
		return nil
	}
	m.byApp = noted
	return m.save()
}

func (m *Milestones) save() error {
	if err := os.MkdirAll(filepath.Dir(m.file), 0o700); err != nil {
		return err
	}
	content, _ := json.Marshal(m.byApp) // it is only strings
	if err := os.WriteFile(m.file+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(m.file+".new", m.file)
}

// Read returns the copies. It fails if the branch is needed, and cannot be read.
func (m *Milestones) Read(ctx context.Context) ([]inventory.Milestones, error) {
	reported, err := m.readBranch(ctx)
	if err != nil {
		return nil, fmt.Errorf("the status branch would show a restore of the cluster, and cannot be read: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read = true
	return []inventory.Milestones{reported, m.byApp}, nil
}

// readBranch does without a branch that can be away while the source is not, if there is another
// copy. So does a one-shot, which may never have been given that branch's credential.
func (m *Milestones) readBranch(ctx context.Context) (inventory.Milestones, error) {
	if m.branch == nil {
		return nil, nil
	}
	m.mu.Lock()
	hasCopy := m.byApp != nil
	m.mu.Unlock()
	isApart := !m.branch.SameRepo || m.branch.ownCredential
	if !isApart || !hasCopy && !m.OneShot {
		return m.branch.milestones(ctx)
	}
	patient, cancel := context.WithTimeout(ctx, branchPatience)
	defer cancel()
	reported, err := m.branch.milestones(patient)
	if err != nil && !hasCopy && ctx.Err() == nil {
		m.notice("it is not known whether the cluster has been restored, and syncing goes on: reading the status branch: " + err.Error())
	}
	return reported, context.Cause(ctx)
}
