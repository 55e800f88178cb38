package desired

import (
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

func recordWith(release inventory.Release, edit func(*inventory.Record)) *inventory.Record {
	release.Name = "web"
	release.Chart = "chart"
	record := &inventory.Record{
		Progress: inventory.Progress{Change: 1, Target: "output"},
		Releases: inventory.Releases{Output: "output", Charts: []inventory.Release{release}},
	}
	if edit != nil {
		edit(record)
	}
	return record
}

func upgradeTo(number int) render.Revision { return render.Revision{Number: number, Upgrade: true} }

func TestAReleaseStandsAsItsRecordSays(t *testing.T) {
	installed := inventory.Release{Revision: 1}
	undone := inventory.Release{Revision: 2, Upgrade: true, Rollbacks: 1}
	for name, c := range map[string]struct {
		record    *inventory.Record
		now, next render.Revision
	}{
		"installed":        {recordWith(installed, nil), render.FirstRevision, upgradeTo(2)},
		"being installed":  {recordWith(installed, func(r *inventory.Record) { r.Progress.Installing = true }), render.FirstRevision, render.FirstRevision},
		"without releases": {recordWith(installed, func(r *inventory.Record) { r.Releases = inventory.Releases{} }), render.FirstRevision, upgradeTo(2)},
		"rolled back": {recordWith(undone, func(r *inventory.Record) {
			r.Releases.Undone = true
			r.Rollout.Pin.To = "earlier"
		}), upgradeTo(2), upgradeTo(4)},
		"after its rollback has ended": {recordWith(undone, func(r *inventory.Record) { r.Releases.Undone = true }), upgradeTo(4), upgradeTo(4)},
	} {
		s, known := StandingIn(c.record, "web")
		if !known || s.Now != c.now || s.Next != c.next || s.Output != "output" {
			t.Errorf("a release that is %s stands as %+v, %t", name, s, known)
		}
	}
	if s, known := StandingIn(recordWith(installed, nil), "other"); known {
		t.Errorf("a release of another name stands as %+v", s)
	}
}

func TestABundleIsOutdatedOnceAnotherHasUsedItsRevision(t *testing.T) {
	record := recordWith(inventory.Release{Revision: 2, Upgrade: true}, nil)
	for _, c := range []struct {
		what, output, chart string
		revision            int
		outdated, upgrades  bool
	}{
		{"what runs", "output", "chart", 2, false, false},
		{"the next change", "other", "other", 3, false, true},
		{"another output at the revision that runs", "other", "chart", 2, true, false},
		{"other values at the revision that runs", "output", "other", 2, true, false},
		{"an earlier revision", "output", "chart", 1, true, false},
	} {
		b := &Bundle{Digest: c.output, Releases: []inventory.Release{{Name: "web", Chart: c.chart, Revision: c.revision, Upgrade: true}}}
		if b.IsOutdatedBy(record) != c.outdated || b.Upgrades(record) != c.upgrades {
			t.Errorf("%s: outdated %t, upgrades %t", c.what, b.IsOutdatedBy(record), b.Upgrades(record))
		}
	}
}

func TestAReleaseIsInheritedOnlyWithItsObjects(t *testing.T) {
	object := configMapNamed("settings")
	object.Manifest.Release = "shop"
	b := &Bundle{Objects: []*Object{object}, Releases: []inventory.Release{{Name: "shop"}}}
	record := recordWith(inventory.Release{Revision: 3, Upgrade: true}, nil)
	if s, known := b.Inherited("shop", []*inventory.Record{record}); known {
		t.Errorf("with no object in common, it stands as %+v", s)
	}
	record.Entries = []inventory.Entry{{Key: object.Key(), Release: "web"}}
	if s, _ := b.Inherited("shop", []*inventory.Record{record}); s.Now != upgradeTo(3) {
		t.Errorf("under another name, it stands as %+v", s)
	}
	staying := configMapNamed("staying")
	staying.Manifest.Release = "web"
	b.Objects = append(b.Objects, staying)
	record.Entries = append(record.Entries, inventory.Entry{Key: staying.Key(), Release: "web"})
	if s, known := b.Inherited("shop", []*inventory.Record{record}); known {
		t.Errorf("beside the release that it takes an object from, it stands as %+v", s)
	}
}
