package render

import "github.com/trimtab-dev/trimtab/internal/manifest/invalid"

// Previews says whether pull requests get a running copy of an App, and how
// that differs from it. Only the base branch's counts.
type Previews struct {
	Enabled bool `json:"enabled,omitempty"`
	// Pool, which implies Enabled, is one whose instances the previews start from.
	Pool    string `json:"pool,omitempty"`
	Changes `json:",inline"`
}

// On reports whether the App has previews.
func (p Previews) On() bool { return p.Enabled || p.Pool != "" }

// Preview returns the App as it is previewed in a cluster, whether or not it goes there itself.
func (a App) Preview(in Cluster, previews Previews) App {
	if a.Err != nil {
		return a
	}
	a = a.overridden(in)
	a.Spec = a.Spec.with(previews.Changes)
	if err := invalid.Join(a.Spec.validate()); err != nil && a.Err == nil {
		return a.failing("with its previews section: %v", err)
	}
	return a.located(in)
}
