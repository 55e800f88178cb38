package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/catalog/request"
	"github.com/trimtab-dev/trimtab/inventory"
)

const appPattern = "/apps/{cluster}/{source}/{app}"

// detail is the page of one App.
type detail struct {
	Detail catalog.Detail
	Row    row
	// Shown are the first objects, worst first, and All is the link that lists the rest.
	Shown []object
	All   string
	// Away is true if only its last state is known.
	Away bool
	// Left is true if the daemon that followed it is gone. Requests then wait for the next.
	Left bool
	// Targets are the revisions that it can go back to, with their times if the history has them.
	Targets     []inventory.Outcome
	Change      catalog.Change
	ChangeError string
	Graph       *graph
}

type object struct {
	Key            inventory.Key
	State, Message string
}

func (v *visit) appIn(cat *catalog.Catalog) (catalog.Found, bool) {
	for _, app := range cat.Apps {
		if app.Record.App == v.request.PathValue("app") && app.Record.Source == v.request.PathValue("source") && app.Row().Cluster == v.request.PathValue("cluster") {
			return app, true
		}
	}
	return catalog.Found{}, false
}

func appPage(v *visit) page {
	p := page{Name: "app", Tab: "apps", Title: v.request.PathValue("app")}
	app, found := v.appIn(v.view.Catalog)
	if !found {
		p.Name = "missing"
		p.status = http.StatusNotFound
		return p
	}
	d := &detail{Detail: app.Detail(), Row: v.rowOf(app), Away: app.Cluster == nil, All: v.linkWith("all", "1"), Graph: v.graphOf(app)}
	d.Left = v.view.Err == nil && !d.Away && !app.Left().IsZero()
	d.Shown = objectsOf(d.Detail)
	if v.request.FormValue("all") == "" {
		d.Shown = d.Shown[:min(len(d.Shown), rowsShown)]
	}
	for _, revision := range d.Detail.RollbackTargets {
		if output, err := request.RollbackTarget(app, revision); err == nil && output.Digest != app.Record.Progress.Seen {
			target := inventory.Outcome{Revision: revision}
			if i := slices.IndexFunc(d.Detail.History, func(o inventory.Outcome) bool { return o.Revision == revision }); i >= 0 {
				target = d.Detail.History[i]
			}
			target.Chart = output.Chart
			d.Targets = append(d.Targets, target)
		}
	}
	if err := v.readChange(app); err != nil {
		d.ChangeError = err.Error()
	}
	p.App = d
	d.Change = v.change
	return p
}

// readChange asks the cluster only when the App's outputs have changed.
func (v *visit) readChange(app catalog.Found) (err error) {
	if outputs := fmt.Sprint(app.Record.Outputs); outputs != v.changeOf && v.view.Err == nil {
		v.change, err = app.LastChange(v.request.Context())
		if err == nil {
			v.changeOf = outputs
		}
	}
	return err
}

func objectsOf(d catalog.Detail) (objects []object) {
	remarks := map[inventory.Key]object{}
	for _, problem := range d.Problems {
		remarks[problem.Key] = object{problem.Key, string(problem.Health), problem.Message}
	}
	for _, held := range d.Held {
		remarks[held.Key] = object{held.Key, "Held", held.Reason}
	}
	for _, o := range d.Objects {
		objects = append(objects, cmp.Or(remarks[o.Key], object{Key: o.Key, State: string(o.Health)}))
	}
	order := []tone{bad, warn, busy, idle, good}
	slices.SortStableFunc(objects, func(a, b object) int {
		return slices.Index(order, toneOf(a.State)) - slices.Index(order, toneOf(b.State))
	})
	return objects
}
