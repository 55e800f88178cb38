package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// artifactGenerator is the spec of one.
type artifactGenerator struct {
	Sources        []aliasedSource `json:"sources"`
	Artifacts      []artifact      `json:"artifacts"`
	CommonMetadata declared.Tuning `json:"commonMetadata"`
}

type aliasedSource struct {
	reference `json:",inline"`
	Alias     string `json:"alias"`
}

type artifact struct {
	Name string `json:"name"`
	Copy []struct {
		From     string   `json:"from"`
		To       string   `json:"to"`
		Exclude  []string `json:"exclude"`
		Strategy string   `json:"strategy"`
	} `json:"copy"`

	Revision       declared.Tuning `json:"revision"`
	OriginRevision declared.Tuning `json:"originRevision"`
}

// generated returns an ExternalArtifact that some ArtifactGenerator of its namespace makes.
func (t translation) generated(depth int, name render.ObjectName) (recipe.Source, error) {
	isIt := func(a artifact) bool { return a.Name == name.Name }
	for _, object := range t.reading.Catalog.OfKind("ArtifactGenerator") {
		if object.Namespace != name.Namespace || !slices.ContainsFunc(declared.Peek[artifactGenerator](object).Artifacts, isIt) {
			continue
		}
		g, err := declared.Spec[artifactGenerator](t.reading, object)
		i := slices.IndexFunc(g.Artifacts, isIt)
		if err != nil || i < 0 {
			return recipe.Source{}, about(object, err)
		}
		made, err := t.copies(depth, g.Artifacts[i], g.Sources, object.Namespace)
		return made, about(object, err)
	}
	t.reading.Missed = true
	return recipe.Source{}, fmt.Errorf("it refers to the %s, which no ArtifactGenerator of the repository makes", name)
}

func (t translation) copies(depth int, a artifact, sources []aliasedSource, namespace string) (recipe.Source, error) {
	made := recipe.Source{Label: "the artifact " + a.Name, Copies: []recipe.Copy{}}
	for _, c := range a.Copy {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(c.From, "@"), "/")
		to, isIntoArtifact := strings.CutPrefix(c.To, "@artifact/")
		i := slices.IndexFunc(sources, func(s aliasedSource) bool { return s.Alias == alias })
		if i < 0 || !isIntoArtifact {
			return made, fmt.Errorf("the copy from %s must name a source's alias, and go to @artifact/", c.From)
		}
		from, err := t.filesWithin(depth, sources[i].reference, namespace)
		if err := cmp.Or(err, declared.Choose("a copy's strategy", c.Strategy, "Overwrite", "Merge")); err != nil {
			return made, err
		}
		made.Copies = append(made.Copies, recipe.Copy{Source: from, From: cmp.Or(pattern, "."), To: to, Exclude: c.Exclude, Merge: c.Strategy == "Merge"})
	}
	return made, nil
}
