package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var startRealNode = sync.OnceValue(func() (err error) {
	withRealNode, err = sandbox.Start(context.Background(), sandbox.Options{Dir: filepath.Join(scratch, "real"), Audit: true, RealNode: &sandbox.RealNode{}})
	return err
})

func needRealNode(t *testing.T) {
	t.Helper()
	t.Parallel()
	needControlPlane(t)
	testenv.Need(t, "a real node", realnode.Check(t.Context()))
}

// onRealNode is setUp for a test that runs containers.
func onRealNode(t *testing.T) *env {
	t.Helper()
	needRealNode(t)
	testenv.Check(t, startRealNode())
	e := setUpOn(t, withRealNode)
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := e.kubectlCommand("get", "pods,events", "--all-namespaces").CombinedOutput()
			t.Logf("%s", out)
		}
		// Pods that fail on purpose would keep the node busy.
		_ = e.kubectlCommand("delete", "namespace", "$NS", "--wait=false").Run()
	})
	return e
}

// archiveOf writes images that have a program in their root, with the libraries that it links.
// So a build with the race detector, which is not static, need not be made again without it.
func archiveOf(t *testing.T, program string, images map[string]oci.ImageConfig) *os.File {
	t.Helper()
	content := map[string]realnode.File{"/" + filepath.Base(program): {CopyOf: program}}
	linked, _ := exec.Command("ldd", program).Output() // it fails for a static program
	for _, library := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(string(linked), -1) {
		content[library[1]] = realnode.File{CopyOf: library[1]}
	}
	archive, err := os.Create(filepath.Join(t.TempDir(), "images.tar"))
	testenv.Check(t, err)
	t.Cleanup(func() { archive.Close() })
	testenv.Check(t, realnode.WriteImages(archive, content, images))
	_, err = archive.Seek(0, 0)
	testenv.Check(t, err)
	return archive
}

func portOf(t *testing.T, address string) int {
	t.Helper()
	parsed, err := url.Parse(address)
	testenv.Check(t, err)
	port, err := strconv.Atoi(parsed.Port())
	testenv.Check(t, err)
	return port
}

// forwarded runs kubectl port-forward, and returns the URL that it serves.
func (e *env) forwarded(kubectl *exec.Cmd) string {
	e.Helper()
	forwarder := e.start(kubectl)
	e.logs(forwarder, " -> ")
	return "http://" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(forwarder.log())
}

func TestOnARealNodeAServiceDefinitionAnswersHTTP(t *testing.T) {
	e := onRealNode(t)
	definition := object("trimtab.dev/v1alpha1", "ServiceDefinition", "shop", `spec:
  image: `+realnode.Busybox+`
  command: [httpd, -f, -p, "8080", -h, /www]
  port: 8080
  healthPath: /
  config: {files: [index.html], mountPath: /www}`)
	e.apply(files{"shop.yaml": definition, "index.html": "The shop is open."}, "--wait")
	answers := func(want string) {
		e.eventually("the Service says "+want, func() bool {
			out, _ := e.kubectlCommand("get", "--raw", "/api/v1/namespaces/$NS/services/shop:"+e.field("Service/shop", ".spec.ports[0].name")+"/proxy/").Output()
			return string(out) == want
		})
	}
	answers("The shop is open.")
	e.serves(e.forwarded(e.kubectlCommand("port-forward", "--address=127.0.0.1", "service/shop", ":8080")), "200 OK", "The shop is open.")
	e.apply(files{"index.html": "The shop is closed."}, "--wait")
	answers("The shop is closed.")
}

func TestOnARealNodeEachFailureShowsItsCause(t *testing.T) {
	e := onRealNode(t)
	const password = "kept-outside-the-source"
	e.create(object("v1", "Secret", "outside", "stringData: {PASSWORD: "+password+"}"))
	const serve = `command: [httpd, -f, -p, "8080"], `
	failing := func(name, container, pod string) string {
		return workload{name: name, image: realnode.Busybox, container: container, pod: "terminationGracePeriodSeconds: 1, " + pod}.deployment()
	}
	mounting := func(name, volume string) string {
		return failing(name, serve+"volumeMounts: [{name: v, mountPath: /v}]", "volumes: [{name: v, "+volume+"}]")
	}
	const often = "periodSeconds: 2, timeoutSeconds: 60"
	r, daemon := e.serving(files{
		"trimtab.yaml":     folders,
		"crash/a.yaml":     failing("crash", `command: [sh, -c, "exit 3"], readinessProbe: {tcpSocket: {port: 1}}`, ""),
		"probe/a.yaml":     failing("probe", serve+"readinessProbe: {httpGet: {path: /absent, port: 8080}, "+often+"}", ""),
		"startup/a.yaml":   failing("startup", serve+"startupProbe: {tcpSocket: {port: 1}, failureThreshold: 1000, "+often+"}", ""),
		"output/a.yaml":    failing("output", serve+`envFrom: [{secretRef: {name: outside}}], readinessProbe: {exec: {command: [sh, -c, "date; echo $PASSWORD; false"]}, `+often+"}", ""),
		"secret/a.yaml":    mounting("secret", "secret: {secretName: absent}"),
		"configmap/a.yaml": mounting("configmap", "configMap: {name: absent}"),
	})
	causes := files{
		"crash":     "container main: CrashLoopBackOff: Error, exit code 3",
		"probe":     "container main: Readiness probe failed: HTTP probe failed with statuscode: 404",
		"startup":   "container main: Startup probe failed: connection refused",
		"output":    "container main: Readiness probe failed, with output",
		"secret":    `"absent" not found`,
		"configmap": `"absent" not found`,
	}
	for name, cause := range causes {
		e.reaches(name, "Synced", cause)
	}
	r.reports("crash", "Degraded", "exit code 3")
	e.contains(e.state("secret"), "Progressing", `secret "absent" not found`)
	e.contains(e.kubectl("", "get", "events", "--output=json"), password)
	testenv.Lacks(t, daemon.log()+e.ok("status", "output")+r.BareGit("log", "--patch", "trimtab/status"), password)

	// The kubelet goes on trying, and that is no news.
	requests := e.countRequests()
	crashing := e.podNameOf("crash")
	const restarts = ".status.containerStatuses[0].restartCount"
	before := e.field(crashing, restarts)
	e.eventually("the container has crashed again", func() bool {
		return e.field(crashing, restarts) != before && e.field(crashing, ".status.containerStatuses[0].state.running") == ""
	})
	e.none("for the same causes", requests.matching(writesRecordOf("crash", "output", "startup")))

	e.kubectl("", "exec", strings.ToLower(e.podNameOf("probe")), "--", "touch", "/absent")
	e.reaches("probe", "Synced Healthy")
}

