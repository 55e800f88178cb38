package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestTheSandboxRefusesBadFlagsForItsNode(t *testing.T) {
	t.Parallel()
	for flags, refusal := range (files{
		"--node=kind":                    "must be simulated or real",
		"--image=web.tar":                "need --node real",
		"--node=real --image=absent.tar": "absent.tar: no such file",
		"--node=real --host-port=70000":  "70000 is not between 1 and 65535",
		"--node=real --no-controllers":   "cannot run without the controllers",
	}) {
		out, err := exec.Command(filepath.Join(binDir(t), "trimtab-sandbox"), strings.Fields(flags)...).CombinedOutput()
		testenv.Fails(t, err, "exit status 1")
		testenv.Contains(t, string(out), refusal)
	}
}

func TestOnARealNodeABadArchiveIsRefusedAndVolumesTakeAnyUsersFiles(t *testing.T) {
	e := onRealNode(t)
	testenv.Fails(t, e.sandbox.Node().LoadImages(t.Context(), strings.NewReader(strings.Repeat("no archive", 1<<20))), "invalid tar header")
	e.apply(files{"a.yaml": docs(claim("data", ""), workload{
		name: "write", image: realnode.Busybox,
		container: "command: [touch, /data/file], securityContext: {runAsUser: 1000}, volumeMounts: [{name: data, mountPath: /data}]",
		pod:       "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]",
	}.job())}, "--wait")
	e.is("Job.batch/write", ".status.succeeded", "1")
}

// family returns a process and all that descend from it.
func family(pid string) []string {
	pids := []string{pid}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range statuses {
		if status, _ := os.ReadFile(file); strings.Contains(string(status), "\nPPid:\t"+pid+"\n") {
			pids = append(pids, family(filepath.Base(filepath.Dir(file)))...)
		}
	}
	return pids
}

func hasEnded(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return errors.Is(err, fs.ErrNotExist) || strings.Contains(string(status), "(zombie)")
}

// This has a node of its own, since it ends it.
func TestARealNodeKeepsToItselfAndEndsWithItsCommand(t *testing.T) {
	needRealNode(t)
	e := &env{T: t}
	greet := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello from outside") })
	exposed, private := httptest.NewServer(greet), httptest.NewServer(greet)
	defer exposed.Close()
	defer private.Close()
	git, err := exec.LookPath("git")
	e.check(err)
	archive := archiveOf(t, git, map[string]oci.ImageConfig{"git:1": {Entrypoint: []string{"/git", "--version"}}})
	// No socket's path could be as long as this.
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	command := exec.Command(filepath.Join(binDir(t), "trimtab-sandbox"),
		"--node=real", "--dir", dir, "--image", archive.Name(), fmt.Sprint("--host-port=", portOf(t, exposed.URL)))
	running := e.start(command)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	e.logs(running, fmt.Sprintf("export KUBECONFIG=%q", kubeconfig))
	kubectl := func(args ...string) string {
		out, _ := exec.Command(testenv.Tool(t, "kubectl"), append([]string{"--kubeconfig", kubeconfig, "--cache-dir", dir}, args...)...).CombinedOutput()
		return string(out)
	}

	script := fmt.Sprintf("wget -qO- http://%[1]s:%[2]d; wget -qO- http://%[1]s:%[3]d; ip route; echo ids $(cat /proc/self/uid_map); sleep 3600",
		realnode.Address, portOf(t, exposed.URL), portOf(t, private.URL))
	e.contains(kubectl("run", "look", "--image", realnode.Busybox, `--overrides={"spec": {"hostNetwork": true}}`, "--", "sh", "-c", script), "created")
	e.contains(kubectl("run", "git", "--image=git:1", "--restart=Never"), "created")
	e.eventually("the loaded image has run", func() bool { return strings.HasPrefix(kubectl("logs", "git"), "git version") })
	e.eventually("the pod has looked around", func() bool { return strings.Contains(kubectl("logs", "look"), "ids 0 ") })
	seen := kubectl("logs", "look")
	e.contains(seen, "hello from outside", "Connection refused", "10.88.0.0/16 dev pods")
	testenv.Lacks(t, seen, "default via", "ids 0 0 ", fmt.Sprintf("ids 0 %d ", os.Getuid()))

	processes := family(fmt.Sprint(command.Process.Pid))
	if len(processes) < 10 {
		t.Errorf("the processes are %v; want the control plane, the node and a pod", processes)
	}
	running.Kill()
	for _, pid := range processes {
		e.eventually("the process "+pid+" has ended", func() bool { return hasEnded(pid) })
	}
}
