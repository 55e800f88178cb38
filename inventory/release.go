package inventory

import (
	"fmt"
	"slices"
	"time"
)

// Releases is where an App's charts are in their life. It is zero in a record from before that was kept.
type Releases struct {
	// Output is a keyed digest of the output that was last accepted from the source.
	Output string `json:"output,omitempty"`
	// Undone is true once a rollback has taken that output's place.
	Undone bool      `json:"undone,omitempty"`
	Charts []Release `json:"charts,omitempty"`
	// LastIndex is the highest number by which any of its releases, past or present, was told from its namesakes.
	LastIndex int `json:"lastIndex,omitempty"`
}

// UnknownOutput stands for the Output of releases whose record was lost.
const UnknownOutput = "unknown"

// Release is one chart of an App, as it was last rendered and accepted.
type Release struct {
	// Name has the release's namespace and name.
	Name string `json:"name"`
	// Via says through which kustomizations an entry of helmCharts is reached.
	Via string `json:"via,omitempty"`
	// Chart is a keyed digest of the chart and its values.
	Chart    string `json:"chart"`
	Revision int    `json:"revision"`
	Upgrade  bool   `json:"upgrade,omitempty"`
	// ShowsRevision is true if the chart may put the number in its objects.
	ShowsRevision bool `json:"showsRevision,omitempty"`
	// Version is the chart's as another tool had it, for as long as the chart is rendered with that.
	Version string `json:"version,omitempty"`
	// DeleteHook names a hook that expects to run when the release is deleted.
	DeleteHook string `json:"deleteHook,omitempty"`
	// Rollbacks counts the later revisions that rollbacks have used up.
	Rollbacks int       `json:"rollbacks,omitempty"`
	Departure Departure `json:"departure,omitzero"`
}

// Departure is how far a chart has come in leaving its App.
type Departure struct {
	// Left is true once the App lacks the chart. The release is kept for as long as any of its objects is.
	Left bool `json:"left,omitempty"`
	// Output is the stored one that has its delete hooks, if any does.
	Output  string  `json:"output,omitempty"`
	Removal Removal `json:"removal,omitzero"`
	// Uninstalled is true if the chart's return would be an install.
	Uninstalled bool `json:"uninstalled,omitempty"`
}

// Find returns the release that has a name.
func (r Releases) Find(name string) (Release, bool) {
	i := slices.IndexFunc(r.Charts, func(release Release) bool { return release.Name == name })
	if i < 0 {
		return Release{}, false
	}
	return r.Charts[i], true
}

// Needs reports whether a stored output has the delete hooks of a chart that has left.
func (r Releases) Needs(output string) bool {
	return slices.ContainsFunc(r.Charts, func(release Release) bool { return release.Departure.Output == output })
}

// Removal is how far the delete hooks of a removed App, or of a chart that has left one, have come.
type Removal struct {
	// GoesOn is true if it goes on under another name, or if all its ordinary objects are kept. Moved is
	// true if others have taken some of them. Its delete hooks do not run in either case.
	GoesOn bool `json:"goesOn,omitempty"`
	Moved  bool `json:"moved,omitempty"`
	// Stays is true if some of a chart's objects have stayed in its App, or have been released. The other two are found anew for a chart in each pass.
	Stays bool `json:"stays,omitempty"`
	// Spared has the releases of which the App had no object left when the hooks began, with spaces between them.
	Spared string `json:"spared,omitempty"`
	// Since is when the hooks were begun, and Attempt names the request that they were begun for.
	Since   time.Time `json:"since,omitzero"`
	Attempt string    `json:"attempt,omitempty"`
	// PreDeleted and PostDeleted are true once the hooks of that phase are over.
	PreDeleted  bool `json:"preDeleted,omitempty"`
	PostDeleted bool `json:"postDeleted,omitempty"`
	// Failure says why the hooks of the present phase have stopped.
	Failure string `json:"failure,omitempty"`
}

// Underway reports whether hooks have been begun, and some are still to run.
func (r Removal) Underway() bool { return !r.Since.IsZero() && !r.PostDeleted && r.Failure == "" }

// RunID names the runs of the hooks of one phase. of tells them from those of other Apps and charts.
func (r Removal) RunID(of string, phase int) string {
	return fmt.Sprintf("%s%s-%d/%d", removalRunPrefix, of, r.Since.UnixMilli(), phase)
}

// Interruption names a delete hook that was begun for what has gone on after all.
type Interruption struct {
	Hook string `json:"hook"`
	// Change is the one with which it has gone on.
	Change int `json:"change"`
}
