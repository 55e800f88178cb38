package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// withoutCluster is for commands that need none. Its kubeconfig does not exist.
func withoutCluster(t *testing.T) *env {
	t.Helper()
	t.Parallel()
	home := t.TempDir()
	return &env{T: t, id: "shop", stateNamespace: "state", home: home, dir: filepath.Join(home, "src"), kubeconfig: filepath.Join(home, "none")}
}

func TestCheckNeedsNoClusterAndFailsOnAFault(t *testing.T) {
	e := withoutCluster(t)
	e.write(files{"trimtab.yaml": docs(app("a", ""), app("b", "")), "a/x.yaml": configMap("a", "1"), "b/x.yaml": configMap("b", "1")})
	e.contains(e.ok("check", "src"), "No fault was found in 2 Apps with 2 objects.")

	e.write(files{"b/x.yaml": object("v1", "ConfigMap", "b", "dta: {k: v}")})
	e.contains(e.exits(1, "check", "src"), "b: b/x.yaml:4: ConfigMap/shop/b", "dta", "faults were found in 1 of 2 Apps")
	e.contains(e.ok("check", "src", "--app", "a"), "1 App with 1 object")
	e.contains(e.exits(1, "check", "src", "--app", "c"), "no App c")
	e.contains(e.exits(2, "check", "src", "--kube-version", "new"), "--kube-version")

	printed, err := e.command("check", "src", "-o", "json").Output()
	testenv.Fails(t, err, "exit status 1")
	var report struct {
		Apps []struct {
			Name   string
			Errors []string
		}
	}
	e.check(json.Unmarshal(printed, &report))
	if len(report.Apps) != 2 || len(report.Apps[0].Errors) != 0 || report.Apps[1].Name != "b" || len(report.Apps[1].Errors) != 1 {
		t.Errorf("it printed %s", printed)
	}
}

func TestCheckFindsNoFaultInTheExamples(t *testing.T) {
	e := withoutCluster(t)
	examples, err := filepath.Abs("../../../examples")
	e.check(err)
	for _, name := range []string{"helm", "kustomize", "many-apps", "plain", "pool", "service", "sops", "variables"} {
		e.contains(e.ok("check", filepath.Join(examples, name)), "No fault was found")
	}
}
