package enclose

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/route"
	"github.com/trimtab-dev/trimtab/render"
)

// Confinement is the operator's terms for an App that is not trusted.
type Confinement struct {
	// ServiceAccount, as NAMESPACE/NAME, gets rights in Home and nowhere else. It
	// lies outside Home, so that no pod can run as it.
	ServiceAccount string
	PodSecurity    string
	Quota          map[string]resource.Quantity
	// Kinds are the custom kinds that are let in, as Kind.group. A controller acts
	// on them with rights of its own, which RBAC does not confine.
	Kinds []string
	// IngressFrom, if set, are the only peers outside Home that may connect to its pods.
	IngressFrom []networkingv1.NetworkPolicyPeer
	// Egress is what its pods may reach besides DNS and each other.
	Egress []networkingv1.NetworkPolicyEgressRule
	// MemoryLimit is that of a container which states none.
	MemoryLimit resource.Quantity
	// PriorityClasses and Tolerations are the classes, and the keys of reserved taints, that its pods may have. "*" is any.
	PriorityClasses, Tolerations []string
	// Unfenced is for an App that already runs with none of those five in its output.
	// To add them would restart its pods and run its hooks, so it gets a Stopgap.
	Unfenced bool
}

// steering matches the annotations by which an object claims traffic, names or addresses.
var steering = regexp.MustCompile(`external-dns|snippet|server-alias|from-to-www|canary|mirror|default-backend|` +
	`^alb\.ingress\.kubernetes\.io/(group|conditions|actions)|^service\.(beta\.)?kubernetes\.io/|^traefik\..*\.rule|^getambassador\.io/|^metallb\.|^tailscale\.com/`)

// restrict changes an object in place, or says why it is left out.
func (c *Confinement) restrict(u *unstructured.Unstructured) string {
	kind := u.GroupVersionKind().GroupKind()
	switch {
	case !kinds.BuiltIn(kind.Group) && !route.Is(u) && !slices.Contains(c.Kinds, kind.String()):
		return "its kind is not among the operator's previews.kinds"
	case marker.Confines(kind.Kind, u.GetName()):
		return "its name is kept for trimtab"
	case slices.Contains([]string{"ResourceQuota", "LimitRange"}, kind.String()):
		return "a preview has the operator's quota"
	case slices.Contains([]string{"Endpoints", "EndpointSlice.discovery.k8s.io"}, kind.String()):
		return "it would lead out of the namespace"
	case c.policyRefusal(u) != "":
		return c.policyRefusal(u)
	}
	// Nothing may keep the namespace from going.
	u.SetFinalizers(nil)
	u.SetOwnerReferences(nil)
	if annotations := u.GetAnnotations(); annotations != nil {
		maps.DeleteFunc(annotations, func(key, _ string) bool { return steering.MatchString(key) })
		u.SetAnnotations(annotations)
	}
	spec, _ := u.Object["spec"].(map[string]any)
	if kinds.BuiltIn(kind.Group) {
		restrictTemplates(spec)
	}
	switch kind.String() {
	case "Service":
		keepInside(spec)
	case "PersistentVolumeClaim":
		unbind(spec)
	case "Role." + rbacv1.GroupName:
		return c.checkRole(u)
	case "RoleBinding." + rbacv1.GroupName:
		return checkBinding(u)
	}
	return ""
}

// restrictTemplates does the same for the jobs, pods and claims that controllers make from a spec.
func restrictTemplates(spec map[string]any) {
	claims, _ := spec["volumeClaimTemplates"].([]any)
	volumes, _ := spec["volumes"].([]any)
	for _, volume := range volumes {
		fields, _ := volume.(map[string]any)
		claim, _, _ := unstructured.NestedFieldNoCopy(fields, "ephemeral", "volumeClaimTemplate")
		claims = append(slices.Clip(claims), claim)
	}
	specOf := func(template any) map[string]any {
		fields, _ := template.(map[string]any)
		unstructured.RemoveNestedField(fields, "metadata", "finalizers")
		inner, _ := fields["spec"].(map[string]any)
		return inner
	}
	for _, claim := range claims {
		unbind(specOf(claim))
	}
	for _, field := range []string{"template", "jobTemplate"} {
		if inner := specOf(spec[field]); inner != nil {
			restrictTemplates(inner)
		}
	}
}

