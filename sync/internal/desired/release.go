package desired

import (
	"cmp"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Standing is where a release is in its life.
type Standing struct {
	// Now is its revision for as long as nothing changes, and Next that of its next change.
	Now, Next render.Revision
	// Chart and Output are the keyed digests that go with Now. Chart is "" if it is not known.
	Chart, Output string
}

// StandingIn returns how a release stands by a record, or false if that does not know it. record may be nil.
func StandingIn(record *inventory.Record, name string) (Standing, bool) {
	if record == nil {
		return Standing{}, false
	}
	releases := record.Releases
	release, known := releases.Find(name)
	// Until releases were recorded, every chart was rendered as an install.
	if releases.Output == "" && record.Progress.Change > 0 {
		release, known = inventory.Release{Revision: 1}, true
		releases.Output = cmp.Or(record.Rollout.Pin.Replaces(), record.Progress.Target)
	}
	s := Standing{
		Now:    render.Revision{Number: release.Revision, Upgrade: release.Upgrade},
		Next:   render.Revision{Number: release.Revision + release.Rollbacks + 1, Upgrade: true},
		Chart:  release.Chart,
		Output: releases.Output,
	}
	switch {
	case !release.Upgrade && (record.Progress.Installing || IsBeingInstalled(record, name)):
		s.Next = s.Now // a fix is part of the install
	case releases.Undone && record.Rollout.Pin.To == "":
		s.Now = s.Next
	}
	return s, known
}

// IsBeingInstalled reports whether a record has begun the install of a release, and has not applied it whole.
func IsBeingInstalled(record *inventory.Record, name string) bool {
	return record.Progress.InstallsRelease(name) && !record.AppliedWhole()
}

// For returns the revision at which to render a chart, given its keyed digest.
func (s Standing) For(chart string) render.Revision {
	if s.Chart == "" || s.Chart == chart {
		return s.Now
	}
	return s.Next
}

// Outdates reports whether a release of an output has been rendered at a revision that is not its own.
func (s Standing) Outdates(release inventory.Release, output string) bool {
	rendered := render.Revision{Number: release.Revision, Upgrade: release.Upgrade}
	return rendered != s.Next && (rendered != s.For(release.Chart) || output != s.Output)
}

// Inherited returns the standing of the release that some objects of one of the bundle's are recorded with.
// That is a record's release of the same name, or else its only one, unless the bundle has that too.
func (b *Bundle) Inherited(name string, records []*inventory.Record) (Standing, bool) {
	objects := list.Filter(b.Objects, func(o *Object) bool { return o.Manifest.Release == name && o.Order.Phase() != PhaseDefinitions })
	own := inventory.Releases{Charts: b.Releases}
	for _, record := range records {
		earlier := name
		if charts := record.Releases.Charts; len(charts) == 1 {
			earlier = charts[0].Name
		}
		_, isRecorded := record.Releases.Find(earlier)
		if _, goesOn := own.Find(earlier); !isRecorded || goesOn && earlier != name {
			continue
		}
		if slices.ContainsFunc(objects, func(o *Object) bool { return record.Has(o.Key()) || record.Has(o.ClusterKey()) }) {
			return StandingIn(record, earlier)
		}
	}
	return Standing{}, false
}

// IsOutdatedBy reports whether a record has moved on since the bundle's charts were rendered.
func (b *Bundle) IsOutdatedBy(record *inventory.Record) bool {
	for _, release := range b.Releases {
		if s, known := StandingIn(record, release.Name); known && s.Outdates(release, b.Digest) {
			return true
		}
	}
	return false
}

// Upgrades reports whether the bundle has a release at a later revision than a record, which may be nil, knows.
func (b *Bundle) Upgrades(record *inventory.Record) bool {
	return slices.ContainsFunc(b.Releases, func(release inventory.Release) bool {
		s, known := StandingIn(record, release.Name)
		return release.Upgrade && (!known || release.Revision > s.Now.Number)
	})
}

// releasesOf returns those of an output. standby are its hooks for failures, removals and tests.
func releasesOf(output *render.Output, standby []*Object, key Digester) (releases []inventory.Release) {
	for _, r := range output.Releases {
		release := inventory.Release{Name: r.Key(), Chart: key.Of(r.Chart), Revision: r.Revision.Number, Upgrade: r.Revision.Upgrade}
		if i := slices.IndexFunc(standby, func(o *Object) bool { return o.Manifest.Release == r.Key() && o.Hook.On(marker.Removal) }); i >= 0 {
			release.DeleteHook = standby[i].Name()
		}
		releases = append(releases, release)
	}
	return releases
}
