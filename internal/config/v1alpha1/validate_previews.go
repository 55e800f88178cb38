package v1alpha1

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

// validateConfinement finds now what the server would otherwise refuse in every pull request's preview.
func (p *Previews) validateConfinement(check checker) {
	check.that(p.MemoryLimit.Cmp(resource.MustParse("32Mi")) >= 0, "memoryLimit", "must be at least 32Mi")
	for i, rule := range p.Egress {
		field := fmt.Sprintf("egress[%d]", i)
		// A template that lost its value must not open the network.
		check.that(len(rule.To) > 0, field+".to", "is required; for any address, give an ipBlock with the cidr 0.0.0.0/0")
		validatePeers(check, field+".to", rule.To)
		for j, port := range rule.Ports {
			check.that(validPort(port), fmt.Sprintf("%s.ports[%d]", field, j), "must have a port from 1 to 65535 or a port's name, and the protocol TCP, UDP or SCTP")
		}
	}
	validatePeers(check, "ingressFrom", p.IngressFrom)
	for _, class := range p.PriorityClasses {
		check.that(class == "*" || len(validation.IsDNS1123Subdomain(class)) == 0, "priorityClasses", "%q is neither the name of a PriorityClass nor *", class)
	}
	for _, key := range p.Tolerations {
		check.that(key == "*" || len(validation.IsQualifiedName(key)) == 0, "tolerations", "%q is neither the key of a taint nor *", key)
	}
}

func validatePeers(check checker, list string, peers []networkingv1.NetworkPolicyPeer) {
	for i, peer := range peers {
		field := fmt.Sprintf("%s[%d]", list, i)
		selects := peer.PodSelector != nil || peer.NamespaceSelector != nil
		check.that(selects != (peer.IPBlock != nil), field, "must have either an ipBlock, or a namespaceSelector or podSelector")
		for _, selector := range []*metav1.LabelSelector{peer.NamespaceSelector, peer.PodSelector} {
			_, err := metav1.LabelSelectorAsSelector(selector)
			check.that(err == nil, field, "%v", err)
		}
		if peer.IPBlock == nil {
			continue
		}
		for _, block := range append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...) {
			_, err := netip.ParsePrefix(block)
			check.that(err == nil, field+".ipBlock", "%q is not a range of addresses such as 10.0.0.0/8", block)
		}
	}
}

func validPort(port networkingv1.NetworkPolicyPort) bool {
	switch {
	case port.Protocol != nil && !slices.Contains([]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, *port.Protocol):
		return false
	case port.Port == nil:
		return true
	case port.Port.Type == intstr.String:
		return len(validation.IsValidPortName(port.Port.StrVal)) == 0
	}
	return len(validation.IsValidPortNum(port.Port.IntValue())) == 0
}
