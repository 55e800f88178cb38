// Package route knows the objects that bring traffic to an App: where they
// lead, and how to move them to other hosts.
package route

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/marker"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Address finds the URL of an App. The zero value has seen no object.
type Address struct{ route, service, lesser string }

// URL is that of the first route, or else of the first Service, or empty.
func (a *Address) URL() string { return cmp.Or(a.route, a.service, a.lesser) }

// Consider takes one of the App's objects, and the namespace that it goes to.
func (a *Address) Consider(u *unstructured.Unstructured, namespace string) {
	if u.GroupVersionKind().GroupKind().String() == "Service" {
		url := serviceURL(u, namespace)
		if ip, _, _ := unstructured.NestedString(u.Object, "spec", "clusterIP"); ip == "None" || strings.HasSuffix(u.GetName(), "-internal") {
			a.lesser = cmp.Or(a.lesser, url)
		} else if u.GetAnnotations()[marker.RegistersAnnotation] != "" {
			a.service = cmp.Or(url, a.service)
		} else {
			a.service = cmp.Or(a.service, url)
		}
		return
	}
	kind, isRoute := kinds[u.GroupVersionKind().GroupKind().String()]
	if !isRoute || a.route != "" || kind.secure == nil {
		return
	}
	kind.hosts(u.Object, func(host string) string {
		if a.route == "" && len(validation.IsDNS1123Subdomain(host)) == 0 {
			if a.route = "http://" + host; kind.secure(u.Object) {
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
