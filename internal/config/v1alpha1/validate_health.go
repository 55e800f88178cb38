package v1alpha1

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

func validateHealthRules(rules []HealthRule, path *field.Path) (errs field.ErrorList) {
	for i, rule := range rules {
		errs = append(errs, rule.validate(path.Index(i))...)
		if rule.Kind != "" && slices.ContainsFunc(rules[:i], rule.sameKind) {
			errs = append(errs, invalid.At(path.Index(i).Child("kind"), "another rule is for %s", rule.Kind))
		}
	}
	return errs
}

func (r HealthRule) sameKind(other HealthRule) bool {
	return r.Group == other.Group && r.Kind == other.Kind
}

func (r HealthRule) validate(path *field.Path) (errs field.ErrorList) {
	if r.Kind == "" {
		errs = append(errs, invalid.At(path.Child("kind"), "is required"))
	}
	if strings.Contains(r.Group, "/") {
		errs = append(errs, invalid.At(path.Child("group"), "must have no version"))
	} else if r.Group != "" && kinds.BuiltIn(r.Group) {
		errs = append(errs, invalid.At(path.Child("group"), "%s is part of Kubernetes, and rules are for custom kinds", r.Group))
	}
	if r.Healthy == "" {
		return append(errs, invalid.At(path.Child("healthy"), "is required; give an expression such as self.status.phase == 'Ready'"))
	}
	if _, err := health.Compile(r.Healthy, r.Degraded, r.Message); err != nil {
		name, problem, _ := strings.Cut(err.Error(), ": ")
		errs = append(errs, invalid.At(path.Child(name), "%s", problem))
	}
	return errs
}