// installed is examples/install on the real node, with the repository that holds it.
type installed struct {
	*env
	remote *remote
}

const installedDeployment = "Deployment.apps/trimtab-system/trimtab"

func (i installed) kubectlThere(args ...string) string {
	i.Helper()
	return i.kubectl("", append([]string{"--namespace=trimtab-system"}, args...)...)
}

// edit commits a replacement in one file.
func (i installed) edit(name string, oldAndNew ...string) (commit string) {
	i.Helper()
	content, err := os.ReadFile(filepath.Join(i.remote.Work, name))
	i.check(err)
	return i.remote.push(files{name: strings.NewReplacer(oldAndNew...).Replace(string(content))})
}

// reports waits until the status branch, which only the pods write, says all of wanted.
func (i installed) reports(wanted ...string) {
	i.Helper()
	var last string
	defer func() {
		if i.Failed() {
			logs, _ := i.kubectlCommand("logs", "--namespace=trimtab-system", "--selector=app.kubernetes.io/name=trimtab", "--tail=30", "--prefix").CombinedOutput()
			i.Logf("the status is:\n%s\nthe pods printed:\n%s", last, logs)
		}
	}()
	i.eventually(fmt.Sprintf("the installation reports %q", wanted), func() bool {
		last = i.remote.Show("trimtab/status", "trimtab/default/platform/platform.yaml")
		return containsAll(strings.Join(strings.Fields(last), " "), wanted)
	})
}

// restart replaces both pods at once, so that only the cluster has what they knew.
func (i installed) restart() {
	i.Helper()
	i.kubectlThere("delete", "pods", "--all")
	i.eventually("two new pods are ready", func() bool {
		return i.kubectlThere("get", "pods", "--output=jsonpath={.items[*].status.containerStatuses[*].ready}") == "true true"
	})
}

func TestOnARealNodeTheInstallationUpgradesItselfAndSurvivesABadConfiguration(t *testing.T) {
	e := onRealNode(t)
	image := func(version string) oci.ImageConfig {
		return oci.ImageConfig{User: "65532:65532", Entrypoint: []string{"/trimtab"}, Env: []string{"GORACE=halt_on_error=1"}, Labels: files{"version": version}}
	}
	images := map[string]oci.ImageConfig{"registry.example/trimtab:dev": image("dev"), "registry.example/trimtab:next": image("next")}
	e.check(e.sandbox.Node().LoadImages(t.Context(), archiveOf(t, filepath.Join(binDir(t), "trimtab"), images)))
	i := installed{e, e.remote()}
	e.check(e.sandbox.Node().Expose(t.Context(), portOf(t, i.remote.URL)))
	e.check(os.CopyFS(i.remote.Work, os.DirFS("../../../examples/install")))
	repository := strings.Replace(i.remote.URL, "127.0.0.1", realnode.Address, 1)
	first := i.edit("config.yaml", "https://git.example/org/platform.git", repository+"\n      interval: 1s")
	i.kubectlThere("apply", "--kustomize", i.remote.Work)
	t.Cleanup(func() {
		_ = e.kubectlCommand("delete", "deployment/trimtab", "--namespace=trimtab-system", "--wait=false").Run()
	})
	i.kubectlThere("create", "secret", "generic", "trimtab-credentials", "--from-literal=token=any", "--from-literal=api-token=0123456789abcdef0123456789abcdef")
	i.reports(first, "Synced", "health: Healthy")
	uid := e.uid(installedDeployment)

	i.reports(i.edit("kustomization.yaml", "newTag: dev", "newTag: next"), "Synced", "health: Healthy")
	e.eventually("both pods run the new image", func() bool {
		return i.kubectlThere("get", "pods", "--output=jsonpath={.items[*].status.containerStatuses[*].image}") == "registry.example/trimtab:next registry.example/trimtab:next"
	})

	// One that is invalid is never applied.
	i.reports(i.edit("config.yaml", "leaderElection:", "leaderElecton:"), "Failed", "leaderElecton: is not a known field")
	i.restart()
	i.reports(i.edit("config.yaml", "leaderElecton:", "leaderElection:"), "Synced", "health: Healthy")

	// One that cannot read its own source reaches the pods, and the next ones start with it.
	i.reports(i.edit("config.yaml", "/src.git", "/mistyped.git"), "Failed", "cannot be read with this Configuration")
	i.restart()
	i.reports(i.edit("config.yaml", "/mistyped.git", "/src.git"), "Synced", "health: Healthy")
	e.stillIs(installedDeployment, uid)
	testenv.Lacks(t, i.kubectlThere("logs", "--selector=app.kubernetes.io/name=trimtab", "--tail=-1"), "DATA RACE", "panic:")
}
