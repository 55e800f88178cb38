package desired

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// printedAs reads releases of one name, each written as CHART:OBJECT,OBJECT or, for a record, CHART/INDEX:OBJECT,OBJECT.
func printedAs(text string) (printed []render.Printed) {
	for release := range strings.FieldsSeq(text) {
		release, via, _ := strings.Cut(release, "@")
		key, names, _ := strings.Cut(release, ":")
		if strings.TrimRight(key, "123") == key {
			key += "/0"
		}
		if !strings.HasPrefix(key, render.DefaultReleaseName) {
			key = "shared/" + key
		}
		p := render.Printed{Release: render.ParseRelease("web/" + key)}
		for _, name := range strings.Fields(strings.ReplaceAll(names, ",", " ")) {
			o := configMapNamed(name).Manifest
			if strings.HasPrefix(name, "job") {
				o.Group, o.Kind = "batch", "Job"
			}
			p.Objects = append(p.Objects, o)
		}
		p.Release.Via = via
		printed = append(printed, p)
	}
	return printed
}

// recordOf has a release leave whose first object is called gone.
func recordOf(app, releases string) *inventory.Record {
	record := &inventory.Record{App: app}
	for _, p := range printedAs(releases) {
		departure := inventory.Departure{Left: p.Objects != nil && p.Objects[0].Name == "gone"}
		record.Releases.Charts = append(record.Releases.Charts, inventory.Release{Name: p.Release.Key(), Departure: departure})
		record.Releases.LastIndex = max(record.Releases.LastIndex, p.Release.Index)
		for _, o := range p.Objects {
			record.Entries = append(record.Entries, inventory.Entry{Key: KeyOf(o, true), Order: inventory.Order{int(marker.Sync)}, Release: p.Release.Key()})
		}
	}
	slices.SortFunc(record.Entries, func(x, y inventory.Entry) int { return x.Compare(y.Key) })
	return record
}

func TestReleasesOfOneNameAreKnownByTheirObjects(t *testing.T) {
	for _, c := range []struct{ what, own, other, printed, want string }{
		{"a new App", "", "", "c:a c:b d:x", "[1 2 3]"},
		{"one is added in front", "c/1:a", "", "c:b c:a", "[2 1]"},
		{"the first leaves", "c/1:a c/2:b", "", "c:b", "[2]"},
		{"the first leaves and another joins", "c/1:a c/2:b", "", "c:b c:x", "[2 3]"},
		{"one takes the place of another", "c/1:a c/2:b", "", "c:x c:b", "[3 2]"},
		{"the only use of a chart renames its objects", "d/1:a c/2:b", "", "c:x", "[2]"},
		{"with no name, it is another", "release-name/c/1:a", "", "release-name/c:x", "[2]"},
		{"two have no objects", "c/3: c/2:", "", "c: c:", "[3 2]"},
		{"one hands an object to another", "c/1:a,b,x c/2:y,z", "", "c:x,y,z c:a,b", "[2 1]"},
		{"a chart is replaced by its fork", "d/1:x c/2:a", "", "fork:a", "[2]"},
		{"one joins while another is leaving", "c/1:a c/2:gone", "", "c:a c:x", "[1 3]"},
		{"one joins after the only one has left", "c/1:gone", "", "c:x", "[2]"},
		{"the App is renamed", "", "c/2:a c/1:b", "c:a c:b", "[2 1]"},
		{"one joins as the App is renamed", "c/1: c/2:", "c/1:a c/2:b", "c:x c:a c:b", "[3 1 2]"},
		{"one joins after another has been forgotten", "c/2:a", "", "c:x c:a", "[3 2]"},
		{"one with no name has only Jobs", "release-name/c/2:job-1", "", "release-name/c:job-2", "[2]"},
		{"a named one is reached through another overlay", "c/1:a", "", "c:x@overlay", "[2]"},
		{"a named one returns", "d/2:a", "", "c:x d:a", "[1 2]"},
		{"one moves in", "c/1:a", "c/3:b", "c:b c:a", "[3 1]"},
		{"one moves in, in the place of another", "c/1:a", "c/1:b", "c:b", "[2]"},
		{"one moves in whose index is taken", "c/1:a", "c/1:b", "c:b c:a", "[2 1]"},
	} {
		others := func() []*inventory.Record { return []*inventory.Record{recordOf("other", c.other)} }
		if got := fmt.Sprint(Indexes(printedAs(c.printed), recordOf("web", c.own), others)); got != c.want {
			t.Errorf("%s: the indexes are %s, want %s", c.what, got, c.want)
		}
	}
}
