package v1alpha1

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

var quotaName = regexp.MustCompile(`/|^((requests\.|limits\.)?(cpu|memory|ephemeral-storage|hugepages-.+)|requests\.storage|` +
	`pods|services|secrets|configmaps|persistentvolumeclaims|replicationcontrollers|resourcequotas|services\.(loadbalancers|nodeports))$`)

func (p *Previews) validate(source Source, clusters []Cluster, path *field.Path) (errs field.ErrorList) {
	if p == nil {
		return nil
	}
	if source.Forge == nil {
		errs = append(errs, invalid.At(path, "needs a forge"))
	}
	if p.Cluster == "" && len(clusters) != 1 && len(source.Clusters) != 1 {
		errs = append(errs, invalid.At(path.Child("cluster"), "is required among several clusters"))
	}
	if p.Cluster != "" && !hasCluster(clusters, p.Cluster) {
		errs = append(errs, invalid.At(path.Child("cluster"), "no cluster is called %q", p.Cluster))
	}
	errs = append(errs, p.validateLimits(path)...)
	if p.Domain != "" && !isPreviewDomain(p.Domain) {
		errs = append(errs, invalid.At(path.Child("domain"), "%q is not a domain such as preview.example.com", p.Domain))
	}
	if p.PodSecurity != "baseline" && p.PodSecurity != "restricted" {
		errs = append(errs, invalid.At(path.Child("podSecurity"), "must be baseline or restricted"))
	}
	if p.AgeKeyFile != "" && p.AgeKeyFile == source.AgeKeyFile {
		errs = append(errs, invalid.At(path.Child("ageKeyFile"), "is the source's own, which no pull request may have"))
	}
	errs = append(errs, p.validateConfinement(path)...)
	for _, kind := range p.Kinds {
		if !strings.Contains(kind, ".") || kind[0] < 'A' || kind[0] > 'Z' {
			errs = append(errs, invalid.At(path.Child("kinds"), "%q is not Kind.group, such as Certificate.cert-manager.io", kind))
		}
	}
	return errs
}

// isPreviewDomain reports whether a domain has room for one more label in front.
func isPreviewDomain(domain string) bool {
	return len(validation.IsDNS1123Subdomain("x."+domain)) == 0 && len(domain) < 190
}

func (p *Previews) validateLimits(path *field.Path) (errs field.ErrorList) {
	if *p.Max < 1 {
		errs = append(errs, invalid.At(path.Child("max"), "must be at least 1; to have no previews, remove the section"))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Quota)) {
		if !quotaName.MatchString(name) {
			errs = append(errs, invalid.At(path.Child("quota"), "%q is nothing that a ResourceQuota counts, such as pods or requests.cpu", name))
		}
	}
	return append(errs, validateNotNegative(p.TTL.Duration, path.Child("ttl"))...)
}

// validateConfinement finds now what the server would otherwise refuse in every pull request's preview.
func (p *Previews) validateConfinement(path *field.Path) (errs field.ErrorList) {
	if p.MemoryLimit.Cmp(resource.MustParse("32Mi")) < 0 {
		errs = append(errs, invalid.At(path.Child("memoryLimit"), "must be at least 32Mi"))
	}
	for i, rule := range p.Egress {
		errs = append(errs, validateEgress(rule, path.Child("egress").Index(i))...)
	}
	for i, peer := range p.IngressFrom {
		errs = append(errs, validatePeer(peer, path.Child("ingressFrom").Index(i))...)
	}
	for _, class := range p.PriorityClasses {
		if class != "*" && len(validation.IsDNS1123Subdomain(class)) > 0 {
			errs = append(errs, invalid.At(path.Child("priorityClasses"), "%q is neither the name of a PriorityClass nor *", class))
		}
	}
	for _, key := range p.Tolerations {
		if key != "*" && len(validation.IsQualifiedName(key)) > 0 {
			errs = append(errs, invalid.At(path.Child("tolerations"), "%q is neither the key of a taint nor *", key))
		}
	}
	return errs
}

func validateEgress(rule networkingv1.NetworkPolicyEgressRule, path *field.Path) (errs field.ErrorList) {
	// A template that lost its value must not open the network.
	if len(rule.To) == 0 {
		errs = append(errs, invalid.At(path.Child("to"), "is required; for any address, give an ipBlock with the cidr 0.0.0.0/0"))
	}
	for i, peer := range rule.To {
		errs = append(errs, validatePeer(peer, path.Child("to").Index(i))...)
	}
	for i, port := range rule.Ports {
		if !validPort(port) {
			errs = append(errs, invalid.At(path.Child("ports").Index(i), "must have a port from 1 to 65535 or a port's name, and the protocol TCP, UDP or SCTP"))
		}
	}
	return errs
}

func validatePeer(peer networkingv1.NetworkPolicyPeer, path *field.Path) (errs field.ErrorList) {
	selects := peer.PodSelector != nil || peer.NamespaceSelector != nil
	if selects == (peer.IPBlock != nil) {
		errs = append(errs, invalid.At(path, "must have either an ipBlock, or a namespaceSelector or podSelector"))
	}
	for _, selector := range []*metav1.LabelSelector{peer.NamespaceSelector, peer.PodSelector} {
		_, err := metav1.LabelSelectorAsSelector(selector)
		errs = append(errs, invalid.Cause(path, err)...)
	}
	if peer.IPBlock == nil {
		return errs
	}
	for _, block := range append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...) {
		if _, err := netip.ParsePrefix(block); err != nil {
			errs = append(errs, invalid.At(path.Child("ipBlock"), "%q is not a range of addresses such as 10.0.0.0/8", block))
		}
	}
	return errs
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
