package appset

import (
	"errors"
	"fmt"
)

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

type application struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   metadata       `json:"metadata"`
	Spec       map[string]any `json:"spec"`
}

func newApplication(set applicationSet, d draft, s *syntax) (application, error) {
	filled := d.template
	// Without parameters, Argo CD takes the template as it is, and adds no finalizer.
	if len(d.parameters) > 0 {
		var err error
		filled, err = fillStrings("spec.template", filled, func(at, text string) (string, error) { return s.fill(at, text, d.parameters) })
		if err != nil {
			return application{}, err
		}
		if len(filled.Metadata.Finalizers) == 0 && set.Spec.SyncPolicy["preserveResourcesOnDeletion"] != true {
			filled.Metadata.Finalizers = []string{resourcesFinalizer}
		}
	}
	if set.Spec.TemplatePatch != "" {
		patch, err := s.fill("spec.templatePatch", set.Spec.TemplatePatch, d.parameters)
		if err != nil {
			return application{}, err
		}
		patched, err := applyPatch(filled, patch)
		if err != nil {
			return application{}, fmt.Errorf("spec.templatePatch, as filled for the Application %q: %w", filled.Metadata.Name, err)
		}
		filled = patched
	}
	if filled.Metadata.Name == "" {
		return application{}, errors.New("spec.template.metadata.name is empty for an Application; give each a name")
	}
	filled.Metadata.Namespace = set.Metadata.Namespace
	return application{"argoproj.io/v1alpha1", "Application", filled.Metadata, union(filled.Spec, nil)}, nil
}

// mergeTemplates lays a generator's own template, if it has one, over the set's.
func mergeTemplates(base template, own *template) (template, error) {
	if own == nil {
		return base, nil
	}
	trees, err := convert[[]map[string]any]([]template{base, *own})
	if err != nil {
		return base, err
	}
	return convert[template](override(trees[0], trees[1]))
}

// override is a deep union in which an empty value does not win. A valuesObject counts as one value.
func override(base, over map[string]any) map[string]any {
	result := union(over, base)
	for name, value := range over {
		lower, lowerIsMap := base[name].(map[string]any)
		upper, upperIsMap := value.(map[string]any)
		switch {
		case lowerIsMap && upperIsMap && name != "valuesObject":
			result[name] = override(lower, upper)
		case !isEmpty(value):
			result[name] = value
		}
	}
	return result
}

func isEmpty(value any) bool {
	if items, isList := value.([]any); isList {
		return len(items) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}
