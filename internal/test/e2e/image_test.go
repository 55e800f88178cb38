//go:build image

package e2e

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
)

// TestTheImage needs root and buildah. It pulls nothing: the builder is made of
// this machine's Go and shell.
func TestTheImage(t *testing.T) {
	i, storage := install(t), t.TempDir()
	buildah := func(args ...string) *exec.Cmd {
		cmd := exec.Command("buildah", append([]string{"--storage-driver=vfs", "--root", storage + "/root", "--runroot", storage + "/run"}, args...)...)
		cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
		return cmd
	}
	output := func(cmd *exec.Cmd) string {
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	goEnv := func(name string) string { return output(exec.Command("go", "env", name)) }

	builder := output(buildah("from", "scratch"))
	root := output(buildah("mount", builder))
	output(exec.Command("sh", "-ec", `cp -a "$1" "$0/go"; mkdir "$0/tmp"
		for program in /bin/sh /bin/mkdir /bin/cp; do cp -L --parents $program $(ldd $program | grep -o '/[^ ]*') "$0"; done
		cp -L --parents /etc/ssl/certs/ca-certificates.crt "$0"`, root, goEnv("GOROOT")))
	output(buildah("config", "--env=PATH=/go/bin:/bin", "--env=GOMODCACHE=/modules", "--env=GOCACHE=/cache", "--env=GOPROXY=off", "--env=GOTOOLCHAIN=local", builder))
	output(buildah("commit", builder, "builder"))
	output(exec.Command("go", "mod", "download"))
	output(buildah("build", "--build-arg=BUILDER_IMAGE=localhost/builder", "--build-arg=VERSION=imaged", "--tag=trimtab",
		"--volume", goEnv("GOMODCACHE")+":/modules", "--volume", goEnv("GOCACHE")+":/cache", "../../.."))
	i.contains(output(buildah("inspect", "--format={{.OCIv1.Config.User}} {{.OCIv1.Config.Entrypoint}}", "trimtab")), "65532:65532 [/trimtab]")

	admin, err := clientcmd.BuildConfigFromFlags("", i.kubeconfig)
	i.check(err)
	server, err := url.Parse(admin.Host)
	i.check(err)
	account, cache := t.TempDir(), t.TempDir()
	gittest.WriteFiles(t, account, files{"token": i.token, "ca.crt": string(admin.CAData), "namespace": "trimtab-system"})
	for _, dir := range []string{account, cache, i.config} {
		i.check(os.Chmod(filepath.Clean(dir), 0o777))
	}
	daemon := i.start(buildah("run", "--env=KUBERNETES_SERVICE_HOST="+server.Hostname(), "--env=KUBERNETES_SERVICE_PORT="+server.Port(),
		"--volume", account+":/var/run/secrets/kubernetes.io/serviceaccount:ro", "--volume", i.config+":/etc/trimtab:ro", "--volume", cache+":/var/cache/trimtab",
		output(buildah("from", "localhost/trimtab")), "--", "/trimtab", "run", "--config=/etc/trimtab"))
	i.managesItself(daemon)
	i.contains(daemon.log(), "version=imaged")
}
