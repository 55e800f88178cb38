package scenario

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// noteRelease takes the field release off an object of a case, and returns the key of that release, or "".
func noteRelease(output *render.Output, object *unstructured.Unstructured) string {
	name, ofChart := object.Object["release"].(string)
	if !ofChart {
		return ""
	}
	delete(object.Object, "release")
	release := render.Release{Namespace: "web", Name: name, Index: 1, Revision: render.FirstRevision}
	if !slices.Contains(output.Releases, release) {
		output.Releases = append(output.Releases, release)
	}
	return release.Key()
}

// atItsRevisions returns the target of an output whose releases go on from where the records have them.
func (w *World) atItsRevisions(app render.App, output *render.Output) *desired.Target {
	t := w.Source.Builder.Target(app, output, nil)
	if t.Bundle == nil {
		return t
	}
	for i, release := range output.Releases {
		standing, known := desired.StandingIn(w.Cache.Record(app.Name), release.Key())
		if !known {
			standing, known = t.Bundle.Inherited(release.Key(), w.Cache.Records())
		}
		switch {
		case known && standing.Output == t.Digest:
			output.Releases[i].Revision = standing.Now
		case known:
			output.Releases[i].Revision = standing.Next
		}
	}
	return w.Source.Builder.Target(app, output, nil)
}
