package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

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
	if err := decodeStrictly(fields, (*metav1.LabelSelector)(s)); err != nil {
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
	var reachable, selected, barred []string
	var cluster Cluster
	var ungrouped string
	for _, c := range known {
		if c.Name == here {
			cluster = c
		}
		switch {
		case c.Barred && slices.Contains(a.Spec.Clusters, c.Name):
			barred = append(barred, c.Name)
		case !c.Barred:
			reachable = append(reachable, c.Name)
		}
		if !c.Barred && a.Spec.Selects(c) {
			selected = append(selected, c.Name)
			if a.Spec.Rollout.Turn(c) == len(a.Spec.Rollout.Order) {
				ungrouped = c.Name
			}
		}
	}
	switch stray := a.strayInOrder(known); {
	case a.Err != nil: // it may be meant for any
		return a, true, ""
	case barred != nil:
		return a.failing("the source may not reach the cluster %s, only %s; the operator can add it to the source's clusters", barred[0], strings.Join(reachable, ", ")), true, ""
	case !a.Spec.given() && len(reachable) > 1 && a.Position != "":
		return a.failing("the source reaches %s; say where it goes with clusters or clusterSelector", strings.Join(reachable, ", ")), true, ""
	case !a.Spec.given() && len(reachable) > 1:
		a.Err = fmt.Errorf("the source reaches %s; name one in its clusters, or declare Apps with theirs in %s", strings.Join(reachable, ", "), ConfigFile)
		return a, true, ""
	case a.Spec.given() && !slices.Contains(selected, here):
		return a, false, a.unknownAmong(selected)
	case stray != "" && ungrouped != "": // a mistyped first group would come last
		return a.failing("rollout.order names the cluster %s, which is not known here, and leaves out %s; correct it, or give %[2]s a group", stray, ungrouped), true, ""
	}
	return a.overridden(cluster), true, a.unknownAmong(selected)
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

func (a App) overridden(c Cluster) App {
	overrides, changed := a.Spec.Overrides, false
	for _, o := range overrides {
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
