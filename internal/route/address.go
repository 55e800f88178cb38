// Package route knows the objects that bring traffic to an App: where they
// lead, and how to move them to other hosts.
package route

import (
	"cmp"
	"fmt"
	"strings"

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
		url := ServiceURL(u, namespace)
		if ip, _, _ := unstructured.NestedString(u.Object, "spec", "clusterIP"); ip == "None" || strings.HasSuffix(u.GetName(), "-internal") {
			a.lesser = cmp.Or(a.lesser, url)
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

// ServiceURL is where a Service's first port is reached from inside the cluster, or empty.
func ServiceURL(service *unstructured.Unstructured, namespace string) string {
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
