package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

// installation is examples/install in a cluster of its own, with a repository that holds it.
type installation struct {
	*env
	remote *remote
	token  string
}

func install(t *testing.T) installation {
	e := setUpOn(t, ownSandbox(t, sandbox.Options{}))
	r := e.remote()
	e.check(os.CopyFS(r.Work, os.DirFS("../../../examples/install")))
	r.push(nil)
	e.kubectl("", "apply", "--kustomize", r.Work, "--namespace=trimtab-system")
	config, err := os.ReadFile(filepath.Join(r.Work, "config.yaml"))
	e.check(err)
	// Only the places differ from a pod's.
	e.place(files{"token": "any", "config.yaml": strings.NewReplacer(
		"https://git.example/org/platform.git", r.URL+"\n      interval: 200ms", "/run/trimtab/", "", `":8470"`, "127.0.0.1:0", `":8471"`, "127.0.0.1:0").Replace(string(config))})
	e.config = filepath.Join(e.home, "config")
	return installation{e, r, strings.TrimSpace(e.kubectl("", "create", "token", "trimtab", "--namespace=trimtab-system"))}
}

// managesItself checks a daemon that runs as the installation's ServiceAccount.
func (i installation) managesItself(daemon *process) {
	const deployment = "Deployment.apps/trimtab-system/trimtab"
	uid := i.uid(deployment)
	i.serves(i.address(daemon, "health")+"/readyz", "200 OK")
	i.becomes(deployment, `.metadata.labels.trimtab\.dev/app`, "platform")
	i.is(deployment, ".metadata.generation", "2") // of its annotations, as kubectl's went
	kustomization, err := os.ReadFile(filepath.Join(i.remote.Work, "kustomization.yaml"))
	i.check(err)
	commit := i.remote.push(files{"kustomization.yaml": strings.Replace(string(kustomization), "newTag: dev", "newTag: next", 1)})
	i.eventually("the upgrade is healthy", func() bool {
		return containsAll(i.remote.Show("trimtab/status", "trimtab/default/platform/platform.yaml"), []string{commit, "Healthy"})
	})
	i.is(deployment, ".spec.template.spec.containers[0].image", "registry.example/trimtab:next")
	i.stillIs(deployment, uid)
}

func managesItsOwnInstallation(t *testing.T) {
	t.Parallel()
	i := install(t)
	kubeconfig, err := clientcmd.LoadFromFile(i.kubeconfig)
	i.check(err)
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: i.token}
	}
	i.check(clientcmd.WriteToFile(*kubeconfig, i.kubeconfig))
	i.managesItself(i.daemon("--state-dir", i.home))
}
