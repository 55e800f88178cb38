package guard

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

func statefulSetWith(t *testing.T, spec string) (content map[string]any) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}], " + spec + "}}"))
	if err == nil {
		err = kubejson.Unmarshal(encoded, &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestExactlyTheClaimsOfThePodsThatGoAreScaledAway(t *testing.T) {
	const deletes, retains = ", persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}", ", persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}"
	for _, c := range []struct {
		live, desired string
		lost          []int
	}{
		{"replicas: 3" + deletes, "replicas: 1" + deletes, []int{1, 2}},
		{"replicas: 2" + deletes, "replicas: 0", []int{0, 1}},
		{"replicas: 3" + retains, "replicas: 2" + deletes, []int{2}},
		{"replicas: 2" + deletes, "replicas: 2, ordinals: {start: 1}" + deletes, []int{0}},
		{"replicas: 3" + deletes, "replicas: 1" + retains, nil},
		{"replicas: 1" + deletes, "replicas: 3" + deletes, nil},
		{"replicas: 3" + deletes, "minReadySeconds: 1" + deletes, nil},
		{"replicas: 3", "replicas: 0", nil},
	} {
		isLost := ScaledAway(statefulSetWith(t, c.live), statefulSetWith(t, c.desired))
		var lost []int
		for n := range 5 {
			if isLost != nil && isLost(fmt.Sprint("data-db-", n)) {
				lost = append(lost, n)
			}
		}
		if !slices.Equal(lost, c.lost) || isLost != nil && isLost("data-db-other-1") {
			t.Errorf("from {%s} to {%s}: lost %v, want %v", c.live, c.desired, lost, c.lost)
		}
	}
}

func TestOnlyAStepThatHasPassedIsDeleted(t *testing.T) {
	volume := []Reason{{Code: inventory.HoldVolume, Text: "it holds data"}}
	approved := func(reason string) inventory.Entry {
		return inventory.Entry{Hold: inventory.Hold{Reason: reason, Approved: true}}
	}
	for name, step := range map[string]*Step{
		"not judged":                  {},
		"held":                        {judged: true, reasons: volume},
		"approved for another reason": {judged: true, reasons: volume, Entry: approved("it is empty")},
		"passed as an update":         {judged: true, Action: Update},
	} {
		step.Live = &kube.Object{}
		if _, err := new(Gate).Delete(t.Context(), step); err == nil {
			t.Errorf("a step that is %s was deleted", name)
		}
	}
	if step := (&Step{judged: true, reasons: volume, Entry: approved("it holds data")}); !step.Passed() {
		t.Error("an approved step has not passed")
	}
}

func TestAHoldPassesByItselfOnlyIfAllItsReasonsDo(t *testing.T) {
	inUse, large := Reason{Code: inventory.HoldInUse, Text: "a pod uses it"}, Reason{Code: inventory.HoldMassRemoval, Text: "too much goes"}
	for _, reasons := range [][]Reason{{inUse}, {inUse, large}, {large, inUse}} {
		if hold := (&Step{reasons: reasons}).Hold(); hold.Passes() != (len(reasons) == 1) {
			t.Errorf("%+v passes: %t", hold, hold.Passes())
		}
	}
}

// The engine calls each of its kube.Clients client, or Own. The gate alone calls it Cluster.
func TestTheEngineDeletesOnlyThroughTheGate(t *testing.T) {
	names, _ := filepath.Glob("../../*.go")
	parts, _ := filepath.Glob("../*/*.go")
	names = append(names, parts...)
	if len(names) == 0 {
		t.Fatal("the engine's files were not found")
	}
	isClient := regexp.MustCompile(`(?i)(client|own)$`)
	files := token.NewFileSet()
	// A seal is no App's object, but a note of trimtab's own.
	isExempt := func(name string) bool { return strings.HasSuffix(name, "_test.go") || name == "../helmrelease/seal.go" }
	for _, name := range slices.DeleteFunc(names, isExempt) {
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			method, isMethod := node.(*ast.SelectorExpr)
			if isMethod && method.Sel.Name == "Delete" && isClient.MatchString(types.ExprString(method.X)) {
				t.Errorf("%s deletes past the gate", files.Position(method.Pos()))
			}
		}
	}
}