func keepInside(service map[string]any) {
	if service["type"] == "LoadBalancer" || service["type"] == "NodePort" {
		service["type"] = "ClusterIP"
	}
	if service["clusterIP"] != "None" {
		delete(service, "clusterIP")
	}
	maps.DeleteFunc(service, func(field string, _ any) bool {
		return strings.Contains(strings.ToLower(field), "loadbalancer") || slices.Contains([]string{"externalIPs", "externalTrafficPolicy", "healthCheckNodePort", "clusterIPs"}, field)
	})
	ports, _ := service["ports"].([]any)
	for _, port := range ports {
		fields, _ := port.(map[string]any)
		delete(fields, "nodePort")
	}
}

// unbind has a claim ask for a new volume.
func unbind(claim map[string]any) {
	for _, field := range []string{"volumeName", "selector", "dataSourceRef"} {
		delete(claim, field)
	}
}

// checkRole keeps a pod from creating what a manifest may not.
func (c *Confinement) checkRole(u *unstructured.Unstructured) string {
	var role rbacv1.Role
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &role) != nil {
		return "it is not a valid Role"
	}
	within := func(some []string, all ...string) bool {
		return !slices.ContainsFunc(some, func(one string) bool { one, _, _ = strings.Cut(one, "/"); return !slices.Contains(all, one) })
	}
	for _, rule := range role.Rules {
		if !within(rule.Verbs, "get", "list", "watch") && (!within(rule.APIGroups, "", "apps", "batch", "coordination.k8s.io", "events.k8s.io") ||
			!within(rule.Resources, "configmaps", "secrets", "pods", "events", "leases", "deployments", "statefulsets", "replicasets", "jobs", "cronjobs")) {
			return "it would let pods change more than workloads, configuration and leases"
		}
		unlimited := slices.Contains(c.PriorityClasses, "*") && slices.Contains(c.Tolerations, "*")
		if shapesPods(rule) && !unlimited && !c.Unfenced {
			return "it would let pods start others with any priority and toleration"
		}
	}
	return ""
}

// shapesPods reports whether a rule lets its holder say how or where a pod is scheduled.
func shapesPods(rule rbacv1.PolicyRule) bool {
	writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return slices.Contains([]string{"create", "update", "patch", "*"}, verb) })
	return writes && slices.ContainsFunc(rule.Resources, func(resource string) bool {
		return slices.Contains([]string{"pods", "pods/*", "pods/binding", "deployments", "statefulsets", "replicasets", "jobs", "cronjobs"}, resource)
	})
}

func checkBinding(u *unstructured.Unstructured) string {
	var binding rbacv1.RoleBinding
	switch {
	case runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &binding) != nil:
		return "it is not a valid RoleBinding"
	case binding.RoleRef.Kind != "Role" && binding.RoleRef.Name != "view", marker.Confines("Role", binding.RoleRef.Name):
		return "a preview may bind only its own Roles, and the ClusterRole view"
	case slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
		return s.Kind != rbacv1.ServiceAccountKind || s.Namespace != "" && s.Namespace != u.GetNamespace()
	}):
		return "a preview may give rights only to its own service accounts"
	}
	return ""
}

// dropIdleBindings leaves out the bindings of Roles that are not there, which the server would refuse.
func (m *move) dropIdleBindings() {
	roles := map[string]bool{}
	for _, o := range m.output.Objects {
		roles[o.Name] = roles[o.Name] || o.Kind == "Role"
	}
	m.output.Objects = slices.DeleteFunc(m.output.Objects, func(o render.Object) bool {
		var binding rbacv1.RoleBinding
		idle := o.Kind == "RoleBinding" && json.Unmarshal(o.JSON, &binding) == nil && binding.RoleRef.Kind == "Role" && !roles[binding.RoleRef.Name]
		if idle {
			m.leaveOut(o, "its Role is not in the preview")
		}
		return idle
	})
}

// dropRelays leaves out the ExternalName Services that a route names. The ingress
// would fetch from that name on a visitor's behalf, where no network policy of Home holds.
func (m *move) dropRelays() {
	var routes []byte
	for _, o := range m.output.Objects {
		if route.Is(o.Content()) {
			routes = append(routes, o.JSON...)
		}
	}
	m.output.Objects = slices.DeleteFunc(m.output.Objects, func(o render.Object) bool {
		kind, _, _ := unstructured.NestedString(o.Content().Object, "spec", "type")
		relay := o.Kind == "Service" && kind == "ExternalName" && bytes.Contains(routes, []byte(strconv.Quote(o.Name)))
		if relay {
			m.leaveOut(o, "a route to it would lead out of the namespace")
		}
		return relay
	})
}
