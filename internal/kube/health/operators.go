package health

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

//go:embed operators/*.yaml
var operatorFiles embed.FS

// operatorRule judges some kinds of one operator. operators/README.md describes its fields.
type operatorRule struct {
	Groups     []string `json:"groups"`
	Kinds      []string `json:"kinds"`
	Status     string   `json:"status"`
	Conditions []string `json:"conditions"`
	Checks     []*check `json:"checks"`
	Polls      *polling `json:"polls"`

	file     string
	compiled sync.Once
}

// polling says which other objects an operator looks at for changes, and how often.
type polling struct {
	Objects string `json:"objects"`
	Every   string `json:"every"`

	objects, every cel.Program
}

// check gives a verdict if both its condition and its expression match.
type check struct {
	Condition string `json:"condition"`
	Reason    string `json:"reason"`
	When      string `json:"when"`
	Then      string `json:"then"`
	Message   string `json:"message"`

	condition, reason *regexp.Regexp
	when, message     cel.Program
}

// verdicts are what a check may conclude.
var verdicts = map[string]Result{
	"healthy":     {},
	"paused":      {Paused: true},
	"progressing": {State: Progressing},
	"running":     {State: Progressing, Patient: true},
	"waiting":     {State: Progressing, Patient: true, Paused: true},
	"silent":      {State: Progressing, Silence: ReportDue},
	"failing":     {State: Failing},
	"failed":      {State: Degraded},
	"unknown":     {State: Unknown},
	"usual":       {}, // whatever byConvention says
}

// must is for what is built into the program, all of which a test loads.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// operatorRules are read when the first custom resource is seen, and each is compiled when its kind is.
var operatorRules = sync.OnceValue(func() (all []*operatorRule) {
	for _, name := range must(fs.Glob(operatorFiles, "operators/*.yaml")) {
		all = append(all, must(readOperator(name))...)
	}
	return all
})

func readOperator(name string) (rules []*operatorRule, _ error) {
	if err := yaml.UnmarshalStrict(must(operatorFiles.ReadFile(name)), &rules); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, rule := range rules {
		rule.file = path.Base(name)
	}
	return rules, nil
}

var checkEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	return env.Extend(
		cel.Variable("spec", cel.DynType),
		cel.Variable("status", cel.DynType),
		cel.Variable("unanswered", cel.ListType(cel.StringType)),
		cel.Variable("followsSpec", cel.BoolType),
		cel.Function("sum", cel.Overload("sum_list", []*cel.Type{cel.ListType(cel.DynType)}, cel.IntType, cel.UnaryBinding(sum))),
	)
})

func sum(list ref.Val) ref.Val {
	var total types.Int
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True; {
		number, _ := items.Next().(types.Int)
		total += number
	}
	return total
}

// operatorRuleOf returns the first rule for a kind, or nil.
func operatorRuleOf(kind schema.GroupKind) *operatorRule {
	for _, rule := range operatorRules() {
		if matchesAny(rule.Groups, kind.Group) && matchesAny(rule.Kinds, kind.Kind) {
			rule.compiled.Do(rule.compile)
			return rule
		}
	}
	return nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return must(path.Match(pattern, name)) })
}

func (rule *operatorRule) compile() {
	if p := rule.Polls; p != nil {
		p.objects = must(compile(checkEnvironment, rule.file, p.Objects, cel.ListType(cel.StringType)))
		p.every = must(compile(checkEnvironment, rule.file, p.Every, cel.StringType))
	}
	for _, c := range rule.Checks {
		c.condition = regexp.MustCompile("^(?:" + c.Condition + ")$")
		c.reason = regexp.MustCompile(c.Reason)
		if c.When != "" {
			c.when = must(compile(checkEnvironment, rule.file, c.When, cel.BoolType))
		}
		if c.Message != "" {
			c.message = must(compile(checkEnvironment, rule.file, c.Message, cel.StringType))
		}
	}
}

func (rule *operatorRule) judge(r report) Result {
	c, matched := rule.firstMatch(r)
	switch blank := isBlank(r.status); {
	case c != nil && c.Then == "paused":
		return verdicts[c.Then] // its controller may never catch up
	case blank && (rule.Status == "optional" || rule.Status == "" && !r.hasStatus):
		return Result{}
	case blank:
		return unreported(ReportDue)
	case rule.Checks == nil, c != nil && c.Then == "usual":
		return byConvention(r)
	case c == nil:
		return r.date(progressing(reasonIn(r)), 0)
	}
	verdict := verdicts[c.Then]
	if verdict.State != Healthy {
		verdict.Message = c.explain(r, matched)
		return r.date(verdict, matched.generation)
	}
	for _, of := range rule.ofParts(r) {
		if c.matches(of) && r.isOld(of.generation) {
			return progressing(join(of.part, r.lag(of.generation)))
		}
	}
	return r.date(verdict, matched.generation)
}

// ofParts returns the conditions of the listeners, parents and the like that the rule names.
func (rule *operatorRule) ofParts(r report) (conditions []condition) {
	for _, list := range rule.Conditions {
		for _, item := range mappings(r.status, list) {
			if !isFormerParent(r, item) {
				conditions = append(conditions, conditionsIn(item, partName(list, item))...)
			}
		}
	}
	return conditions
}

// firstMatch returns the check that decides, or nil, and the condition that it has matched.
func (rule *operatorRule) firstMatch(r report) (*check, condition) {
	conditions := slices.Concat(r.conditions, rule.ofParts(r))
	for _, c := range rule.Checks {
		var matched condition
		if c.Condition != "" {
			i := slices.IndexFunc(conditions, c.matches)
			if i < 0 {
				continue
			}
			matched = conditions[i]
		}
		if c.holds(r) {
			return c, matched
		}
	}
	return nil, condition{}
}

func (c *check) matches(to condition) bool {
	return c.condition.MatchString(to.kind+"="+to.status) && c.reason.MatchString(to.reason)
}

// holds is false for an expression that fails, as it does while a field is missing.
func (c *check) holds(r report) bool {
	if c.when == nil {
		return true
	}
	holds, _ := evaluate[bool](c.when, r.variables())
	return holds
}

func (c *check) explain(r report, matched condition) string {
	var message string
	if c.message != nil {
		message, _ = evaluate[string](c.message, r.variables())
	}
	if c.Condition != "" {
		return cmp.Or(message, matched.explain())
	}
	return cmp.Or(message, reasonIn(r))
}

func (r report) variables() map[string]any {
	spec, _ := r.object.Object["spec"].(map[string]any)
	return map[string]any{
		"self":        r.object.Object,
		"spec":        spec,
		"status":      r.status,
		"unanswered":  unansweredParents(r),
		"followsSpec": func() any { return r.followsSpec() }, // CEL calls it only if it is used
	}
}

// reasonIn finds the operator's reason for a verdict that names none.
func reasonIn(r report) string {
	var phase string
	if name := cmp.Or(text(r.status["phase"]), text(r.status["state"])); name != "" {
		phase = "phase is " + name
	}
	if why := explanationIn(r.status); why != "" {
		return join(phase, why)
	}
	for _, c := range r.conditions {
		if toneOfCondition(c, false) >= lacking {
			return join(phase, c.explain())
		}
	}
	return cmp.Or(phase, "its status does not say that it is ready")
}
