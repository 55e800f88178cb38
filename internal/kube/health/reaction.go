package health

import (
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// usualReaction is how long a controller that watches its objects gets to answer a change.
const usualReaction = 10 * time.Second

// Reaction is for a status that does not say which spec it is about. After a change, only
// a new status or the passing of time shows that the old one no longer stands for the old spec.
type Reaction struct {
	// Within is how long its controller may take. It is zero if there is nothing to wait for.
	Within time.Duration
	// Others are the objects of its namespace whose changes it answers too, each as [Subject] names it.
	Others []string
}

// Subject names an object among those of its namespace.
func Subject(kind, name string) string { return strings.ToLower(kind + "/" + name) }

// ReactionOf takes what [Of] takes.
func ReactionOf(u *unstructured.Unstructured, hasStatus bool) Reaction {
	r := reportOf(u, hasStatus)
	if isBlank(r.status) || r.hasStatus && r.generation() != 0 {
		return Reaction{}
	}
	reaction := Reaction{Within: usualReaction}
	rule := operatorRuleOf(u.GroupVersionKind().GroupKind())
	if rule == nil || rule.Polls == nil {
		return reaction
	}
	// The operator itself refuses an object for which these fail.
	every, _ := evaluate[string](rule.Polls.every, r.variables())
	interval, _ := time.ParseDuration(every)
	objects, _, err := rule.Polls.objects.Eval(r.variables())
	if err != nil {
		return reaction
	}
	names, _ := objects.ConvertToNative(reflect.TypeFor[[]string]())
	others, _ := names.([]string)
	for _, other := range others {
		reaction.Others = append(reaction.Others, strings.ToLower(other))
	}
	reaction.Within += interval
	return reaction
}
