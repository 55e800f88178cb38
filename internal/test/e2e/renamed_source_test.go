package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/forgetest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// configureNamed gives the directory src a name, and adds more sources.
func (e *env) configureNamed(name, more string) {
	e.Helper()
	e.configure(fmt.Sprintf("sources: [{name: %s, namespace: $NS, directory: {path: ../src}}, %s]", name, more))
}

func TestARenamedSourceIsRefusedAndItsFinishedJobDoesNotRunAgain(t *testing.T) {
	e := setUp(t)
	e.write(files{"trimtab.yaml": app("once", ""), "once/a.yaml": workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job()})
	e.configureNamed("src", "")
	daemon := e.daemon()
	e.reaches("once", "Synced Healthy")
	e.vanishes("Job.batch/once")

	requests := e.countRequests()
	e.configureNamed("renamed", "")
	e.logs(daemon, "the source renamed is recorded in this cluster as src")
	e.contains(e.exits(1, "apply", "renamed"), "call it src again")
	e.none("writes", requests.writes())

	// The same folder for another namespace is another source.
	e.configureNamed("src", "{name: copy, namespace: $NS-copy, directory: {path: ../src}}")
	e.logs(daemon, "object=Job/$NS-copy/once")
	e.write(files{"once/b.yaml": stay})
	e.appears("ConfigMap/stay")
}

func TestARenamedSourceStartsNoSecondPool(t *testing.T) {
	e := setUp(t)
	e.write(workspaces("minIdle: 1, max: 2", configMap("a", "")))
	e.configureNamed("src", "")
	daemon := e.daemon()
	e.pooled("1 ready")
	requests := e.countRequests()
	e.configureNamed("renamed", "")
	e.logs(daemon, "the Pool workspace has instances under src.pools")
	e.none("writes", requests.writes())
	testenv.Lacks(t, e.kubectl("", "get", "configmaps", "--namespace=$NS-state", "--selector=state.trimtab.dev/source=renamed.pools"), "ledger")
}

func TestARenamedSourceStartsNoSecondPreview(t *testing.T) {
	e := setUp(t)
	h := e.hub(files{"trimtab.yaml": previewed(""), "web/a.yaml": configMap("a", "one")}, "previews: {label: preview}")
	daemon := e.daemon()
	number, head := h.open(forgetest.Team, files{"web/a.yaml": configMap("a", "two")})
	h.api.Label(forgetest.Team, number, "preview")
	h.check(head, "(preview)", forge.Success)
	e.reaches(e.id, "Synced Healthy")

	requests := e.countRequests()
	text, err := os.ReadFile(filepath.Join(e.config, "main.yaml"))
	e.check(err)
	e.place(files{"main.yaml": strings.Replace(string(text), "name: src", "name: renamed", 1)})
	e.logs(daemon, `"previews or pools cannot be kept" source=renamed error="the source renamed is recorded in this cluster as src`)
	e.none("writes", requests.writes())
}
