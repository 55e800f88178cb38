package enclose

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

var confined = Enclosure{
	Home: "web-pr-1", From: "web", Domain: "preview.test",
	Confinement: &Confinement{ServiceAccount: "state/preview", PodSecurity: "baseline", Kinds: []string{"Widget.example.com"}, MemoryLimit: resource.MustParse("1Gi")},
	Resource: func(gvk schema.GroupVersionKind) (string, bool, error) {
		return strings.ToLower(gvk.Kind) + "s", !strings.HasPrefix(gvk.Kind, "Cluster"), nil
	},
}

// moved gives the objects as JSON, then the notices.
func moved(e Enclosure, manifests string) (string, error) {
	documents, err := manifest.Decode("a.yaml", []byte(manifests))
	if err != nil {
		return "", err
	}
	var in render.Output
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		u := unstructured.Unstructured{Object: fields}
		encoded, _ := json.Marshal(fields)
		in.Objects = append(in.Objects, render.Object{GroupVersionKind: u.GroupVersionKind(), Namespace: u.GetNamespace(), Name: u.GetName(), Position: "a.yaml", JSON: encoded})
	}
	out, err := e.relocate(&in)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, o := range out.Objects {
		text.Write(o.JSON)
	}
	return text.String() + strings.Join(out.Notices, "\n"), nil
}

const (
	ingress = "apiVersion: networking.k8s.io/v1\nkind: Ingress\n"
	rbac    = "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: r}\nkind: "
)

var cases = []struct {
	name, manifests string
	has, lacks      []string
}{
	{
		"each host gets a name of its own", ingress + `metadata: {name: a, annotations: {external-dns.alpha.kubernetes.io/hostname: shop.prod.test, kept: "1"}}
spec: {rules: [{host: shop.prod.test}, {host: api.prod.test}, {host: api.other.prod.test}, {host: "*.prod.test"}, {}], tls: [{hosts: [api.prod.test]}]}`,
		[]string{`{"host":"web-pr-1.preview.test"},{"host":"api--web-pr-1.preview.test"},{"host":"api-web-pr-1-`, `"hosts":["api--web-pr-1.preview.test"]`, `"kept"`, "the host api.prod.test is api--web-pr-1.preview.test"}, []string{`prod.test"`, `"rules":[{}`, "{}]"},
	},
	{
		"a default backend becomes a rule", ingress + "metadata: {name: a}\nspec: {defaultBackend: {service: {name: web}}}",
		[]string{`"host":"web-pr-1.preview.test"`, `"backend":{"service":{"name":"web"}}`}, []string{`"defaultBackend"`},
	},
	{
		"a route for all hosts gets one", "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: a}\n" +
			"spec: {parentRefs: [{name: shared, namespace: web}], rules: [{backendRefs: [{name: web, namespace: web}]}]}",
		[]string{`"hostnames":["web-pr-1.preview.test"]`, `{"name":"shared","namespace":"web"}`, `{"name":"web","namespace":"web-pr-1"}`, `"resources":["httproutes"]`}, nil,
	},
	{
		"a Service stays inside", "apiVersion: v1\nkind: Service\nmetadata: {name: a, finalizers: [x]}\n" +
			"spec: {type: LoadBalancer, loadBalancerIP: 10.0.0.1, clusterIP: 10.0.0.2, externalIPs: [10.0.0.3], externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30080}]}",
		[]string{`"spec":{"ports":[{"port":80}],"type":"ClusterIP"}`, "goes without finalizers, clusterIP, externalIPs", "its LoadBalancer"}, []string{`"finalizers"`},
	},
	{
		"a claim asks for a new volume", "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a}\nspec: {volumeName: production, storageClassName: fast}",
		[]string{`"spec":{"storageClassName":"fast"}`}, nil,
	},
	{
		"so does one in a template, where no finalizer stays either", "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: a}\n" +
			"spec: {jobTemplate: {metadata: {finalizers: [held]}, spec: {template: {metadata: {finalizers: [held]}, spec: {volumes: [{ephemeral: {volumeClaimTemplate: {spec: {volumeName: production}}}}]}}}}}\n---\n" +
			"apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: a}\nspec: {volumeClaimTemplates: [{metadata: {name: data, finalizers: [held]}, spec: {volumeName: production}}]}",
		[]string{`"volumeClaimTemplate":{"spec":{}}`, `{"metadata":{"name":"data"},"spec":{}}`}, []string{"held", "production"},
	},
	{
		"only listed custom kinds are let in", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n---\napiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: a}",
		[]string{`"kind":"Widget"`, `"resources":["widgets"]`, "ExternalSecret a is left out"}, []string{"externalsecrets"},
	},
	{
		"a modest Role is bound in the new namespace", rbac + "Role\nrules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: ['*']}]\n---\n" +
			rbac + "RoleBinding\nroleRef: {kind: Role, name: r}\nsubjects: [{kind: ServiceAccount, name: a, namespace: web}]",
		[]string{`"leases"`, `{"kind":"ServiceAccount","name":"a","namespace":"web-pr-1"}`}, []string{"left out"},
	},
	{
		"a pod may not make routes", rbac + "Role\nrules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [create]}]\n---\n" +
			rbac + "RoleBinding\nroleRef: {kind: Role, name: r}\nsubjects: [{kind: ServiceAccount, name: a}]",
		[]string{"Role r is left out", "RoleBinding r is left out"}, []string{"ingresses"},
	},
	{
		"nobody outside gets rights", rbac + "RoleBinding\nroleRef: {kind: ClusterRole, name: view}\nsubjects: [{kind: Group, name: 'system:authenticated'}]",
		[]string{"only to its own service accounts"}, []string{"system:authenticated"},
	},
	{
		"the confinement cannot be replaced", "apiVersion: v1\nkind: Namespace\nmetadata: {name: web, labels: {pod-security.kubernetes.io/enforce: privileged}}\n---\n" +
			"apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: trimtab.confinement-kinds}",
		[]string{"baseline", "its name is kept for trimtab"}, []string{"privileged"},
	},
}

func TestWhatBecomesOfAnObject(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			text, err := moved(confined, c.manifests)
			testenv.Check(t, err)
			testenv.Contains(t, text, c.has...)
			testenv.Lacks(t, text, c.lacks...)
		})
	}
}

func TestWithoutADomainRoutesAreLeftOut(t *testing.T) {
	e := confined
	e.Domain = ""
	text, err := moved(e, cases[0].manifests)
	testenv.Check(t, err)
	testenv.Contains(t, text, "Ingress a is left out: there is no domain")
	testenv.Lacks(t, text, "prod.test")
}

// FuzzMove holds that objects of any shape end up in Home or nowhere.
func FuzzMove(f *testing.F) {
	for _, c := range cases {
		f.Add(c.manifests)
	}
	f.Fuzz(func(t *testing.T, manifests string) {
		text, err := moved(confined, manifests)
		if err != nil {
			return
		}
		for decoder := json.NewDecoder(strings.NewReader(text)); ; {
			var u unstructured.Unstructured
			if decoder.Decode(&u.Object) != nil {
				return
			}
			if _, hasMetadata := u.Object["metadata"].(map[string]any); hasMetadata && u.GetNamespace() != confined.Home && u.GetName() != confined.Home {
				t.Errorf("%s %s is in the namespace %q", u.GetKind(), u.GetName(), u.GetNamespace())
			}
		}
	})
}
