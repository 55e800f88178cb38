package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// cluster is a fresh sandbox. Each contender has a user and a namespace of its own name.
type cluster struct {
	*sandbox.Sandbox
	b     *testing.B
	dir   string
	admin *corev1client.CoreV1Client
	stop  func()
}

func newCluster(b *testing.B, controllers bool) *cluster {
	c := &cluster{b: b, dir: b.TempDir()}
	var err error
	c.Sandbox, err = sandbox.Start(b.Context(), sandbox.Options{Dir: c.dir, NoControllers: !controllers, Audit: true})
	testenv.Check(b, err)
	c.stop = sync.OnceFunc(func() {
		c.Close()
		_ = os.RemoveAll(c.dir) // the benchmark's end does it too
	})
	b.Cleanup(c.stop)
	c.admin = corev1client.NewForConfigOrDie(c.Config())
	for _, name := range []string{"trimtab", "baseline", "saved"} {
		testenv.Check(b, c.WriteKubeconfig(c.kubeconfig(name), name, "system:masters"))
		_, err = c.admin.Namespaces().Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		testenv.Check(b, err)
	}
	return c
}

func (c *cluster) kubeconfig(user string) string { return filepath.Join(c.dir, user+".kubeconfig") }

func (c *cluster) command(user, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "HOME="+c.dir, "XDG_CACHE_HOME="+c.dir, "KUBECONFIG="+c.kubeconfig(user))
	return cmd
}

func (c *cluster) run(cmd *exec.Cmd) time.Duration {
	return timed(func() {
		if out, err := cmd.CombinedOutput(); err != nil {
			c.b.Fatalf("%s: %v\n%s", cmd.Args, err, out[max(0, len(out)-2000):])
		}
	})
}

// requests returns what trimtab asks while do runs, watches and leases aside.
func (c *cluster) requests(do func()) []sandbox.Request {
	before, err := c.Requests("trimtab")
	testenv.Check(c.b, err)
	do()
	after, err := c.Requests("trimtab")
	testenv.Check(c.b, err)
	return slices.DeleteFunc(after[len(before):], func(r sandbox.Request) bool { return r.Verb == "watch" || r.Object.Resource == "leases" })
}

func writes(requests []sandbox.Request, namespace string) (n int) {
	for _, r := range requests {
		if r.Writes() && (namespace == "" || r.Object.Namespace == namespace) {
			n++
		}
	}
	return n
}

// until times from the start of do until a watch shows that a ConfigMap has changed to a value.
func (c *cluster) until(namespace, name, value string, do func()) time.Duration {
	client := c.admin.ConfigMaps(namespace)
	current, err := client.Get(c.b.Context(), name, metav1.GetOptions{})
	testenv.Check(c.b, err)
	watch, err := client.Watch(c.b.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: current.ResourceVersion, TimeoutSeconds: new(int64(120))})
	testenv.Check(c.b, err)
	defer watch.Stop()
	return timed(func() {
		do()
		for event := range watch.ResultChan() {
			if changed, ok := event.Object.(*corev1.ConfigMap); ok && changed.Data["k"] == value {
				return
			}
		}
		c.b.Fatalf("%s never became %q", name, value)
	})
}
