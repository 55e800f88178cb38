package appset

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// expansion is what generators draw on.
type expansion struct {
	syntax   *syntax
	clusters []Cluster
	ask      worker.Ask
	// answers spares the parent the questions that a matrix repeats.
	answers map[question][]byte
}

// emit takes one of a generator's parameter sets. Its error ends the generator.
type emit func(parameters) error

// kind is one of the fields of a generator that give parameters.
type kind struct {
	name     string
	template *template
	generate func(e *expansion, at string, out emit) error
}

// kinds returns those that are set, in Argo CD's order.
func (g generator) kinds() []kind {
	var kinds []kind
	if g.List != nil {
		kinds = append(kinds, kind{"list", g.List.Template, g.List.generate})
	}
	if g.Clusters != nil {
		kinds = append(kinds, kind{"clusters", g.Clusters.Template, g.Clusters.generate})
	}
	if g.Git != nil {
		kinds = append(kinds, kind{"git", g.Git.Template, g.Git.generate})
	}
	if g.Matrix != nil {
		kinds = append(kinds, kind{"matrix", g.Matrix.Template, g.Matrix.generate})
	}
	if g.Merge != nil {
		kinds = append(kinds, kind{"merge", g.Merge.Template, g.Merge.generate})
	}
	return kinds
}

// drafts runs every generator, so that too many Applications are refused before any is made.
func (e *expansion) drafts(s spec) ([]draft, error) {
	var drafts []draft
	for i, g := range s.Generators {
		for _, k := range g.kinds() {
			merged, err := mergeTemplates(s.Template, k.template)
			if err != nil {
				return nil, err
			}
			sets, err := e.collect(child("spec", i), k, g.Selector)
			if err != nil {
				return nil, err
			}
			for _, set := range sets {
				drafts = append(drafts, draft{merged, set})
			}
			if len(drafts) > maxApplications {
				return nil, tooMany("spec.generators")
			}
		}
	}
	return drafts, nil
}

// collect returns the parameter sets that pass a selector.
func (e *expansion) collect(at string, k kind, selector *metav1.LabelSelector) ([]parameters, error) {
	at += "." + k.name
	var sets []parameters
	err := k.generate(e, at, func(set parameters) error {
		if selector != nil && !selects(selector, flatten(set)) {
			return nil
		}
		if len(sets) == maxApplications {
			return tooMany(at)
		}
		sets = append(sets, set)
		return nil
	})
	return sets, err
}

// nested runs a generator of a matrix or a merge. It has one kind, whose template does not count.
func (e *expansion) nested(at string, g generator) ([]parameters, error) {
	return e.collect(at, g.kinds()[0], g.Selector)
}

func tooMany(at string) error {
	return fmt.Errorf("%s gives more than %d Applications; narrow it, or split the ApplicationSet", at, maxApplications)
}
