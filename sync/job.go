package sync

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/binding"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
)

// Job says what to sync.
type Job struct {
	Source source.Source
	// Ref is the ref that Source was opened with. Deletions that follow a
	// change of it are held.
	Ref string
	// Path is where in the source its trimtab.yaml, or its one App, lies.
	Path string
	// Name is the source's name. Where it is left to be derived, a source of
	// that name at another location or path is refused.
	Name string
	// Configured, if set, names all the sources that the operator has declared, this
	// one included. It tells a source that shares a repository from one that was renamed.
	Configured []string
	// Namespace is for objects whose manifest and App name none. The default
	// is "default".
	Namespace string
	// Dialect is how its Apps are declared. The default is trimtab's own.
	Dialect dialect.Name
	// Aliases are further URLs by which declarations of another dialect name the source itself.
	Aliases []string
	// Verified says that Source checks signatures, which such a declaration may ask for.
	Verified bool
	// Observe has a sync compare and report, and change no object.
	Observe bool
	// Apps, if set, is the text of a trimtab.yaml that stands in for the source's own.
	Apps []byte
	// Clusters are all that this process knows of. The default, and a lone
	// one with no name, is the one at hand.
	Clusters []render.Cluster
	// Fleet, if set, is shared with this source's jobs for other clusters.
	Fleet *Fleet
	// ServiceAccount, as NAMESPACE/NAME, is impersonated for all that concerns the Apps' objects.
	ServiceAccount string
	// App limits the job to one App. No other is changed or pruned.
	App string
	// Adopt allows every App to take objects over from other tools.
	Adopt  bool
	Render render.Options
	// Vars are the cluster's variables, for the Apps that have turned variables on.
	Vars map[string]string
	// AgeKeys, if set, returns the text of an age key file, for SOPS.
	AgeKeys func() (string, error)
	// Traces, if set, show a restore of etcd. Nothing is synced for as long as they cannot be fetched.
	Traces inventory.Traces
	// Progress, if set, is called for each Event, from many goroutines.
	Progress func(event.Event)
}

// SourceName is Name, or else a name derived from the repository or folder and Path.
func (j Job) SourceName() string {
	if j.Name != "" {
		return j.Name
	}
	settings := j.settings()
	if strings.HasPrefix(settings.Location, "file://") {
		settings.Location = strings.TrimSuffix(settings.Location, ".git")
	}
	return naming.Derive(path.Join(path.Base(settings.Location), settings.Path))
}

// Declared returns the job's Apps in a snapshot, for whichever cluster they are.
// In another tool's dialect, that is only the App of its path, from which the others are found.
func (j Job) Declared(snapshot *source.Snapshot) ([]render.App, error) {
	if j.Dialect.IsForeign() {
		return []render.App{j.root("", snapshot).App()}, nil
	}
	if j.Apps != nil {
		return render.Declare(snapshot, path.Clean(j.Path), rendering.ConfiguredApps, j.Apps)
	}
	return render.Apps(snapshot, j.Path, j.SourceName())
}

// Pools returns the job's Pools in a snapshot, for whichever cluster they are.
func (j Job) Pools(snapshot *source.Snapshot) ([]render.Pool, error) {
	if j.Dialect.IsForeign() {
		return nil, nil
	}
	if j.Apps != nil {
		return render.DeclarePools(path.Clean(j.Path), rendering.ConfiguredApps, j.Apps)
	}
	return render.Pools(snapshot, j.Path)
}

// root says where the search for the Apps of a cluster starts.
func (j Job) root(here string, snapshot *source.Snapshot) dialect.Root {
	location := j.Source.Location()
	isDirectory := !strings.Contains(location, "://")
	root := dialect.Root{
		Dialect:   j.Dialect,
		Source:    j.SourceName(),
		Path:      path.Clean(j.Path),
		Namespace: j.Namespace,
		URLs:      append([]string{location}, j.Aliases...),
		Nameless:  j.Aliases == nil && (isDirectory || strings.HasPrefix(location, "file://")),
		Verified:  j.Verified,
		Cluster:   here,
		Clusters:  j.known(here),
	}
	if !isDirectory {
		root.Refs = []string{cmp.Or(j.Ref, "latest"), snapshot.Branch()}
	}
	return root
}

// known returns the clusters, of which one is called here and has the job's variables.
func (j Job) known(here string) []render.Cluster {
	clusters := slices.Clone(j.Clusters)
	if len(clusters) == 0 {
		clusters = []render.Cluster{{}}
	}
	if clusters[0].Name == "" {
		clusters = clusters[:1]
		clusters[0].Name = here
	}
	for i := range clusters {
		if clusters[i].Name == here {
			clusters[i].Vars = j.Vars
		}
	}
	return clusters
}

// settingsIn is settings with their Rest, which depends on the cluster and its key.
func (j Job) settingsIn(here string, key desired.Digester) inventory.Settings {
	settings := j.settings()
	var labels, annotations map[string]string
	for _, c := range j.known(here) {
		if c.Name == here {
			labels, annotations = c.Labels, c.Annotations
		}
	}
	if len(labels)+len(j.Vars)+len(j.Apps) > 0 {
		settings.Rest = key.Of(fmt.Sprintf("%q %q", labels, j.Vars), string(j.Apps))
	}
	if len(annotations) > 0 && j.Dialect == dialect.ArgoCD {
		settings.Rest = key.Of(settings.Rest, fmt.Sprintf("%q", annotations))
	}
	return settings
}

// Resolver returns all that the job's renders can be told without a cluster.
func (j Job) Resolver() render.Resolver {
	remotes := j.Source.Remotes()
	return render.Resolver{
		Vars: j.Vars, AgeKeys: j.AgeKeys, File: remotes.File, Chart: remotes.Chart, Signed: remotes.Signed,
		Repository: func(ctx context.Context, url, ref string) (render.Files, string, error) {
			snapshot, err := remotes.Repository(ctx, url, ref)
			if err != nil {
				return nil, "", err
			}
			return snapshot, snapshot.Revision(), nil
		},
	}
}

func (j Job) settings() inventory.Settings {
	location := j.Source.Location()
	// A server takes a repository with or without .git; on a disk they are two.
	if strings.Contains(location, "://") && !strings.HasPrefix(location, "file://") {
		location = strings.TrimSuffix(strings.TrimSuffix(location, ".git"), "/")
	}
	settings := inventory.Settings{Location: location, Path: path.Clean(j.Path), Ref: j.Ref, Namespace: cmp.Or(j.Namespace, "default")}
	if j.Dialect.IsForeign() {
		settings.Dialect = string(j.Dialect)
	}
	return settings
}

// checkBinding keeps a second folder that happens to have the same name from
// pruning the first.
func (j Job) checkBinding(records []*inventory.Record) error {
	if j.Source != nil && j.SourceName() == AdHoc {
		return fmt.Errorf("the name %s is kept for what trimtab deploy makes; give the source another with --name", AdHoc)
	}
	for _, record := range records {
		if in := record.Settings.Dialect; j.Dialect.IsForeign() && in != "" && in != string(j.Dialect) && len(record.Entries) > 0 {
			return fmt.Errorf("the source has the App %s in the dialect %s; give --dialect %[2]s again", record.App, in)
		}
	}
	if j.Name != "" {
		return naming.Check(j.Name)
	}
	return binding.Check(j.settings(), records)
}

func (j Job) only() []string {
	if j.App == "" {
		return nil
	}
	return []string{j.App}
}

func (j Job) emit(e event.Event) {
	if j.Progress != nil {
		j.Progress(e)
	}
}
