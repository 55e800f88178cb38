package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/internal/wording"
)

func TestASignedArtifactIsDeployedAndATamperedOneIsNot(t *testing.T) {
	e := setUp(t)
	registry, signer := rendertest.StartRegistry(t), rendertest.NewSigner(t, nil)
	url := registry.URL("src")
	good := registry.Push("src", "live", e.expandAll(files{"a.yaml": configMap("a", "good"), "b.yaml": stay}))
	e.contains(e.exits(1, "render", url+":live", "--public-key", signer.PublicKeyFile), "it is not signed")
	signer.Sign(url, good)
	e.contains(e.ok("render", url, "--ref", "live", "--public-key", signer.PublicKeyFile), "k: good")

	e.configure(fmt.Sprintf("sources: [{name: src, namespace: $NS, oci: {url: %q, interval: 200ms, publicKeyFiles: [%q]}}]", url+":live", signer.PublicKeyFile))
	daemon := e.daemon()
	e.reaches("src", "Synced", good)
	e.contains(e.ok("list"), good[:len("sha256:")+12]+" ")

	bad := registry.Push("src", "other", e.expandAll(files{"a.yaml": configMap("a", "bad")}))
	registry.Tag("src", strings.Replace(good, ":", "-", 1), strings.Replace(bad, ":", "-", 1))
	e.contains(e.exits(1, "render", url+":other"), "its signature is that of another artifact")
	registry.Tag("src", bad, "live")
	e.logs(daemon, bad+" is refused: its signature is that of another artifact")
	e.stop(daemon)
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	daemon = e.daemon()
	e.becomes("ConfigMap/a", ".data.k", "good")
	e.exist("ConfigMap/stay")

	better := registry.Push("src", "live", e.expandAll(files{"a.yaml": configMap("a", "better"), "b.yaml": stay}))
	signer.Sign(url, better, rendertest.SigTag)
	e.reaches("src", "Synced Healthy", better)
	e.is("ConfigMap/a", ".data.k", "better")
	e.contains(e.ok("rollback", "src", "--to", strings.TrimPrefix(good, "sha256:")[:7]), wording.Short(good))
	e.becomes("ConfigMap/a", ".data.k", "good")
	testenv.Lacks(t, daemon.log(), "status cannot be committed")
}
