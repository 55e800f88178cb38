// Package route knows the objects that bring traffic to an App: where they
// lead, and how to move them to other hosts.
package route

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Address finds the URL of an App. The zero value has seen no object.
type Address struct {
	route, service string
	// rank is that of service.
	rank int
}

// URL is that of the first route, or else of the Service that is most like a front door, or empty.
func (a *Address) URL() string { return cmp.Or(a.route, a.service) }

// Consider takes one of the App's objects, and the namespace that it goes to.
func (a *Address) Consider(u *unstructured.Unstructured, namespace string) {
	if u.GroupVersionKind().GroupKind().String() == "Service" {
		if url := serviceURL(u, namespace); url != "" && rankOf(u) > a.rank {
			a.service = url
			a.rank = rankOf(u)
		}
		return
	}
	kind, isRoute := kinds[u.GroupVersionKind().GroupKind().String()]
	if !isRoute || a.route != "" || kind.secure == nil {
		return
	}
	kind.hosts(u.Object, func(host string) string {
		if a.route == "" && len(validation.IsDNS1123Subdomain(host)) == 0 {
			a.route = "http://" + host
			if kind.secure(u.Object) {
				a.route = "https://" + host
			}
		}
		return host
	})
}

// LiveURL is where a live Service or route is reached, or empty.
func LiveURL(u *unstructured.Unstructured) string {
	for _, ingress := range mappings(u.Object, "status", "loadBalancer", "ingress") {
		ip, _ := ingress["ip"].(string)
		hostname, _ := ingress["hostname"].(string)
		if ports := mappings(u.Object, "spec", "ports"); len(ports) > 0 && ip+hostname != "" {
			return "http://" + net.JoinHostPort(cmp.Or(hostname, ip), fmt.Sprint(ports[0]["port"]))
		}
	}
	var a Address
	a.Consider(u, u.GetNamespace())
	return a.URL()
}

// serviceURL is where a Service's first port is reached from inside the cluster, or empty.
func serviceURL(service *unstructured.Unstructured, namespace string) string {
	ports := mappings(service.Object, "spec", "ports")
	if len(ports) == 0 || len(validation.IsDNS1123Label(service.GetName())) > 0 || len(validation.IsDNS1123Label(namespace)) > 0 {
		return ""
	}
	port, isNumber := ports[0]["port"].(int64)
	if !isNumber {
		return ""
	}
	return fmt.Sprintf("http://%s.%s.svc:%d", service.GetName(), namespace, port)
}

// rankOf takes a Service that has a port.
func rankOf(service *unstructured.Unstructured) int {
	spec := mapping(service.Object, "spec")
	port := mappings(service.Object, "spec", "ports")[0]
	switch {
	case service.GetAnnotations()[marker.RegistersAnnotation] != "":
		return 5
	case spec["clusterIP"] == "None" || strings.HasSuffix(service.GetName(), "-internal"):
		return 1
	case spec["type"] == "LoadBalancer" || spec["type"] == "NodePort":
		return 4
	case port["name"] == "http" || port["port"] == int64(80):
		return 3
	}
	return 2
}
