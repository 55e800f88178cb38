package rendering

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// ConfiguredApps stands for a file's name in the positions of the Apps that the operator declares.
const ConfiguredApps = "the Configuration's apps field"

// Lister says which Apps a snapshot has for one cluster.
type Lister struct {
	Source  *work.Source
	Records work.Records
	// Declared returns the Apps of a snapshot, for whichever cluster they are.
	Declared func(*source.Snapshot) ([]render.App, error)
	// Clusters are all that this process knows of.
	Clusters []render.Cluster
	// Root is set for a source in another tool's dialect, whose Apps only a search from there finds.
	Root func(*source.Snapshot) dialect.Root
}

// All lists a snapshot's Apps. It refuses to take a source that has lost its list of Apps for a single App.
func (l Lister) All(snapshot *source.Snapshot) ([]render.App, error) {
	apps, err := l.Declared(snapshot)
	if err != nil || len(apps) != 1 || apps[0].Position != "" {
		return apps, err
	}
	folder := l.Source.Settings.Path
	for _, record := range l.Records.Records() {
		if in := record.Settings.Dialect; in != "" && len(record.Entries) > 0 {
			return nil, fmt.Errorf("the source has the App %s in the dialect %s; give --dialect %[2]s again, or declare its Apps in a %s", record.App, in, render.ConfigFile)
		}
		file, _, _ := strings.Cut(record.Declaration.Position, ":")
		if render.IsDeclarationFile(folder, file) || file == ConfiguredApps && record.Settings.Path == folder {
			return nil, fmt.Errorf("%s is gone from %s, where it declared the App %s; restore it, or to delete its Apps, run trimtab teardown",
				path.Base(file), folder, record.App)
		}
	}
	return apps, nil
}

// Placement is where the Apps of a snapshot go.
type Placement struct {
	// Here has those that go to this cluster, with their namespaces filled in.
	Here map[string]render.App
	// Elsewhere has the others, each with the reason, if any, to think that a mistake.
	Elsewhere map[string]string
	// Unknown says, for each App that names a cluster which is not known, which.
	Unknown map[string]string
	Hub     dialect.Hub
}

// Place sorts Apps by whether they go to this cluster.
func (l Lister) Place(apps []render.App) Placement {
	p := Placement{Here: make(map[string]render.App, len(apps)), Elsewhere: map[string]string{}, Unknown: map[string]string{}}
	for _, declared := range apps {
		app, goes, unknown := declared.In(l.Source.Cluster, l.Clusters)
		app.Spec.Namespace = cmp.Or(app.Spec.Namespace, l.Source.Settings.Namespace)
		if goes {
			p.Here[app.Name] = app
		} else {
			p.Elsewhere[app.Name] = unknown
		}
		if unknown != "" {
			p.Unknown[app.Name] = unknown
		}
	}
	return p
}
