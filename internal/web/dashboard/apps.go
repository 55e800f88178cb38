package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/inventory"
)

// rowsShown is how many Apps of a cluster, or objects of an App, are listed until all are asked for.
const rowsShown = 200

// standing sorts Apps: trouble first.
type standing int

const (
	failing standing = iota
	waiting
	working
	well
)

var standings = [...]struct {
	name, label string
	tone        tone
}{failing: {"failing", "Failing", bad}, waiting: {"attention", "Need attention", warn}, working: {"working", "In progress", busy}, well: {"healthy", "Healthy", good}}

// standingOf takes stuck to mean that waiting will not help.
func standingOf(r row, stuck bool) standing {
	app := r.App
	isPaused := app.Phase == inventory.Suspended || app.Phase == inventory.Drained || len(app.Held) > 0
	isUnknown := app.Stale || app.Phase == inventory.Synced && app.Health == inventory.Unknown
	switch {
	case app.Phase == inventory.Failed || app.Health == inventory.Degraded:
		return failing
	case stuck || r.RolledBack || isPaused || isUnknown:
		return waiting
	case app.Phase != inventory.Synced || app.Health != inventory.Healthy:
		return working
	}
	return well
}

// row is an App in a table.
type row struct {
	App        catalog.App
	Since      time.Time
	RolledBack bool
	standing   standing
}

func (v *visit) rowOf(app catalog.Found) row {
	r := row{App: app.Row(), Since: app.Record.Status.Since, RolledBack: app.Record.Rollout.Pin.To != ""}
	r.App.Stale = r.App.Stale || v.view.Err != nil
	r.standing = standingOf(r, app.Record.Progress.Stuck)
	return r
}

func (r row) Tone() tone { return standings[r.standing].tone }

func (r row) Link() string {
	return "/apps/" + url.PathEscape(r.App.Cluster) + "/" + url.PathEscape(r.App.Source) + "/" + url.PathEscape(r.App.Name)
}

// matches does not look in the message for a word as short as eu, which any text has.
func (r row) matches(words []string) bool {
	app := r.App
	fields := []string{app.Source + "/" + app.Name, app.Cluster, string(app.Phase), string(app.Health), app.Revision, app.PendingRevision, app.Owner}
	text := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(text, word) && (len(word) < 3 || !strings.Contains(strings.ToLower(app.Message), word))
	})
}

// rows returns the Apps of which keep holds, trouble first.
func (v *visit) rows(keep func(catalog.Found) bool) (rows []row) {
	for _, app := range v.view.Catalog.Apps {
		if keep(app) {
			rows = append(rows, v.rowOf(app))
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.standing, b.standing) })
	return rows
}

// listing is the page of all Apps.
type listing struct {
	Query, Standing, Cluster string
	Total                    int
	Tallies                  []tally
	Groups                   []group
	// All is the link that lists every row.
	All string
}

// tally counts the Apps of one standing, and links to them, or back to all if they are Chosen.
type tally struct {
	Label, Link string
	Tone        tone
	Count       int
	Chosen      bool
}

// group is the Apps of one cluster.
type group struct {
	Cluster string
	Rows    []row
	Count   int
}

func appsPage(v *visit) page {
	l := &listing{
		Query: v.request.FormValue("q"), Standing: v.request.FormValue("show"), Cluster: v.request.FormValue("cluster"),
		Total: len(v.view.Catalog.Apps), All: v.linkWith("all", "1"),
	}
	for _, s := range standings {
		t := tally{Label: s.label, Tone: s.tone, Chosen: s.name == l.Standing, Link: v.linkWith("show", s.name)}
		if t.Chosen {
			t.Link = v.linkWith("show", "")
		}
		l.Tallies = append(l.Tallies, t)
	}
	words := strings.Fields(strings.ToLower(l.Query))
	for _, r := range v.rows(func(catalog.Found) bool { return true }) {
		if !r.matches(words) || l.Cluster != "" && r.App.Cluster != l.Cluster {
			continue
		}
		l.Tallies[r.standing].Count++
		if l.Standing == "" || l.Tallies[r.standing].Chosen {
			l.add(r, v.request.FormValue("all") != "")
		}
	}
	return page{Name: "apps", Tab: "apps", Title: "Apps", Apps: l}
}

// add takes rows in their order, so that the cluster with the worst App comes first.
func (l *listing) add(r row, all bool) {
	i := slices.IndexFunc(l.Groups, func(g group) bool { return g.Cluster == r.App.Cluster })
	if i < 0 {
		i = len(l.Groups)
		l.Groups = append(l.Groups, group{Cluster: r.App.Cluster})
	}
	g := &l.Groups[i]
	g.Count++
	if all || g.Count <= rowsShown {
		g.Rows = append(g.Rows, r)
	}
}

// linkWith returns the address of the page with one parameter changed.
func (v *visit) linkWith(name, value string) string {
	query := v.request.URL.Query()
	query.Del("done")
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return strings.TrimSuffix(v.request.URL.EscapedPath()+"?"+query.Encode(), "?")
}
