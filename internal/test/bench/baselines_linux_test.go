package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// buildAll prints the objects of every App.
const buildAll = `for app in apps/*; do "$1" build "$app"; echo ---; done`

// pipeline builds every App, and has one kubectl apply them.
func (c *cluster) pipeline(r repository) time.Duration {
	cmd := c.command("baseline", "sh", "-ec", buildAll+` | "$2" apply --server-side --namespace baseline -f -`, "sh", testenv.Tool(c.b, "kustomize"), testenv.Tool(c.b, "kubectl"))
	cmd.Dir = r.Work
	return c.run(cmd)
}

// oneApp returns what pulls a commit and applies just one App.
func (c *cluster) oneApp(r repository) func(app string) time.Duration {
	clone, kubectl := filepath.Join(c.dir, "clone"), testenv.Tool(c.b, "kubectl")
	c.run(c.command("baseline", "git", "clone", "--single-branch", r.URL, clone))
	return func(app string) time.Duration {
		return c.run(c.command("baseline", "git", "-C", clone, "pull", "--ff-only")) +
			c.run(c.command("baseline", kubectl, "apply", "--server-side", "--namespace", "baseline", "-k", filepath.Join(clone, "apps", app)))
	}
}

func rendered(b *testing.B, r repository) (objects []*unstructured.Unstructured) {
	var out bytes.Buffer
	cmd := exec.Command("sh", "-ec", buildAll, "sh", testenv.Tool(b, "kustomize"))
	cmd.Dir, cmd.Stdout = r.Work, &out
	testenv.Check(b, cmd.Run())
	documents, err := manifest.Decode("rendered", out.Bytes())
	testenv.Check(b, err)
	for _, document := range documents {
		objects = append(objects, &unstructured.Unstructured{Object: document.Value.(map[string]any)})
	}
	return objects
}

// floor dry-runs objects that are rendered already, and then applies them, 16 at a time.
func (c *cluster) floor(objects []*unstructured.Unstructured) time.Duration {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig("baseline"))
	testenv.Check(c.b, err)
	config.QPS = -1
	client := dynamic.NewForConfigOrDie(config)
	return timed(func() {
		for _, dryRun := range [][]string{{metav1.DryRunAll}, nil} {
			var group errgroup.Group
			group.SetLimit(16)
			for _, object := range objects {
				group.Go(func() error {
					resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
					_, err := client.Resource(resource).Namespace("baseline").Apply(c.b.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "floor", Force: true, DryRun: dryRun})
					return err
				})
			}
			testenv.Check(c.b, group.Wait())
		}
	})
}
