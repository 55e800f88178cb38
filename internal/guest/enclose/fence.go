package enclose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// nodeLocalDNS is where Kubernetes' cache of that name listens by convention.
const nodeLocalDNS = "169.254.20.10/32"

// PolicyKey identifies the NetworkPolicy that confines a namespace.
func PolicyKey(home string) inventory.Key {
	return inventory.Key{Group: networkingv1.GroupName, Kind: "NetworkPolicy", Namespace: home, Name: frameName}
}

// policy admits everybody unless the operator says who the ingress is: it may
// be a pod anywhere, a node, or a load balancer outside the cluster.
func (c *Confinement) policy(home string) render.Object {
	neighbours := networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}}
	dns := networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{
		{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: metav1.NamespaceSystem}}},
		{IPBlock: &networkingv1.IPBlock{CIDR: nodeLocalDNS}},
	}}
	visitors := networkingv1.NetworkPolicyIngressRule{From: c.IngressFrom}
	for _, protocol := range []corev1.Protocol{corev1.ProtocolUDP, corev1.ProtocolTCP} {
		dns.Ports = append(dns.Ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(53))})
		visitors.Ports = append(visitors.Ports, networkingv1.NetworkPolicyPort{Protocol: &protocol})
	}
	return frameObject(networkingv1.GroupName, "NetworkPolicy", &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: frameName, Namespace: home},
		Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{neighbours}}, visitors},
			Egress:      append([]networkingv1.NetworkPolicyEgressRule{{To: []networkingv1.NetworkPolicyPeer{neighbours}}, dns}, c.Egress...),
		},
	})
}

// policyRefusal says why an App's own NetworkPolicy is left out. Policies only
// add to each other, so it could narrow nothing.
func (c *Confinement) policyRefusal(u *unstructured.Unstructured) string {
	if u.GroupVersionKind().GroupKind().String() != "NetworkPolicy."+networkingv1.GroupName {
		return ""
	}
	egress, _, _ := unstructured.NestedSlice(u.Object, "spec", "egress")
	if c.Unfenced && len(egress)+len(c.IngressFrom) == 0 {
		return ""
	}
	return "a preview has the operator's network policy, which it could only widen"
}

// memoryLimit is that of a container which states none. The server refuses a
// pod whose limit is below its request, so it is no less than any such request.
func (c *Confinement) memoryLimit(objects []render.Object) resource.Quantity {
	limit := c.MemoryLimit
	for _, o := range objects {
		eachMapping(o.Content().Object, func(fields map[string]any) {
			request, _, _ := unstructured.NestedFieldNoCopy(fields, "resources", "requests", "memory")
			stated, _, _ := unstructured.NestedFieldNoCopy(fields, "resources", "limits", "memory")
			amount, err := resource.ParseQuantity(fmt.Sprint(request))
			if err == nil && stated == nil && amount.Cmp(limit) > 0 {
				limit = amount
			}
		})
	}
	return limit
}

// Onto puts a confined output on top of a trusted one of the same namespace:
// its objects take the place of those with their names.
func (c *Confinement) Onto(top, under *render.Output) *render.Output {
	both := *top
	both.Objects = slices.Clone(top.Objects)
	both.Notices = slices.Clone(top.Notices)
	both.Secrets = slices.Concat(top.Secrets, under.Secrets)
	both.Charts = slices.Concat(top.Charts, under.Charts)
	both.Releases = slices.Concat(top.Releases, under.Releases)
	for _, o := range under.Objects {
		if slices.ContainsFunc(top.Objects, func(over render.Object) bool { return over.GroupKind() == o.GroupKind() && over.Name == o.Name }) {
			continue
		}
		if why := c.templateRefusal(o.Content(), under.Objects); why != "" {
			both.Notices = append(both.Notices, leftOut(o, why))
			continue
		}
		both.Objects = append(both.Objects, o)
	}
	for i, o := range both.Objects {
		if o.Kind == "LimitRange" && o.Name == frameName {
			both.Objects[i] = c.limitRange(frameName, o.Namespace, both.Objects)
		}
	}
	return &both
}

// templateRefusal says why an object of a trusted output cannot stay beside a
// pull request's pods, which could run with the rights that it gives.
func (c *Confinement) templateRefusal(u *unstructured.Unstructured, template []render.Object) string {
	if c.Unfenced || u.GroupVersionKind().Group != rbacv1.GroupName {
		return c.policyRefusal(u)
	}
	if u.GetKind() == "Role" {
		return c.checkRole(u)
	}
	role, _, _ := unstructured.NestedString(u.Object, "roleRef", "name")
	for _, o := range template {
		if o.Kind == "Role" && o.Name == role && c.checkRole(o.Content()) != "" {
			return "its Role is not in the preview"
		}
	}
	return checkBinding(u)
}

// StopgapName is that of the LimitRange of a Stopgap, which must go once the App has its fence.
const StopgapName = frameName + "-memory"

// Stopgap returns the objects that confine an Unfenced App from outside its output, which is objects.
func (c Confinement) Stopgap(home string, objects []render.Object) []render.Object {
	c.Unfenced = false
	stopgap := []render.Object{c.policy(home)}
	if _, limited := c.Quota[string(corev1.ResourceLimitsMemory)]; !limited {
		stopgap = append(stopgap, c.limitRange(StopgapName, home, objects))
	}
	return stopgap
}
