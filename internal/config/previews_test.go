package config

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAPreviewsNetworkAndSchedulingAreChecked(t *testing.T) {
	_, err := Files{"a.yaml": header + `
sources:
  - name: one
    git: {url: "https://git.example/org/repo"}
    forge: {type: github, tokenFile: token}
    previews:
      memoryLimit: 512
      priorityClasses: [Not A Name]
      tolerations: [""]
      ingressFrom: [{}]
      egress:
        - {to: , ports: [{port: 70000}]}
        - to: [{ipBlock: {cidr: 10.0.0.1}}, {podSelector: {matchLabel: {a: b}}}]`}.Load(noFlags)
	testenv.Fails(t, err, "previews.memoryLimit: must be at least", "previews.priorityClasses:", "previews.tolerations:", "previews.ingressFrom[0]: must have either",
		"previews.egress[0].to: is required", "previews.egress[0].ports[0]:", `previews.egress[1].to[0].ipBlock: "10.0.0.1"`, "matchLabel: is not a known field")
}
