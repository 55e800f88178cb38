package appset

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkSelector checks a generator's post-filter. Unlike a selector of labels,
// that may compare any text, such as a URL.
func checkSelector(at string, selector *metav1.LabelSelector) error {
	if selector == nil {
		return nil
	}
	for i, rule := range selector.MatchExpressions {
		at := fmt.Sprintf("%s.matchExpressions[%d]", at, i)
		switch rule.Operator {
		case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
			if len(rule.Values) == 0 {
				return fmt.Errorf("%s.values is empty; give %s a value", at, rule.Operator)
			}
		case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
			if len(rule.Values) > 0 {
				return fmt.Errorf("%s.values does not go with %s; remove it", at, rule.Operator)
			}
		default:
			return fmt.Errorf("%s.operator: %q is not an operator; use In, NotIn, Exists or DoesNotExist", at, rule.Operator)
		}
	}
	return nil
}

func selects(selector *metav1.LabelSelector, flat parameters) bool {
	for name, wanted := range selector.MatchLabels {
		if flat[name] != wanted {
			return false
		}
	}
	for _, rule := range selector.MatchExpressions {
		value, found := flat[rule.Key].(string)
		if len(rule.Values) > 0 {
			found = found && slices.Contains(rule.Values, value)
		}
		wanted := rule.Operator == metav1.LabelSelectorOpIn || rule.Operator == metav1.LabelSelectorOpExists
		if found != wanted {
			return false
		}
	}
	return true
}
