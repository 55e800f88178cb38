package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/source"
)

const (
	// probeEvery spaces the looks at a source with another Configuration than the one in force.
	probeEvery = 10 * time.Second
	// probeTime bounds one, for which reloads wait.
	probeTime = 30 * time.Second
)

// fallback keeps an installation that manages itself within reach of its next
// commit. It remembers the last Configuration with which its own source was read,
// and goes back to that if the files will not start, or cannot read that source.
type fallback struct {
	path string
	// proofs holds, for each running source whose Apps have the Configuration, a digest of its settings.
	proofs shared.Map[string]
	// refused is set while the proven Configuration is in force in place of the files.
	refused atomic.Pointer[refusal]

	// These belong to the goroutine of Run.
	proven  *setup.Proven
	looked  bool
	nextTry time.Time
}

// refusal is a Configuration that is not in force, and why.
type refusal struct {
	files config.Files
	cause error
	// unreadable is true if it would start, and may yet come to read the source.
	unreadable bool
}

// judge gives a source's RunOptions.OwnConfiguration.
func (f *fallback) judge(own v1alpha1.Source) func(map[string]string) error {
	return func(files map[string]string) error {
		f.proofs.Set(own.Name, digest(own))
		r := f.refused.Load()
		if r == nil || !slices.Equal(slices.Sorted(maps.Values(files)), slices.Sorted(maps.Values(r.files))) {
			return nil
		}
		// The cause may quote a Secret, so it stays in the log.
		if r.unreadable {
			return fmt.Errorf("the source %s cannot be read with this Configuration, so the one before it is in force; the daemon's log says why", own.Name)
		}
		return errors.New("trimtab cannot start with this Configuration, so the one before it is in force; the daemon's log says why")
	}
}

// insteadOf returns the proven files of the installation that some others, which
// will not start, are meant for. It returns nil if there are none.
func (f *fallback) insteadOf(ctx context.Context, files config.Files, load func(config.Files) (setup.Setup, error)) config.Files {
	outline := files.Outline()
	if outline.Sources == nil {
		return nil
	}
	place, _ := json.Marshal(struct {
		APIVersion     string `json:"apiVersion"`
		Kind           string `json:"kind"`
		Origin         string `json:"origin,omitempty"`
		StateNamespace string `json:"stateNamespace,omitempty"`
	}{v1alpha1.APIVersion, v1alpha1.Kind, outline.Origin, outline.StateNamespace}) // it is all text
	s, err := load(config.Files{f.path: string(place)})
	if err != nil {
		return nil
	}
	f.lookUp(ctx, s)
	if f.proven == nil || !slices.Contains(outline.Sources, f.proven.Source) {
		return nil
	}
	return f.proven.Files
}

// lookUp reads the proven Configuration, unless that has been done.
func (f *fallback) lookUp(ctx context.Context, s setup.Setup) {
	if f.looked {
		return
	}
	proven, err := s.Proven(ctx)
	if err != nil {
		slog.Debug("the proven Configuration cannot be read", "error", err)
		return
	}
	f.proven = nil
	f.looked = true
	if proven != nil && proven.Path == f.path {
		f.proven = proven
	}
}

func (f *fallback) refuse(r refusal) {
	f.refused.Store(&r)
	slog.Error("the Configuration is not in force; the last one that read the installation's own source is", "source", f.proven.Source, "error", r.cause)
}

// prove saves the Configuration in force, once a source that holds it has been read with it.
func (f *fallback) prove(ctx context.Context, p *inForce) {
	i := slices.IndexFunc(p.setup.Config.Sources, func(s v1alpha1.Source) bool { return f.proofs.Get(s.Name) != "" && f.proofs.Get(s.Name) == digest(s) })
	if i < 0 {
		return
	}
	proven := setup.Proven{Path: f.path, Source: p.setup.Config.Sources[i].Name, Files: p.files}
	if f.proven != nil && f.proven.Source == proven.Source && maps.Equal(f.proven.Files, proven.Files) {
		return
	}
	if err := p.setup.SaveProven(ctx, proven); err != nil {
		slog.Warn("the Configuration cannot be saved for a restart to fall back on; trying again", "error", err)
		f.nextTry = time.Now().Add(time.Minute)
		return
	}
	f.proven = &proven
	f.looked = true
}

func sourceNamed(s setup.Setup, name string) (v1alpha1.Source, bool) {
	i := slices.IndexFunc(s.Config.Sources, func(of v1alpha1.Source) bool { return of.Name == name })
	if i < 0 {
		return v1alpha1.Source{}, false
	}
	return s.Config.Sources[i], true
}

// tendFallback is called every second.
func (d *daemon) tendFallback(ctx context.Context) {
	f := &d.fallback
	if time.Now().Before(f.nextTry) {
		return
	}
	switch refused := f.refused.Load(); {
	case refused != nil && refused.unreadable:
		d.retryRefused(ctx, refused.files)
	case refused != nil:
	default:
		f.prove(ctx, d.inForce.Load())
		d.fallBackIfLockedOut(ctx)
	}
}

// fallBackIfLockedOut acts only if the proven Configuration reads what the one in force cannot.
func (d *daemon) fallBackIfLockedOut(ctx context.Context) {
	f := &d.fallback
	p := d.inForce.Load()
	var failing []string
	for _, at := range d.stream.Places() {
		state := d.stream.State(at)
		if state.ReadError+state.Error != "" && f.proofs.Get(at.Source) == "" {
			failing = append(failing, at.Source)
		}
	}
	if failing == nil {
		return
	}
	defer func() { f.nextTry = time.Now().Add(probeEvery) }()
	f.lookUp(ctx, p.setup)
	if f.proven == nil || !slices.Contains(failing, f.proven.Source) {
		return
	}
	earlier, err := d.options.Load(f.proven.Files)
	if err != nil {
		return
	}
	was, _ := sourceNamed(earlier, f.proven.Source)
	is, _ := sourceNamed(p.setup, f.proven.Source)
	if digest(was) == digest(is) || d.probe(ctx, earlier) != nil {
		return
	}
	cause := d.probe(ctx, p.setup)
	// To go back would trust a signing key again that has just been withdrawn.
	if cause == nil || errors.Is(cause, source.ErrUntrusted) {
		return
	}
	f.refuse(refusal{files: p.files, cause: cause, unreadable: true})
	d.metrics.Reloaded(cause)
	if err := d.apply(ctx, earlier, f.proven.Files); err != nil {
		f.refused.Store(nil)
		slog.Error("the earlier Configuration cannot be put back", "error", err)
	}
}

func (d *daemon) retryRefused(ctx context.Context, files config.Files) {
	s, err := d.options.Load(files)
	if err == nil && d.probe(ctx, s) == nil {
		d.reload(ctx, files, nil)
	}
	d.fallback.nextTry = time.Now().Add(probeEvery)
}

// probe reads the installation's own source as a Setup has it.
func (d *daemon) probe(ctx context.Context, s setup.Setup) error {
	own, declared := sourceNamed(s, d.fallback.proven.Source)
	if !declared {
		return fmt.Errorf("it has no source %s", d.fallback.proven.Source)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	return s.Probe(ctx, own, d.dir.Cache)
}
