package render

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/window"
)

// PauseAndDrain is the Strategy that drains an App's dependants before a disruptive change.
const PauseAndDrain = "PauseAndDrain"

// Rollout says when and how a change goes out.
type Rollout struct {
	// Strategy is Direct, the default, or PauseAndDrain.
	Strategy string `json:"strategy,omitempty"`
	// Timeout is how long the App may be Progressing before it is Degraded, and
	// how long a drain may take. The default is five minutes.
	Timeout metav1.Duration `json:"timeout"`
	// PauseOn lists, as JSON pointers, the fields whose change is disruptive. The
	// default is any pod template.
	PauseOn []string `json:"pauseOn,omitempty"`
	// AllowDataLoss applies the change although the drain has timed out.
	AllowDataLoss bool `json:"allowDataLoss,omitempty"`
	// Drain says how this App's custom kinds are drained when another App asks.
	Drain []DrainRule `json:"drain,omitempty"`
	// Order lists groups of clusters. Each is healthy before the next gets a
	// change, and a cluster in none comes last.
	Order []Group `json:"order,omitempty"`
	// AutoRollback returns to the last healthy revision when a change fails.
	AutoRollback bool `json:"autoRollback,omitempty"`
	// Windows say when a change may start. The default is always.
	Windows []Window `json:"windows,omitempty"`
}

// DrainRule drains a custom kind.
type DrainRule struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Path is the JSON pointer of the field that is set to Value.
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
	// Until is a CEL expression over self that is true once it is drained.
	Until string `json:"until"`
}

// Group is some clusters, which may be written as just a name or a list of names.
type Group struct {
	Placement `json:",inline"`
	// Soak is how long the App must have been healthy in the earlier groups before this one gets a change.
	Soak metav1.Duration `json:"soak,omitzero"`
}

// groupFields is a Group without its methods.
type groupFields Group

// UnmarshalJSON reads any of those forms.
func (g *Group) UnmarshalJSON(encoded []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err == nil {
		return manifest.Into(fields, (*groupFields)(g))
	}
	var name string
	if err := json.Unmarshal(encoded, &name); err == nil {
		g.Clusters = []string{name}
		return nil
	}
	if err := json.Unmarshal(encoded, &g.Clusters); err != nil {
		return errors.New("rollout.order: a group is a cluster's name, a list of names, or a mapping with a clusterSelector")
	}
	return nil
}

// Turn is the place in Order of the first group that has a cluster.
func (r Rollout) Turn(c Cluster) int {
	if i := slices.IndexFunc(r.Order, func(g Group) bool { return g.Selects(c) }); i >= 0 {
		return i
	}
	return len(r.Order)
}

// SoakBefore is that of a cluster's group.
func (r Rollout) SoakBefore(c Cluster) time.Duration {
	if turn := r.Turn(c); turn < len(r.Order) {
		return r.Order[turn].Soak.Duration
	}
	return 0
}

// Window is a time that recurs.
type Window struct {
	// Cron says when it opens, in five fields.
	Cron     string          `json:"cron"`
	Duration metav1.Duration `json:"duration"`
	// TimeZone is a name such as Europe/Berlin. The default is UTC.
	TimeZone string `json:"timeZone,omitempty"`
	// Deny makes it a time in which no change starts, whatever the others say.
	Deny bool `json:"deny,omitempty"`
}

// NextWindow returns the first moment from now on at which a change may start. It looks
// only so far, and then returns found as false with the time that it has reached.
func (r Rollout) NextWindow(now time.Time) (at time.Time, found bool) {
	var windows []window.Window
	for _, w := range r.Windows {
		parsed, _ := window.New(w.Cron, w.TimeZone, w.Duration.Duration, w.Deny) // validate has checked it
		windows = append(windows, parsed)
	}
	return window.Next(windows, now)
}
