package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

// Placement selects clusters, by name or by label.
type Placement struct {
	Clusters        []string  `json:"clusters,omitempty"`
	ClusterSelector *Selector `json:"clusterSelector,omitempty"`
}

// Selector is a Kubernetes label selector, or just the labels that must match.
type Selector metav1.LabelSelector

// UnmarshalJSON reads either form.
func (s *Selector) UnmarshalJSON(encoded []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return errors.New("a clusterSelector must be a mapping")
	}
	if fields["matchLabels"] == nil && fields["matchExpressions"] == nil {
		fields = map[string]any{"matchLabels": fields}
	}
	if err := manifest.Into(fields, (*metav1.LabelSelector)(s)); err != nil {
		return fmt.Errorf("clusterSelector: %s", err.Error())
	}
	return nil
}

// Override changes an App in some clusters.
type Override struct {
	Placement `json:",inline"`
	Changes   `json:",inline"`
}

// Cluster is a cluster that this process knows of.
type Cluster struct {
	Name   string
	Labels map[string]string
	// Vars are its variables.
	Vars map[string]string
	// Server and Annotations are as Argo CD's Applications and ApplicationSets know them.
	Server      string
	Annotations map[string]string
	// Home is true for the one in which trimtab itself runs.
	Home bool
	// Barred is true if the source may not reach it.
	Barred bool
}

func (p Placement) given() bool { return p.Clusters != nil || p.ClusterSelector != nil }

// Selects reports whether a cluster is among those meant.
func (p Placement) Selects(c Cluster) bool {
	selector, err := metav1.LabelSelectorAsSelector((*metav1.LabelSelector)(p.ClusterSelector))
	return slices.Contains(p.Clusters, c.Name) || err == nil && selector.Matches(labels.Set(c.Labels))
}

// In returns the App as it is in the cluster called here, which is one of known.
// If it does not go there, unknown says whether that may be a typing error.
func (a App) In(here string, known []Cluster) (placed App, goes bool, unknown string) {
	if a.Err != nil { // it may be meant for any
		return a, true, ""
	}
	reach := a.Spec.reach(known)
	reachable := strings.Join(reach.reachable, ", ")
	ambiguous := !a.Spec.given() && len(reach.reachable) > 1
	stray := a.strayInOrder(known)
	switch {
	case reach.barred != nil:
		return a.failing("the source may not reach the cluster %s, only %s; the operator can add it to the source's clusters", reach.barred[0], reachable), true, ""
	case ambiguous && a.Position != "":
		return a.failing("the source reaches %s; say where it goes with clusters or clusterSelector", reachable), true, ""
	case ambiguous:
		a.Err = fmt.Errorf("the source reaches %s; name one in its clusters, or declare Apps with theirs in %s", reachable, ConfigFile)
		return a, true, ""
	case a.Spec.given() && !slices.Contains(reach.selected, here):
		return a, false, a.unknownAmong(reach.selected)
	case stray != "" && reach.ungrouped != "": // a mistyped first group would come last
		return a.failing("rollout.order names the cluster %s, which is not known here, and leaves out %s; correct it, or give %[2]s a group", stray, reach.ungrouped), true, ""
	}
	var cluster Cluster
	for _, c := range known {
		if c.Name == here {
			cluster = c
		}
	}
	return a.As(cluster), true, a.unknownAmong(reach.selected)
}

// clusterReach sorts the names of the known clusters by what they are to one App.
type clusterReach struct {
	// reachable are those that its source may reach.
	reachable []string
	// selected are those of reachable that the App goes to.
	selected []string
	// barred are those that the App names, but its source may not reach.
	barred []string
	// ungrouped is one of selected that is in no group of rollout.order, or empty.
	ungrouped string
}

func (s AppSpec) reach(known []Cluster) (r clusterReach) {
	for _, c := range known {
		if c.Barred {
			if slices.Contains(s.Clusters, c.Name) {
				r.barred = append(r.barred, c.Name)
			}
			continue
		}
		r.reachable = append(r.reachable, c.Name)
		if !s.Selects(c) {
			continue
		}
		r.selected = append(r.selected, c.Name)
		if s.Rollout.Turn(c) == len(s.Rollout.Order) {
			r.ungrouped = c.Name
		}
	}
	return r
}

// strayInOrder returns a name in rollout.order that is neither known nor among the App's clusters.
func (a App) strayInOrder(known []Cluster) string {
	for _, group := range a.Spec.Rollout.Order {
		for _, name := range group.Clusters {
			if !slices.Contains(a.Spec.Clusters, name) && !slices.ContainsFunc(known, func(c Cluster) bool { return c.Name == name }) {
				return name
			}
		}
	}
	return ""
}

func (a App) unknownAmong(selected []string) string {
	if a.Spec.ClusterSelector != nil && selected == nil {
		return "its clusterSelector matches no cluster that is known here"
	}
	for _, name := range a.Spec.Clusters {
		if !slices.Contains(selected, name) {
			return "it names the cluster " + name + ", which is not known here"
		}
	}
	return ""
}

func (a App) failing(format string, args ...any) App {
	a.Err = fmt.Errorf("%s: App %s: %s", a.Position, a.Name, fmt.Sprintf(format, args...))
	return a
}

// As returns the App as it would be in a cluster, whether or not it goes there.
func (a App) As(c Cluster) App { return a.overridden(c).located(c) }

func (a App) overridden(c Cluster) App {
	changed := false
	for _, o := range a.Spec.Overrides {
		if o.Selects(c) {
			a.Spec = a.Spec.with(o.Changes)
			changed = true
		}
	}
	// What other clusters get is none of this one's business.
	a.Spec.Overrides = nil
	if !changed {
		return a
	}
	if err := invalid.Join(a.Spec.validate()); err != nil {
		return a.failing("with its overrides for %s: %v", c.Name, err)
	}
	return a
}
