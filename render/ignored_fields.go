package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/trimtab-dev/trimtab/render/internal/jq"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// ignoreResolver turns a recipe's selectors and queries into rules that name objects and fields.
type ignoreResolver struct {
	wishes []recipe.Ignore
	pool   *worker.Pool
	drafts *drafts
	notes  *notes
}

func (r ignoreResolver) resolve(ctx context.Context) error {
	var rules []IgnoreRule
	var queries []jq.Query
	var askedFor []int
	for _, wish := range r.wishes {
		matches, err := matcher(wish.Target)
		if err != nil {
			return fmt.Errorf("the target of an ignore rule: %w", err)
		}
		for _, d := range r.drafts.all {
			o := d.object
			o.Namespace = cmp.Or(o.Namespace, r.drafts.namespace)
			if !matches(o) {
				continue
			}
			for _, expression := range wish.Queries {
				queries = append(queries, jq.Query{Expression: expression, Object: o.JSON})
				askedFor = append(askedFor, len(rules))
			}
			rules = append(rules, IgnoreRule{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Paths: wish.Paths, Managers: wish.Managers})
		}
	}
	r.notes.ignore = rules
	if queries == nil {
		return nil
	}
	pointers, err := jq.Pointers(ctx, r.pool, queries)
	for i, found := range pointers {
		rule := &rules[askedFor[i]]
		rule.Paths = slices.Concat(rule.Paths, slices.DeleteFunc(found, func(pointer string) bool { return slices.Contains(identityPointers, pointer) }))
	}
	return err
}

func matcher(target types.Selector) (func(Object) bool, error) {
	names, err := types.NewSelectorRegex(&target)
	if err != nil {
		return nil, err
	}
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return func(o Object) bool {
		if !names.MatchGvk(resid.Gvk{Group: o.Group, Version: o.Version, Kind: o.Kind}) || !names.MatchName(o.Name) || !names.MatchNamespace(o.Namespace) {
			return false
		}
		content := o.Content()
		return byLabel.Matches(labels.Set(content.GetLabels())) && byAnnotation.Matches(labels.Set(content.GetAnnotations()))
	}, cmp.Or(labelErr, annotationErr)
}
