package health

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// costLimit ends an expression that would run for more than about a second.
const costLimit = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("self", cel.DynType), cel.OptionalTypes())
})

// Rule judges objects with CEL expressions over self, the object.
type Rule struct{ healthy, degraded, message cel.Program }

// Compile compiles a rule. Only healthy is required. An error starts with the name of the field that is wrong.
func Compile(healthy, degraded, message string) (*Rule, error) {
	if healthy == "" {
		return nil, errors.New("healthy is missing; give an expression such as self.status.phase == 'Ready'")
	}
	var r Rule
	var err error
	r.healthy, err = compile(environment, "healthy", healthy, cel.BoolType)
	if err != nil {
		return nil, err
	}
	r.degraded, err = compile(environment, "degraded", cmp.Or(degraded, "false"), cel.BoolType)
	if err != nil {
		return nil, err
	}
	r.message, err = compile(environment, "message", cmp.Or(message, "''"), cel.StringType)
	if err != nil {
		return nil, err
	}
	return &r, nil
}

func compile(environment func() (*cel.Env, error), field, expression string, result *cel.Type) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first, _, _ := strings.Cut(issues.Err().Error(), "\n")
		return nil, fmt.Errorf("%s: %s", field, strings.TrimPrefix(first, "ERROR: <input>:"))
	}
	if !ast.OutputType().IsAssignableType(result) {
		return nil, fmt.Errorf("%s: it gives a %s, but must give a %s", field, ast.OutputType(), result)
	}
	return env.Program(ast, cel.CostLimit(costLimit))
}

// Judge applies the rule. An expression that fails, as it does while a field
// is still missing, counts as false.
func (r *Rule) Judge(u *unstructured.Unstructured, age Age) Result {
	if age == Behind {
		return progressing(unseen)
	}
	variables := map[string]any{"self": u.Object}
	message, _ := evaluate[string](r.message, variables)
	if isDegraded, _ := evaluate[bool](r.degraded, variables); isDegraded {
		message = cmp.Or(message, "its health rule says it is degraded")
		if age == Undated {
			return failing(message) // it may be the failure that the latest change has come to mend
		}
		return degraded(message)
	}
	healthy, err := evaluate[bool](r.healthy, variables)
	switch {
	case healthy:
		return Result{}
	case err != nil:
		return progressing(cmp.Or(message, "its health rule cannot be answered yet: "+err.Error()))
	}
	return progressing(cmp.Or(message, "its health rule is not met yet"))
}

func evaluate[T bool | string](program cel.Program, variables map[string]any) (result T, err error) {
	value, _, err := program.Eval(variables)
	if err == nil {
		result, _ = value.Value().(T)
	}
	return result, err
}

// Rules holds rules by their kind. A kind with no group stands for that kind in every group.
type Rules map[schema.GroupKind]*Rule

// Of is like the function [Of], but goes by the rule for a custom resource's kind if there is one.
func (rs Rules) Of(u *unstructured.Unstructured, hasStatus bool) Result {
	kind := u.GroupVersionKind().GroupKind()
	if rule := cmp.Or(rs[kind], rs[schema.GroupKind{Kind: kind.Kind}]); rule != nil && !kinds.BuiltIn(kind.Group) {
		return rule.Judge(u, AgeOf(u, hasStatus))
	}
	return Of(u, hasStatus)
}
