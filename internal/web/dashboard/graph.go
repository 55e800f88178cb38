package dashboard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/catalog"
)

const (
	nodeWidth, nodeHeight, columnGap, rowGap = 172, 46, 52, 12
	// The picture reaches this many steps each way, with this many Apps in a column.
	graphDepth, graphRows = 3, 8
	labelRunes            = 20
)

// graph is the picture of what an App waits for, on its left, and what waits for it, on its right.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths, each from a dependency to its dependant.
	Edges []string
	// Hidden counts the Apps that are left out.
	Hidden int
}

type node struct {
	X, Y               int
	Name, Label, State string
	// Link is empty for an App that has no record.
	Link    string
	Tone    tone
	Current bool
}

// graphOf returns nil for an App with no such relative.
func (v *visit) graphOf(app catalog.Found) *graph {
	here := app.Row().Cluster
	rows := map[string]row{}
	needs := map[string][]string{}
	neededBy := map[string][]string{}
	for _, other := range v.view.Catalog.Apps {
		if other.Record.Source != app.Record.Source {
			continue
		}
		if r := v.rowOf(other); r.App.Cluster == here {
			rows[other.Record.App] = r
			needs[other.Record.App] = other.DependsOn()
			for _, name := range needs[other.Record.App] {
				neededBy[name] = append(neededBy[name], other.Record.App)
			}
		}
	}
	left := layers(app.Record.App, needs)
	right := layers(app.Record.App, neededBy)
	if len(left)+len(right) == 0 {
		return nil
	}
	slices.Reverse(left)
	g := &graph{}
	g.place(slices.Concat(left, [][]string{{app.Record.App}}, right), rows, app.Record.App)
	g.connect(needs)
	return g
}

// layers sorts all that can be reached from an App by the longest way there, so that every edge runs one way.
func layers(from string, next map[string][]string) (columns [][]string) {
	depths := map[string]int{}
	for depth, front := 0, []string{from}; depth < graphDepth; depth++ {
		reached := map[string]bool{}
		for _, name := range front {
			for _, other := range next[name] {
				if other != from {
					reached[other] = true
					depths[other] = depth
				}
			}
		}
		front = slices.Collect(maps.Keys(reached))
	}
	columns = make([][]string, graphDepth)
	for _, name := range slices.Sorted(maps.Keys(depths)) {
		columns[depths[name]] = append(columns[depths[name]], name)
	}
	return slices.DeleteFunc(columns, func(column []string) bool { return column == nil })
}

func (g *graph) place(columns [][]string, rows map[string]row, current string) {
	for i, column := range columns {
		slices.SortStableFunc(column, func(a, b string) int { return int(rows[a].standing - rows[b].standing) })
		columns[i] = column[:min(len(column), graphRows)]
		g.Hidden += len(column) - len(columns[i])
		g.Height = max(g.Height, len(columns[i])*(nodeHeight+rowGap))
	}
	g.Width = len(columns)*(nodeWidth+columnGap) - columnGap + rowGap
	for i, column := range columns {
		top := (g.Height - len(column)*(nodeHeight+rowGap) + rowGap) / 2
		for j, name := range column {
			n := node{X: rowGap/2 + i*(nodeWidth+columnGap), Y: top + j*(nodeHeight+rowGap), Name: name, Label: name, State: "not here", Tone: idle, Current: name == current}
			if len(name) > labelRunes {
				n.Label = fmt.Sprintf("%.*s…", labelRunes-1, name)
			}
			if r, known := rows[name]; known {
				n.Link = r.Link()
				n.Tone = r.Tone()
				n.State = fmt.Sprintf("%s, %s", r.App.Phase, r.App.Health)
			}
			g.Nodes = append(g.Nodes, n)
		}
	}
}

func (g *graph) connect(needs map[string][]string) {
	for _, to := range g.Nodes {
		for _, from := range g.Nodes {
			if from.X < to.X && slices.Contains(needs[to.Name], from.Name) {
				x1 := from.X + nodeWidth
				y1 := from.Y + nodeHeight/2
				x2 := to.X - 2
				y2 := to.Y + nodeHeight/2
				// An edge that passes a column bows, or it would run through the Apps there.
				bow := 0
				if x2-x1 > columnGap && y1 == y2 {
					bow = nodeHeight - rowGap/2
				}
				g.Edges = append(g.Edges, fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, x1+columnGap/2, y1-bow, x2-columnGap/2, y2-bow, x2, y2))
			}
		}
	}
}
