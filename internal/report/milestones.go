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

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Milestones keeps those of one source's Apps in one cluster in a file, and
// reads them back from there and from the status branch.
type Milestones struct {
	file string
	// found is true if an earlier process had left the file.
	found bool
	// branch is nil if the source has none.
	branch *Branch
	notice func(string)

	mu    sync.Mutex
	byApp map[string]inventory.Milestone
}

// branchPatience bounds the wait for a status branch that can be away while the source is not.
const branchPatience = 10 * time.Second

// OpenMilestones makes no connection. branch may be nil.
func OpenMilestones(dir, cluster string, job trimsync.Job, branch *Branch) *Milestones {
	m := &Milestones{file: filepath.Join(dir, cluster, job.SourceName()+".json"), branch: branch}
	m.notice = func(text string) { job.Progress(trimsync.Event{Action: trimsync.Notice, Detail: text}) }
	content, _ := os.ReadFile(m.file) // there may be none yet
	m.found = json.Unmarshal(content, &m.byApp) == nil
	return m
}

// Note takes those of a state. Until that is current, a restore may be why it lacks some.
func (m *Milestones) Note(state trimsync.State) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	noted := map[string]inventory.Milestone{}
	if !state.Current {
		maps.Copy(noted, m.byApp)
	}
	for _, record := range state.Records {
		milestone := record.Progress.Milestone
		if milestone != "" && !noted[record.App].After(milestone) {
			noted[record.App] = milestone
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

// Read returns the later of the two copies for each App.
func (m *Milestones) Read(ctx context.Context) (map[string]inventory.Milestone, error) {
	reported, err := m.readBranch(ctx)
	if err != nil {
		return nil, fmt.Errorf("the status branch would show a restore of the cluster, and cannot be read: %w", err)
	}
	latest := map[string]inventory.Milestone{}
	maps.Copy(latest, reported)
	m.mu.Lock()
	defer m.mu.Unlock()
	for app, milestone := range m.byApp {
		if !latest[app].After(milestone) {
			latest[app] = milestone
		}
	}
	return latest, nil
}

// readBranch fails only for a branch that is read as the source is, whose outage is the source's too.
func (m *Milestones) readBranch(ctx context.Context) (map[string]inventory.Milestone, error) {
	if m.branch == nil {
		return nil, nil
	}
	if m.branch.SameRepo && !m.branch.ownCredential {
		return m.branch.milestones(ctx)
	}
	patient, cancel := context.WithTimeout(ctx, branchPatience)
	defer cancel()
	reported, err := m.branch.milestones(patient)
	for err != nil && !m.found && await.Sleep(patient, time.Second) {
		reported, err = m.branch.milestones(patient)
	}
	if err != nil && !m.found && ctx.Err() == nil {
		m.notice("it is not known whether the cluster has been restored, and syncing goes on: reading the status branch: " + err.Error())
	}
	return reported, context.Cause(ctx)
}
