package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// What Argo CD calls the cluster in which it runs.
const (
	ownName   = "in-cluster"
	ownServer = "https://kubernetes.default.svc"
)

type destination struct {
	Name      string `json:"name"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
}

func sameServer(a, b string) bool {
	plain := func(server string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(server, "/"), ":443"), ".cluster.local")
	}
	return a != "" && plain(a) == plain(b)
}

// hub returns the cluster in which Argo CD would run.
func (d Dialect) hub() (render.Cluster, bool) {
	reachable := d.Source.Reachable()
	for _, isIt := range []func(render.Cluster) bool{
		func(c render.Cluster) bool { return !c.Barred && sameServer(c.Server, ownServer) },
		func(c render.Cluster) bool { return !c.Barred && c.Name == ownName },
		func(c render.Cluster) bool { return !c.Barred && (len(reachable) == 1 || c.Home) },
	} {
		if i := slices.IndexFunc(d.Source.Clusters, isIt); i >= 0 {
			return d.Source.Clusters[i], true
		}
	}
	return render.Cluster{}, false
}

// asKnown returns a cluster as an Argo CD that runs in another, or in that very one, knows it.
func asKnown(c render.Cluster, runsIn string) recipe.Cluster {
	known := recipe.Cluster{Name: c.Name, Server: cmp.Or(c.Server, "https://"+c.Name), Labels: c.Labels, Annotations: c.Annotations}
	if c.Name == runsIn {
		known.Server = cmp.Or(c.Server, ownServer)
		if c.Name == "default" {
			known.Name = ownName
		}
	}
	return known
}

// runsIn names the cluster of the Argo CD that would read what a node declares, or returns "" if that is not known.
func (d Dialect) runsIn(parent *declared.Node) string {
	for parent.Object != nil && parent.Object.Kind == kindSet {
		parent = parent.Parent
	}
	if _, known := d.hub(); !known && parent.Parent == nil {
		return ""
	}
	return parent.Cluster
}

// visibleTo returns the clusters that an Argo CD in one of them may deploy to. One that is not the hub has only its own.
func (d Dialect) visibleTo(runsIn string) (known []recipe.Cluster) {
	root, _ := d.RootCluster()
	for _, c := range d.Source.Reachable() {
		if runsIn == "" || runsIn == root || c.Name == runsIn {
			known = append(known, asKnown(c, runsIn))
		}
	}
	return known
}

// place is where an Application goes.
type place struct {
	cluster string
	// known is that cluster as Argo CD would know it.
	known recipe.Cluster
	// stray is set for a cluster that the Configuration lacks. With err, the cluster is that of its parent.
	stray string
	err   error
}

func (d Dialect) placeOf(to destination, parent *declared.Node) place {
	refuse := func(err error) place { return place{cluster: parent.Cluster, err: err} }
	runsIn := d.runsIn(parent)
	isOwn := to.Name == ownName || sameServer(to.Server, ownServer)
	i := slices.IndexFunc(d.Source.Clusters, func(c render.Cluster) bool {
		if isOwn {
			return c.Name == runsIn
		}
		return c.Name == to.Name || sameServer(to.Server, asKnown(c, runsIn).Server)
	})
	root, _ := d.RootCluster()
	switch named := cmp.Or(to.Name, to.Server); {
	case (to.Name == "") == (to.Server == ""):
		return refuse(errors.New("spec.destination needs either name or server"))
	case isOwn && parent.Stray != "":
		return place{cluster: parent.Cluster, stray: parent.Stray, known: recipe.Cluster{Name: ownName, Server: ownServer}}
	case isOwn && i < 0:
		return refuse(fmt.Errorf("spec.destination is Argo CD's own cluster; say which that is with server: %s in the Configuration", ownServer))
	case i < 0:
		stray := "it names the cluster " + named + ", which is not known here"
		return place{cluster: naming.Derive(named), stray: stray, known: recipe.Cluster{Name: to.Name, Server: to.Server}}
	case d.Source.Clusters[i].Barred:
		return refuse(fmt.Errorf("the source may not reach the cluster %s; the operator can add it to the source's clusters", d.Source.Clusters[i].Name))
	case parent.Cluster != root && d.Source.Clusters[i].Name != parent.Cluster:
		return refuse(fmt.Errorf("it is declared in the cluster %s, and so can go to no other; declare it in %s", parent.Cluster, root))
	}
	return place{cluster: d.Source.Clusters[i].Name, known: asKnown(d.Source.Clusters[i], runsIn)}
}
