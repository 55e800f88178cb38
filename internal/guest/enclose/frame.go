package enclose

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
)

const (
	// frameName is one for which marker.Confines holds.
	frameName = marker.StateNamePrefix + "confinement"
	// framePosition stands where other objects have a file and line.
	framePosition = "trimtab"
)

type framed interface {
	runtime.Object
	metav1.Object
}

func frameObject(group, kind string, object framed) render.Object {
	gvk := schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	encoded, _ := json.Marshal(object) // these types always encode
	return render.Object{GroupVersionKind: gvk, Namespace: object.GetNamespace(), Name: object.GetName(), Position: framePosition, JSON: encoded}
}

// frame returns the Namespace, and the objects that confine it.
func (m *move) frame() (objects []render.Object) {
	add := func(group, kind string, object framed) { objects = append(objects, frameObject(group, kind, object)) }
	c := m.enclosure.Confinement
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.enclosure.Home}}
	if c == nil {
		add("", "Namespace", namespace)
		return objects
	}
	namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": c.PodSecurity}
	add("", "Namespace", namespace)
	meta := metav1.ObjectMeta{Name: frameName, Namespace: m.enclosure.Home}
	add("", "ResourceQuota", &corev1.ResourceQuota{ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{Hard: c.quota()}})
	objects = append(objects, c.limitRange(frameName, m.enclosure.Home, m.output.Objects))
	if !c.Unfenced {
		objects = append(objects, c.policy(m.enclosure.Home))
	}
	accountNamespace, account, _ := strings.Cut(c.ServiceAccount, "/")
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: accountNamespace, Name: account}}
	add(rbacv1.GroupName, "RoleBinding", &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "admin"}})
	// The role admin covers a custom kind only if its makers have seen to that.
	if rules := m.customRules(); rules != nil {
		meta.Name += "-kinds"
		add(rbacv1.GroupName, "Role", &rbacv1.Role{ObjectMeta: meta, Rules: rules})
		add(rbacv1.GroupName, "RoleBinding", &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}})
	}
	return objects
}

func (m *move) customRules() (rules []rbacv1.PolicyRule) {
	seen := map[schema.GroupKind]bool{}
	for _, o := range m.output.Objects {
		if kind := o.GroupKind(); !seen[kind] && !kinds.BuiltIn(kind.Group) {
			verbs := []string{"get", "list", "create", "update", "patch", "delete"}
			seen[kind] = true
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Resources: []string{m.plurals[kind]}, Verbs: verbs})
		}
	}
	return rules
}

// quota holds for what pods create, too.
func (c *Confinement) quota() corev1.ResourceList {
	hard := corev1.ResourceList{}
	for name, quantity := range c.Quota {
		hard[corev1.ResourceName(name)] = quantity
	}
	hard[corev1.ResourceServicesLoadBalancers] = resource.MustParse("0")
	hard[corev1.ResourceServicesNodePorts] = resource.MustParse("0")
	if _, stated := hard[corev1.ResourceLimitsMemory]; !stated && !c.Unfenced {
		hard[corev1.ResourceLimitsMemory] = c.memoryQuota()
	}
	return hard
}

// memoryQuota bounds what the containers may use, whatever limits they state. It
// leaves room for each pod to have the default limit, and for twice what they may request.
func (c *Confinement) memoryQuota() resource.Quantity {
	const usualPods = 32
	pods := c.Quota[string(corev1.ResourcePods)]
	requests := c.Quota[string(corev1.ResourceRequestsMemory)]
	return *resource.NewQuantity(max(max(pods.Value(), usualPods)*c.MemoryLimit.Value(), 2*requests.Value()), resource.BinarySI)
}

// limitRange gives a memory limit to the containers of objects that state none.
func (c *Confinement) limitRange(name, home string, objects []render.Object) render.Object {
	item := c.defaults()
	if !c.Unfenced {
		item.Default[corev1.ResourceMemory] = c.memoryLimit(objects)
	}
	return frameObject("", "LimitRange", &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: home},
		Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}},
	})
}

// defaults let in the pods that do not state what the quota counts.
func (c *Confinement) defaults() corev1.LimitRangeItem {
	item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{}, Default: corev1.ResourceList{}}
	for name, amounts := range map[corev1.ResourceName][2]string{corev1.ResourceCPU: {"10m", "1"}, corev1.ResourceMemory: {"32Mi", "1Gi"}} {
		item.DefaultRequest[name] = resource.MustParse(amounts[0])
		if _, counted := c.Quota["limits."+string(name)]; counted {
			item.Default[name] = resource.MustParse(amounts[1])
		}
	}
	return item
}
