package health

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// costLimit ends an expression that would run for more than about a second.
const costLimit = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("self", cel.DynType), cel.OptionalTypes())
})

// Rule judges objects with CEL expressions over self, the object.
type Rule struct{ healthy, degraded, message cel.Program }

// Compile compiles a rule. Only healthy is required.
func Compile(healthy, degraded, message string) (*Rule, error) {
	if healthy == "" {
		return nil, errors.New("healthy is missing; give an expression such as self.status.phase == 'Ready'")
	}
	var r Rule
	var err error
	r.healthy, err = compile("healthy", healthy, cel.BoolType)
	if err != nil {
		return nil, err
	}
	r.degraded, err = compile("degraded", cmp.Or(degraded, "false"), cel.BoolType)
	if err != nil {
		return nil, err
	}
	r.message, err = compile("message", cmp.Or(message, "''"), cel.StringType)
	if err != nil {
		return nil, err
	}
	return &r, nil
}

func compile(field, expression string, result *cel.Type) (cel.Program, error) {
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
func (r *Rule) Judge(u *unstructured.Unstructured) Result {
	if !current(u) {
		return Result{Progressing, "its controller has not seen the latest change"}
	}
	message, _ := evaluate[string](r.message, u)
	if degraded, _ := evaluate[bool](r.degraded, u); degraded {
		return Result{Degraded, cmp.Or(message, "the App's health rule says it is degraded")}
	}
	healthy, err := evaluate[bool](r.healthy, u)
	switch {
	case healthy:
		return Result{}
	case err != nil:
		return Result{Progressing, cmp.Or(message, "the App's health rule cannot be answered yet: "+err.Error())}
	}
	return Result{Progressing, cmp.Or(message, "the App's health rule is not met yet")}
}

func evaluate[T bool | string](program cel.Program, u *unstructured.Unstructured) (result T, err error) {
	value, _, err := program.Eval(map[string]any{"self": u.Object})
	if err == nil {
		result, _ = value.Value().(T)
	}
	return result, err
}
