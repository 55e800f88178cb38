package health

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// example is an object of a file in testdata, with its verdict and a part of its message.
type example struct {
	object           *unstructured.Unstructured
	verdict, message string
}

func examplesIn(t *testing.T, file string) (examples []example) {
	t.Helper()
	content, err := os.ReadFile(file)
	testenv.Check(t, err)
	encoded, err := yaml.YAMLToJSONStrict(content)
	testenv.Check(t, err)
	var byKind map[string]any
	testenv.Check(t, kubejson.Unmarshal(encoded, &byKind))
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		for _, fields := range mappings(byKind, kind) {
			e := example{object: objectOf(schema.ParseGroupKind(kind), fields)}
			e.verdict, e.message, _ = strings.Cut(text(fields["want"]), ": ")
			examples = append(examples, e)
		}
	}
	return examples
}

func objectOf(kind schema.GroupKind, fields map[string]any) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(kind.WithVersion("v1"))
	u.SetGeneration(max(u.GetGeneration(), 1))
	spellOut(fields["status"])
	return u
}

// spellOut replaces each condition that is written as "TYPE=STATUS REASON MESSAGE". A reason of "-" is none.
func spellOut(value any) {
	holder, _ := value.(map[string]any)
	for name, member := range holder {
		spellOut(member)
		list, _ := member.([]any)
		for i, item := range list {
			spellOut(item)
			if name == "conditions" && text(item) != "" {
				head, rest, _ := strings.Cut(text(item), " ")
				kind, status, _ := strings.Cut(head, "=")
				reason, message, _ := strings.Cut(rest, " ")
				list[i] = map[string]any{"type": kind, "status": status, "reason": strings.Trim(reason, "-"), "message": message}
			}
		}
	}
}

func verdictOf(result Result) string {
	if result.Silence != 0 {
		return "silent"
	}
	result.Message = ""
	for name, verdict := range verdicts {
		if verdict == result && name != "usual" {
			return name
		}
	}
	return "none that a rule can give"
}

func (e example) check(t *testing.T) Result {
	t.Helper()
	got := Of(e.object, true)
	if verdictOf(got) != e.verdict || !strings.Contains(got.Message, e.message) || (got.Message == "") != (got.State == Healthy) {
		t.Errorf("%v\nis %s: %s", e.object.Object, verdictOf(got), got.Message)
	}
	return got
}

func TestAKindWithNoRuleIsReadByConvention(t *testing.T) {
	for _, e := range examplesIn(t, "testdata/conventions.yaml") {
		e.check(t)
	}
}

func TestEachRuleHasExamplesOfEachStateAndOfEachCheck(t *testing.T) {
	states := map[*operatorRule][]string{}
	decided := map[*check]bool{}
	files, err := filepath.Glob("testdata/operators/*.yaml")
	testenv.Check(t, err)
	for _, file := range files {
		for _, e := range examplesIn(t, file) {
			rule := operatorRuleOf(e.object.GroupVersionKind().GroupKind())
			if rule == nil || rule.file != filepath.Base(file) {
				t.Fatalf("%s: its operator has no rule for %s", file, e.object.GetKind())
			}
			states[rule] = append(states[rule], e.check(t).State.String())
			c, _ := rule.firstMatch(reportOf(e.object, true))
			decided[c] = true
		}
	}
	for _, rule := range operatorRules() {
		if rule.Checks == nil {
			continue // the next test has these
		}
		for _, state := range []string{"Healthy", "Progressing", "Degraded"} {
			if !slices.Contains(states[rule], state) {
				t.Errorf("%s: the rule for %s has no example that is %s", rule.file, rule.Kinds, state)
			}
		}
		for i, c := range rule.Checks {
			if _, known := verdicts[c.Then]; !known || !decided[c] {
				t.Errorf("%s: check %d of the rule for %s decides no example as %q", rule.file, i+1, rule.Kinds, c.Then)
			}
		}
	}
}

func TestAKindThatNeedNotReportIsHealthyUntilItSaysOtherwise(t *testing.T) {
	for _, rule := range operatorRules() {
		if rule.Checks != nil {
			continue
		}
		for _, name := range rule.Kinds {
			kind := schema.ParseGroupKind(strings.ReplaceAll(name+"."+rule.Groups[0], "*", "some"))
			if operatorRuleOf(kind) != rule {
				t.Errorf("%s: an earlier rule takes %s", rule.file, kind)
			}
			for verdict, conditions := range map[string][]any{"healthy": nil, "progressing": {"Ready=False Pending"}, "failing": {"Ready=False Invalid"}} {
				example{object: objectOf(kind, map[string]any{"status": map[string]any{"conditions": conditions}}), verdict: verdict}.check(t)
			}
		}
	}
}

func TestWithoutAStatusSubresourceOnlyARuleExpectsAStatus(t *testing.T) {
	for kind, want := range map[string]string{"Workflow.argoproj.io": "silent", "Widget.example.com": "healthy", "Thing.example.crossplane.io": "healthy"} {
		if got := verdictOf(Of(objectOf(schema.ParseGroupKind(kind), map[string]any{}), false)); got != want {
			t.Errorf("%s is %s, want %s", kind, got, want)
		}
	}
	// There, the write of a status is itself a new generation.
	expect(t, Of(parse(t, widget, "status: {observedGeneration: 1, phase: Ready}"), false), "Healthy")
}

func TestACronWorkflowsErrorCountsOnlyIfItIsNewerThanTheSpec(t *testing.T) {
	for changed, want := range map[string]string{"09:00": "failing", "11:00": "silent"} {
		cron := parse(t, "apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow",
			`status: {conditions: [{type: SpecError, status: "True", message: no such template}]}`,
			`metadata: {generation: 3, managedFields: [
				{manager: trimtab, time: "2026-01-01T`+changed+`:00Z", fieldsV1: {"f:spec": {}}},
				{manager: workflow-controller, time: "2026-01-01T10:00:00Z", fieldsV1: {"f:status": {}}}]}`)
		if got := verdictOf(Of(cron, false)); got != want {
			t.Errorf("changed at %s and run at 10:00, it is %s, want %s", changed, got, want)
		}
	}
}

func TestAStatusOfAnyShapeGetsAVerdict(t *testing.T) {
	shapes := []string{`7`, `text`, `[1]`, `{phase: [1], state: {}, conditions: [3, {type: 4, status: []}], parents: [{parentRef: 1}], replicas: {}}`}
	for _, rule := range append([]*operatorRule{{Groups: []string{"example.com"}, Kinds: []string{"Widget"}}}, operatorRules()...) {
		kind := strings.ReplaceAll("apiVersion: "+rule.Groups[0]+"/v1, kind: "+rule.Kinds[0], "*", "some")
		for _, shape := range shapes {
			got := Of(parse(t, kind, "spec: "+shape, "status: "+shape), true)
			if (got.Message == "") != (got.State == Healthy) {
				t.Errorf("%s with the status %s is %+v", kind, shape, got)
			}
		}
	}
}
