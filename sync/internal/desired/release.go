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
	// Version is as in inventory.Release.
	Version string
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
		Now:     render.Revision{Number: release.Revision, Upgrade: release.Upgrade},
		Next:    render.Revision{Number: release.Revision + release.Rollbacks + 1, Upgrade: true},
		Chart:   release.Chart,
		Output:  releases.Output,
		Version: release.Version,
	}
	switch {
	case release.Departure.Uninstalled:
		s.Now = render.FirstRevision
		s.Next = render.FirstRevision
	case !release.Upgrade && (record.Progress.Installing || IsBeingInstalled(record, name)):
		s.Next = s.Now // a fix is part of the install
	case releases.Undone && record.Rollout.Pin.To == "":
		s.Now = s.Next
	}
	return s, known
}

// StandingIn is like the function, but knows that a record from before releases were recorded lacks one whose objects it lacks.
func (b *Bundle) StandingIn(record *inventory.Record, name string) (Standing, bool) {
	isListed := func(o *Object) bool { return o.Manifest.Release == name && o.IsIn(record) }
	if record != nil && record.Releases.Output == "" && !slices.ContainsFunc(b.Objects, isListed) {
		return Standing{}, false
	}
	return StandingIn(record, name)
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

// Inherited returns the standing of the release that some objects of one of the bundle's
// are recorded with, if it succeeds that, and that does not go on in the bundle under its own name.
func (b *Bundle) Inherited(name string, records []*inventory.Record) (Standing, bool) {
	objects := list.Filter(b.Objects, func(o *Object) bool { return o.Manifest.Release == name && o.Order.Phase() != PhaseDefinitions })
	for _, record := range records {
		if record.Releases.Charts == nil {
			continue
		}
		for _, o := range objects {
			entry, _ := EntryOf(record, o.Manifest)
			_, isRecorded := record.Releases.Find(entry.Release)
			if isRecorded && (entry.Release == name || !b.carriesOn(record, entry.Release) && !b.IsStrangerTo(name, record, entry.Release)) {
				return StandingIn(record, entry.Release)
			}
		}
	}
	return Standing{}, false
}

// IsStrangerTo is true for a release that has another name or namespace than a recorded one, and too little of it to be its successor.
func (b *Bundle) IsStrangerTo(name string, record *inventory.Record, recorded string) bool {
	if render.ParseRelease(name).SharesNameWith(render.ParseRelease(recorded)) {
		return false
	}
	var objects []render.Object
	for _, o := range b.declared {
		if o.Manifest.Release == name && !o.IsHook() {
			objects = append(objects, o.Manifest)
		}
	}
	return !render.Succeeds(objects, func(o render.Object) bool {
		entry, _ := EntryOf(record, o)
		return entry.Release == recorded
	})
}

// carriesOn reports whether the bundle and a record have an object in a release of one name.
func (b *Bundle) carriesOn(record *inventory.Record, name string) bool {
	return slices.ContainsFunc(b.Objects, func(o *Object) bool {
		entry, _ := EntryOf(record, o.Manifest)
		return o.Manifest.Release == name && entry.Release == name
	})
}

// Charts returns its Releases. Of those of a stored output only the names are known, and they stand as installs.
func (b *Bundle) Charts() []inventory.Release { return b.charts }

func (b *Bundle) findCharts() []inventory.Release {
	if b.Releases != nil {
		return b.Releases
	}
	var named inventory.Releases
	for _, o := range b.declared {
		name := o.Manifest.Release
		if _, found := named.Find(name); name != "" && !found {
			named.Charts = append(named.Charts, inventory.Release{Name: name, Revision: render.FirstRevision.Number, DeleteHook: deleteHookOf(name, b.standby)})
		}
	}
	return named.Charts
}

// HasChart reports whether a release is among its Charts. A nil Bundle has none.
func (b *Bundle) HasChart(name string) bool {
	return b != nil && slices.ContainsFunc(b.Charts(), func(release inventory.Release) bool { return release.Name == name })
}

// IsOutdatedBy reports whether a record has moved on since the bundle's charts were rendered.
func (b *Bundle) IsOutdatedBy(record *inventory.Record) bool {
	for _, release := range b.Releases {
		if s, known := b.StandingIn(record, release.Name); known && s.Outdates(release, b.Digest) {
			return true
		}
	}
	return false
}

// Upgrades reports whether the bundle has a release at a later revision than a record, which may be nil, knows.
func (b *Bundle) Upgrades(record *inventory.Record) bool {
	return slices.ContainsFunc(b.Releases, func(release inventory.Release) bool {
		s, known := b.StandingIn(record, release.Name)
		return release.Upgrade && (!known || release.Revision > s.Now.Number)
	})
}

// releasesOf returns those of an output. standby are its hooks for failures, removals and tests.
func releasesOf(output *render.Output, standby []*Object, key Digester) (releases []inventory.Release) {
	for _, r := range output.Releases {
		releases = append(releases, inventory.Release{
			Name:          r.Key(),
			Via:           r.Via,
			Chart:         key.Of(r.Chart),
			Revision:      r.Revision.Number,
			Upgrade:       r.Revision.Upgrade,
			ShowsRevision: r.ShowsRevision,
			Version:       r.Version,
			DeleteHook:    deleteHookOf(r.Key(), standby),
		})
	}
	return releases
}

// deleteHookOf names one of a release's delete hooks, or returns "".
func deleteHookOf(release string, standby []*Object) string {
	for _, o := range standby {
		if o.Manifest.Release == release && o.Hook.On(marker.Removal) {
			return o.Name()
		}
	}
	return ""
}
