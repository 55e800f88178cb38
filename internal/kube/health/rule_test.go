package health

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func byRule(rule *Rule, u *unstructured.Unstructured, hasStatus bool) Result {
	return Rules{u.GroupVersionKind().GroupKind(): rule}.Of(u, hasStatus)
}

func TestARuleDatesAStatusAsTheGeneralReadingDoes(t *testing.T) {
	rule, err := Compile("self.status.phase == 'Ready'", "self.status.phase == 'Failed'", "")
	testenv.Check(t, err)
	written := func(second, by string) string {
		return `managedFields: [{time: "2025-01-01T00:00:05Z"}, {time: "2025-01-01T00:00:0` + second + `Z", ` + by + `}]`
	}
	const apart, within = "subresource: status", `fieldsV1: {"f:status": {}}`
	for _, c := range []struct {
		metadata, status string
		hasStatus        bool
		want             State
	}{
		{"", "phase: Ready, lastAppliedGeneration: 1", true, Progressing},
		{"", "phase: Ready, observedGeneration: 1", false, Healthy},
		{"", "phase: Failed, observedGeneration: 2", true, Degraded},
		{written("1", apart), "phase: Failed", true, Failing},
		{written("9", apart), "phase: Failed", true, Degraded},
		{written("1", within), "phase: Failed, observedGeneration: 1", false, Failing},
		{written("5", within), "phase: Failed", false, Degraded},
	} {
		u := parse(t, "apiVersion: example.com/v1, kind: Widget", "metadata: {generation: 2, "+c.metadata+"}", "status: {"+c.status+"}")
		if ruled, read := byRule(rule, u, c.hasStatus), Of(u, c.hasStatus); ruled.State != c.want || read.State != c.want {
			t.Errorf("%+v: by the rule %+v, and by the general reading %+v", c, ruled, read)
		}
	}
}

func TestARuleJudgesByItsExpressions(t *testing.T) {
	const up, down, note = "self.status.phase == 'Up'", "self.status.phase == 'Down'", "self.status.note"
	for name, c := range map[string]struct{ healthy, degraded, message, yaml, want string }{
		"met":                    {up, down, note, `status: {phase: Up, note: fine}`, "Healthy"},
		"not met":                {up, down, "", `status: {phase: New}`, "Progressing: its health rule is not met yet"},
		"not met, with a reason": {up, down, note, `status: {phase: New, note: warming}`, "Progressing: warming"},
		"degraded":               {up, down, note, `status: {phase: Down, note: disk full}`, "Degraded: disk full"},
		"degraded wins":          {"true", down, note, `status: {phase: Down}`, "Degraded: its health rule says it is degraded"},
		"missing field":          {up, down, note, `spec: {}`, "Progressing: its health rule cannot be answered yet: no such key: status"},
		"optional field":         {"self.?status.phase.orValue('Up') == 'Up'", "", "", `spec: {}`, "Healthy"},
		"not a bool":             {"self.status.phase", "", "", `status: {phase: Up}`, "Progressing: its health rule is not met yet"},
		"numbers":                {"self.status.ready >= self.spec.size", "", "", `spec: {size: 2}, status: {ready: 2}`, "Healthy"},
		"stale success":          {up, down, note, `status: {phase: Up, observedGeneration: 1}`, stale},
		"stale failure":          {up, down, note, `status: {phase: Down, observedGeneration: 1}`, stale},
	} {
		t.Run(name, func(t *testing.T) {
			rule, err := Compile(c.healthy, c.degraded, c.message)
			testenv.Check(t, err)
			expect(t, byRule(rule, parse(t, widget, c.yaml), true), c.want)
		})
	}
}

func TestABadRuleIsRefusedWithItsField(t *testing.T) {
	for want, expressions := range map[string][3]string{
		"healthy is missing":                        {"", "true", ""},
		"healthy: 1:8: Syntax error":                {"self ==", "", ""},
		"healthy: 1:1: undeclared reference":        {"status.ready", "", ""},
		"healthy: it gives a string":                {"'yes'", "", ""},
		"degraded: it gives a int":                  {"true", "1", ""},
		"message: it gives a bool, but must give a": {"true", "", "true"},
	} {
		_, err := Compile(expressions[0], expressions[1], expressions[2])
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), "\n")
	}
}

func TestACostlyRuleIsCutShort(t *testing.T) {
	rule, err := Compile("self.items.all(a, self.items.all(b, self.items.all(c, self.items.all(d, self.items.all(e, a == e)))))", "", "")
	testenv.Check(t, err)
	expect(t, byRule(rule, parse(t, widget, "items: [1, 1]"), true), "Healthy")
	expect(t, byRule(rule, parse(t, widget, "items: ["+strings.Repeat("1, ", 20)+"1]"), true),
		"Progressing: its health rule cannot be answered yet: operation cancelled: actual cost limit exceeded")
}
