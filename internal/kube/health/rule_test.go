package health

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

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
			expect(t, rule.Judge(parse(t, widget, c.yaml)), c.want)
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
	expect(t, rule.Judge(parse(t, widget, "items: [1, 1]")), "Healthy")
	expect(t, rule.Judge(parse(t, widget, "items: ["+strings.Repeat("1, ", 20)+"1]")),
		"Progressing: its health rule cannot be answered yet: operation cancelled: actual cost limit exceeded")
}
