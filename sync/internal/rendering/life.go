package rendering

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/helmrelease"
)

// Life tells the renders of one App, for one version of its source, where its releases stand. A chart is first
// rendered at the revision that runs. If that gives another output than the one that runs, it is rendered at the next.
type Life struct {
	Digester desired.Digester
	// Record is nil for an App that has none. Records, if set, returns those of all Apps, from which a release may come too.
	Record  *inventory.Record
	Records func() []*inventory.Record
	// Adopter is set if the App may take a release over from helm, and reads that.
	Adopter *kube.Client
	// Storage is the namespace in which helm keeps its releases, if that is not their own.
	Storage string
	// Stamps, if set, tell where a release stands that has lost its record.
	Stamps *Stamps
	// Hosted is true for a guest, which no recovery compares with the cluster.
	Hosted bool

	// changed has every release at its next revision.
	changed bool
	// origins are by the key of each release that has been asked about.
	origins map[string]origin
}

// origin is how a release stands, and where that is known from.
type origin struct {
	standing desired.Standing
	// adopted is set if it is known from helm.
	adopted *helmrelease.Release
	// recorded is true if it is known from a record.
	recorded bool
	// stamped is true if it is known from its objects. The recovery then finds out whether it has changed.
	stamped bool
	// err says why it is not known.
	err error
	// notice says why helm's release is not known.
	notice string
}

var unborn = origin{standing: desired.Standing{Now: render.FirstRevision, Next: render.FirstRevision}}

// Revision implements render.Revisions.
func (l *Life) Revision(ctx context.Context, release render.Release) (_ render.Revision, err error) {
	found, known := l.origins[release.Key()]
	if !known {
		found, err = l.find(ctx, release)
		if err != nil {
			return render.Revision{}, err
		}
		l.origins[release.Key()] = found
	}
	if l.changed {
		return found.standing.Next, found.err
	}
	return found.standing.For(l.Digester.Of(release.Chart)), found.err
}

// Runs implements render.Revisions.
func (l *Life) Runs(release render.Release) bool {
	standing := l.origins[release.Key()].standing
	return release.Revision == standing.Now && standing.Now != standing.Next
}

// Version implements render.Revisions.
func (l *Life) Version(release render.Release) string {
	return l.origins[release.Key()].standing.Version
}

// Indexes implements render.Revisions.
func (l *Life) Indexes(printed []render.Printed) []int {
	return desired.Indexes(printed, l.Record, l.records)
}

// find looks in the App's own record, and at what helm has stored.
func (l *Life) find(ctx context.Context, release render.Release) (origin, error) {
	if standing, known := desired.StandingIn(l.Record, release.Key()); known {
		return origin{standing: standing, recorded: true}, nil
	}
	if l.Adopter == nil {
		return unborn, nil
	}
	adopted, err := helmrelease.Read(ctx, l.Adopter, helmrelease.Place{Storage: l.Storage, Namespace: release.Namespace, Name: release.Name})
	switch {
	case apierrors.IsForbidden(err):
		notice := fmt.Sprintf("trimtab may not read whether helm has a release %s/%s, so the chart starts at revision 1", release.Namespace, release.Name)
		return origin{standing: unborn.standing, notice: notice}, nil
	case err != nil:
		return origin{}, fmt.Errorf("reading helm's release %s/%s: %w", release.Namespace, release.Name, err)
	case adopted == nil:
		return unborn, nil
	}
	return origin{standing: desired.Standing{Now: adopted.Rendered, Next: adopted.Next, Version: adopted.Version}, adopted: adopted}, nil
}

// Target takes a function that renders the App once, with Revision. Its last call gives the result. previous may be nil.
func (l *Life) Target(ctx context.Context, previous *desired.Target, renderOnce func() *desired.Target) *desired.Target {
	l.origins = map[string]origin{}
	// A change that waits is in the cache at its next revision.
	if previous != nil && previous.Bundle != nil && previous.Bundle.Upgrades(l.Record) {
		l.changed = true
		if renderOnce() == previous {
			return previous
		}
		l.changed = false
	}
	t := renderOnce()
	if t.Bundle != nil && l.inherit(t.Bundle) {
		t = renderOnce()
	}
	if t.Bundle != nil && l.readStamps(ctx, t.Bundle) {
		t = renderOnce()
	}
	if t.Bundle != nil && l.isOutdated(t) {
		l.changed = true
		t = renderOnce()
	}
	if t.Bundle != nil && t != previous {
		l.TellOfAdoption(t)
	}
	return t
}

// inherit has each release that is new to the App go on from the recorded one whose objects it has, under
// whatever name and in whichever App. Only a render can show that, or
// that a record which names no releases lacks one. It reports whether it has learnt anything.
func (l *Life) inherit(b *desired.Bundle) (inherits bool) {
	for name, found := range l.origins {
		if _, isOwn := b.StandingIn(l.Record, name); isOwn {
			continue
		}
		switch standing, known := b.Inherited(name, l.records()); {
		case known:
			// To an App that has run something else, it is a change even if it comes whole.
			if l.Record != nil {
				standing.Output = cmp.Or(l.Record.Releases.Output, standing.Output)
			}
			l.origins[name] = origin{standing: standing, recorded: true}
		case found.recorded:
			l.origins[name] = unborn
		default:
			continue
		}
		inherits = true
	}
	return inherits
}

// readStamps has each release that no record knows go on from the revision of its objects. It reports whether it has learnt anything.
func (l *Life) readStamps(ctx context.Context, b *desired.Bundle) (learnt bool) {
	for _, release := range b.Releases {
		if l.Stamps == nil || !release.ShowsRevision && !l.Hosted || l.origins[release.Name].recorded {
			continue
		}
		latest, err := l.Stamps.latest(ctx, b, release.Name)
		isNews := latest > release.Revision || l.Hosted && latest == release.Revision
		if !isNews && err == nil {
			continue
		}
		standing := desired.Standing{Now: render.Revision{Number: latest, Upgrade: latest > 1}, Next: render.Revision{Number: latest + 1, Upgrade: true}}
		l.origins[release.Name] = origin{standing: standing, stamped: true, err: err}
		learnt = true
	}
	return learnt
}

func (l *Life) records() []*inventory.Record {
	switch {
	case l.Records != nil:
		return l.Records()
	case l.Record != nil:
		return []*inventory.Record{l.Record}
	}
	return nil
}

func (l *Life) isOutdated(t *desired.Target) bool {
	return slices.ContainsFunc(t.Bundle.Releases, func(release inventory.Release) bool {
		found := l.origins[release.Name]
		if found.adopted != nil {
			return !found.adopted.Equals(t.Output.Objects)
		}
		if found.stamped {
			return l.Hosted
		}
		return found.standing.Outdates(release, t.Digest)
	})
}

// TellOfAdoption notes what follows for a new target from the releases that it takes over from helm.
func (l *Life) TellOfAdoption(t *desired.Target) {
	b := t.Bundle
	adoptsAll := len(b.Releases) > 0
	var notices []string
	for i, release := range b.Releases {
		found := l.origins[release.Name]
		adoptsAll = adoptsAll && found.adopted != nil
		if found.notice != "" {
			notices = append(notices, found.notice)
		}
		if found.adopted != nil {
			b.Releases[i].Rollbacks = max(0, found.standing.Next.Number-release.Revision-1)
			notices = append(notices, found.adopted.Leftovers(t.Output.Objects)...)
		}
	}
	b.Hooked = adoptsAll && !l.changed
	b.Notices = append(notices, b.Notices...)
}
