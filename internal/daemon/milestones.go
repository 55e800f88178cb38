package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/report"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// milestones keeps those of one source's Apps in one cluster in a file of the state
// directory, and reads them back from there and from the status branch.
type milestones struct {
	file string
	// found is true if an earlier process had left the file.
	found bool
	// branch is nil if the source has none.
	branch *report.Branch

	mu    sync.Mutex
	byApp map[string]inventory.Milestone
}

func openMilestones(dir string, at place) *milestones {
	m := &milestones{file: filepath.Join(dir, at.cluster, at.source+".json")}
	content, _ := os.ReadFile(m.file) // there may be none yet
	m.found = json.Unmarshal(content, &m.byApp) == nil
	return m
}

// note takes those of a state. Until that is current, a restore may be why it lacks some.
func (m *milestones) note(state trimsync.State) {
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
		return
	}
	m.byApp = noted
	if err := m.save(); err != nil {
		slog.Warn("the state directory cannot be written", "error", err)
	}
}

func (m *milestones) save() error {
	if err := os.MkdirAll(filepath.Dir(m.file), 0o700); err != nil {
		return err
	}
	content, _ := json.Marshal(m.byApp) // it is only strings
	if err := os.WriteFile(m.file+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(m.file+".new", m.file)
}

// read returns the later of the two copies for each App. It does without the branch if the file was there.
func (m *milestones) read(ctx context.Context) (map[string]inventory.Milestone, error) {
	latest := map[string]inventory.Milestone{}
	if m.branch != nil {
		reported, err := m.branch.Milestones(ctx)
		if err != nil && !m.found {
			return nil, fmt.Errorf("reading the status branch: %w", err)
		}
		maps.Copy(latest, reported)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for app, milestone := range m.byApp {
		if !latest[app].After(milestone) {
			latest[app] = milestone
		}
	}
	return latest, nil
}
