package e2e

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// kubectlCommand is the real kubectl in the test's namespace, as the sandbox's admin.
func (e *env) kubectlCommand(args ...string) *exec.Cmd {
	e.Helper()
	all := []string{"--kubeconfig", e.sandbox.Kubeconfig(), "--cache-dir", e.home, "--namespace", e.id}
	for _, arg := range args {
		all = append(all, e.expand(arg))
	}
	return exec.Command(testenv.Tool(e, "kubectl"), all...)
}

func (e *env) kubectl(stdin string, args ...string) string {
	e.Helper()
	cmd := e.kubectlCommand(args...)
	cmd.Stdin = strings.NewReader(e.expand(stdin))
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// ref parses Kind.group/name, or Kind.group/namespace/name.
func (e *env) ref(name string) kube.Ref {
	e.Helper()
	parts := strings.Split(e.expand(name), "/")
	kind, err := e.client.Kind(e.Context(), schema.ParseGroupKind(parts[0]).WithVersion(""), time.Now())
	e.check(err)
	ref := kube.Ref{Kind: kind, Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		ref.Namespace = parts[1]
	} else if kind.Namespaced {
		ref.Namespace = e.id
	}
	return ref
}

// create creates objects as somebody other than trimtab or kubectl.
func (e *env) create(manifests string) {
	e.Helper()
	documents, err := manifest.Decode("test.yaml", []byte(e.expand(manifests)))
	e.check(err)
	for _, document := range documents {
		u := unstructured.Unstructured{Object: document.Value.(map[string]any)}
		ref := e.ref(u.GroupVersionKind().GroupKind().String() + "/" + u.GetName())
		ref.Namespace = cmp.Or(u.GetNamespace(), ref.Namespace)
		_, err := e.resource(ref).Create(e.Context(), &u, metav1.CreateOptions{FieldManager: "somebody"})
		e.check(err)
	}
}

func (e *env) resource(ref kube.Ref) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: ref.Kind.Group, Version: ref.Kind.Version, Resource: ref.Kind.Resource}
	return dynamic.NewForConfigOrDie(e.sandbox.Config()).Resource(resource).Namespace(ref.Namespace)
}

// patch sends a merge patch as a controller with the given field manager would.
func (e *env) patch(name, manager, patch string, subresources ...string) {
	e.Helper()
	ref := e.ref(name)
	_, err := e.resource(ref).Patch(e.Context(), ref.Name, types.MergePatchType, []byte(e.expand(patch)), metav1.PatchOptions{FieldManager: manager}, subresources...)
	e.check(err)
}

// get returns an object, or nil if it is absent.
func (e *env) get(name string) *unstructured.Unstructured {
	e.Helper()
	object, err := e.client.Get(e.Context(), e.ref(name))
	e.check(err)
	if object == nil {
		return nil
	}
	return object.Content()
}

// field returns a JSONPath of an object, or "<absent>" if the object is.
func (e *env) field(name, path string) string {
	e.Helper()
	object := e.get(name)
	if object == nil {
		return "<absent>"
	}
	parser := jsonpath.New("").AllowMissingKeys(true)
	e.check(parser.Parse("{" + path + "}"))
	var value strings.Builder
	if err := parser.Execute(&value, object.Object); err != nil {
		return err.Error() // such as a filter on a list that is still null
	}
	return value.String()
}

func (e *env) uid(name string) string {
	e.Helper()
	e.exist(name)
	return e.field(name, ".metadata.uid")
}

func (e *env) is(name, path, want string) {
	e.Helper()
	if got := e.field(name, path); got != e.expand(want) {
		e.Fatalf("%s %s is %q, want %q", name, path, got, want)
	}
}

func (e *env) becomes(name, path, want string) {
	e.Helper()
	e.eventually(fmt.Sprintf("%s %s is %q", name, path, want), func() bool { return e.field(name, path) == e.expand(want) })
}

// stillIs checks that an object has neither been recreated nor is being deleted.
func (e *env) stillIs(name, uid string) {
	e.Helper()
	e.exist(name)
	e.is(name, ".metadata.uid", uid)
}

func (e *env) exist(names ...string) {
	e.Helper()
	for _, name := range names {
		e.is(name, ".metadata.deletionTimestamp", "")
	}
}

func (e *env) absent(names ...string) {
	e.Helper()
	for _, name := range names {
		e.is(name, ".kind", "<absent>")
	}
}

