package plan

import (
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// repeats is true for a Job that runs again with each change of its App, which is what Argo CD's
// Force=true,Replace=true is for.
func (s *Step) repeats() bool {
	return s.Object.Manner == marker.Recreate && s.Object.IsJob() && !s.Object.IsRunHook()
}

// repeatWithBundle makes the whole bundle a part of what identifies the run of a Job that repeats.
func (s *Step) repeatWithBundle(a *work.App) {
	if !s.repeats() {
		return
	}
	// A run that is known by its spec alone counts until the App changes.
	spec := s.Object.SpecDigest
	outputs := a.Draft.Record.Outputs
	ranBySpec := a.Draft.Entry(s.Key).Run.ID == spec || s.Exists() && s.Live.RunID == spec
	if ranBySpec && (len(outputs) == 0 || outputs[0].Digest == s.Bundle.Digest) {
		return
	}
	s.Object = new(*s.Object)
	s.Object.SpecDigest = a.Source.Builder.Digester.Of(spec, s.Bundle.Digest)
}
