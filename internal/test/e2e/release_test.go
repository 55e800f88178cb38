//go:build release

package e2e

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// TestARelease takes what is committed, and deletes the clone before it runs anything.
func TestARelease(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	testenv.Check(t, err)
	dir := t.TempDir()
	shell(t, dir, fmt.Sprintf(`git clone --quiet %q clone; git -C clone tag v9.8.7
		make -C clone dist install PREFIX="$PWD/installed"; mv clone/dist .; rm -rf clone`, "file://"+checkout))
	if checked := shell(t, dir+"/dist", "shasum -a 256 --check checksums.txt; for a in *.tar.gz; do tar -xzf $a; done"); strings.Count(checked, ": OK") != 4 {
		t.Errorf("the checksums: %s", checked)
	}
	archived := func(system, arch string) string {
		return fmt.Sprintf("%s/dist/trimtab_v9.8.7_%s_%s/trimtab", dir, system, arch)
	}
	for _, system := range []string{"linux", "darwin"} {
		for _, arch := range []string{"amd64", "arm64"} {
			info, err := buildinfo.ReadFile(archived(system, arch))
			testenv.Check(t, err)
			testenv.Contains(t, info.String(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
		}
	}
	for name, program := range map[string]string{"archived": archived(runtime.GOOS, runtime.GOARCH), "installed": dir + "/installed/bin/trimtab"} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.program = program
			e.contains(e.ok("version"), "trimtab v9.8.7 ")
			r := e.remote()
			r.push(files{
				"trimtab.yaml": folders, "plain/a.yaml": docs(stay, configMap("plain", "one")),
				"kustomized/kustomization.yaml": "configMapGenerator: [{name: kustomized, options: {disableNameSuffixHash: true}}]",
				"chart/Chart.yaml":              "{apiVersion: v2, name: chart, version: 1.0.0}", "chart/templates/a.yaml": configMap("chart", "{{ .Release.Name }}"),
			})
			daemon := e.run("file://"+r.Bare, "--listen=127.0.0.1:0")
			for _, name := range []string{"plain", "kustomized", "chart"} {
				r.reports(name, "phase: Synced")
				e.exist("ConfigMap/" + name)
			}
			r.push(files{"plain/a.yaml": stay})
			e.vanishes("ConfigMap/plain")
			e.serves(e.address(daemon, "server")+"/static/style.css", "200 OK")
			e.stop(daemon)
		})
	}
}