func (e *env) appears(name string) {
	e.Helper()
	e.becomes(name, ".metadata.deletionTimestamp", "")
}

func (e *env) vanishes(name string) {
	e.Helper()
	e.becomes(name, ".kind", "<absent>")
}

// pods returns the pods with a label.
func (e *env) pods(selector string) []*kube.Object {
	e.Helper()
	pods, _, err := e.client.List(e.Context(), kube.Query{Kind: kinds.Pod, Namespace: e.id, Labels: selector})
	e.check(err)
	return pods
}

// steer tells the simulated node what becomes of the pods with a label.
func (e *env) steer(selector, state string) {
	e.Helper()
	e.eventually("the pods with "+selector+" are steered", func() bool {
		// That fails if an old pod goes just then.
		annotate := e.kubectlCommand("annotate", "pods", "--overwrite", "--selector", selector, sandbox.StateAnnotation+"="+state)
		return len(e.pods(selector)) > 0 && annotate.Run() == nil
	})
}

// awaitRequests waits until the daemon has heard all that were made so far. They arrive in order, so it suspends a bystander.
func (e *env) awaitRequests(bystander string) {
	e.Helper()
	e.ok("suspend", bystander)
	e.reaches(bystander, "Suspended")
}

// record returns an App's record in the source src, or nil.
func (e *env) record(app string) *inventory.Record {
	e.Helper()
	records, err := e.store.Records(e.Context(), "src", e.expand(app))
	e.check(err)
	return append(records, nil)[0]
}

// state gives an App's status on one line.
func (e *env) state(app string) string {
	e.Helper()
	record := e.record(app)
	if record == nil {
		return "<absent>"
	}
	s := record.Status
	revisions := strings.TrimSuffix(s.Revision+" before "+s.PendingRevision, " before ")
	return fmt.Sprintf("%s %s at %s, %d held: %s", s.Phase, s.Health, revisions, len(record.Held()), s.Message)
}

// reaches waits until an App's state holds all of wanted.
func (e *env) reaches(app string, wanted ...string) {
	e.Helper()
	last := ""
	defer func() {
		if e.Failed() {
			e.Log("last state:", last)
		}
	}()
	e.eventually(fmt.Sprintf("%s is %q", app, wanted), func() bool {
		last = strings.ReplaceAll(e.state(app), e.id, "$NS")
		return containsAll(last, wanted)
	})
}

// requests counts trimtab's requests from now on.
type requests struct {
	env  *env
	from int
}

func (e *env) countRequests() requests {
	e.Helper()
	all, err := e.sandbox.Requests(e.id)
	e.check(err)
	return requests{e, len(all)}
}

func (r requests) matching(match func(sandbox.Request) bool) (found []sandbox.Request) {
	r.env.Helper()
	all, err := r.env.sandbox.Requests(r.env.id)
	r.env.check(err)
	for _, request := range all[r.from:] {
		if match(request) {
			found = append(found, request)
		}
	}
	return found
}

func isRenewal(r sandbox.Request) bool { return r.Object.Resource == "leases" && r.Verb == "update" }

// counted leaves out watches and Lease renewals.
func (r requests) counted() []sandbox.Request {
	r.env.Helper()
	return r.matching(func(q sandbox.Request) bool { return q.Verb != "watch" && !isRenewal(q) })
}

// writes are those to anything but trimtab's own state.
func (r requests) writes() []sandbox.Request {
	r.env.Helper()
	return r.matching(func(q sandbox.Request) bool { return q.Writes() && q.Object.Namespace != r.env.stateNamespace })
}

func (r requests) to(verb, name string) []sandbox.Request {
	r.env.Helper()
	return r.matching(func(q sandbox.Request) bool {
		return q.Writes() && q.Verb == verb && q.Object.Name == r.env.expand(name)
	})
}

// idle gives a running daemon the time to do anything that it was going to, by
// waiting for two renewals of its Lease.
func (e *env) idle() {
	e.Helper()
	since := e.countRequests()
	e.eventually("the Lease is renewed twice", func() bool { return len(since.matching(isRenewal)) >= 2 })
}

func (e *env) none(what string, found []sandbox.Request) {
	e.Helper()
	if len(found) > 0 {
		e.Errorf("%s: %d requests, first %s", what, len(found), found[:min(len(found), 10)])
	}
}
