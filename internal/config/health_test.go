package config

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestEachBadHealthRuleIsNamedByFileAndField(t *testing.T) {
	_, err := Files{
		"a.yaml": header + `healthRules: [{kind: Widget, healthy: "true"}, {kind: Widget, group: example.com, healthy: "true"}]`,
		"b.yaml": header + `
healthRules:
  - {kind: Widget, healthy: "true"}
  - {group: example.com/v1}
  - {kind: Deployment, group: apps, healthy: "true"}
  - {kind: Gadget, healthy: "true", degraded: "self =="}`,
	}.Load(noFlags)
	testenv.Fails(t, err,
		"b.yaml: healthRules[0].kind: another rule is for Widget",
		"b.yaml: healthRules[1].kind: is required",
		"b.yaml: healthRules[1].group: must have no version",
		"b.yaml: healthRules[1].healthy: is required",
		"b.yaml: healthRules[2].group: apps is part of Kubernetes",
		"b.yaml: healthRules[3].degraded: 1:8: Syntax error",
	)
	testenv.Lacks(t, err.Error(), "a.yaml")
}
