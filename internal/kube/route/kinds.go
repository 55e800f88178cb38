package route

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind says where the objects of one kind name their hosts.
type kind struct {
	// hosts replaces each host by what change makes of it. change is given ""
	// where the object takes all hosts, and may leave it so.
	hosts func(object map[string]any, change func(string) string)
	// secure is nil for a kind that has no URL.
	secure func(object map[string]any) bool
}

func hasTLS(object map[string]any) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "tls")
	list, isList := found.([]any)
	return found != nil && (!isList || len(list) > 0)
}

// A Gateway's route does not say which protocol its listener has.
func always(map[string]any) bool { return true }

var kinds = map[string]kind{
	"Ingress.networking.k8s.io":           {ingressHosts, hasTLS},
	"HTTPRoute.gateway.networking.k8s.io": {gatewayHosts, always},
	"GRPCRoute.gateway.networking.k8s.io": {gatewayHosts, nil},
	"TLSRoute.gateway.networking.k8s.io":  {gatewayHosts, nil},
	"Route.route.openshift.io":            {openShiftHosts, hasTLS},
}

// Leads reports whether the objects of a kind bring traffic to pods.
func Leads(kind schema.GroupKind) bool {
	_, isRoute := kinds[kind.String()]
	return isRoute || kind.String() == "Service"
}

// Is reports whether an object is a route whose hosts Move knows.
func Is(u *unstructured.Unstructured) bool {
	_, known := kinds[u.GroupVersionKind().GroupKind().String()]
	return known
}

// Move replaces every host of an object that Is a route. to is given "" where
// the route takes all hosts.
func Move(u *unstructured.Unstructured, to func(host string) string) {
	kinds[u.GroupVersionKind().GroupKind().String()].hosts(u.Object, to)
}

func mapping(object map[string]any, path ...string) map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	fields, _ := found.(map[string]any)
	return fields
}

func mappings(object map[string]any, path ...string) (all []map[string]any) {
	found, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	items, _ := found.([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			all = append(all, fields)
		}
	}
	return all
}

func changeOne(fields map[string]any, key string, change func(string) string) {
	host, _ := fields[key].(string)
	host = change(host)
	if host != "" && fields != nil {
		fields[key] = host
	}
}

func changeAll(fields map[string]any, key string, change func(string) string) {
	hosts, _ := fields[key].([]any)
	if len(hosts) == 0 {
		hosts = []any{""}
	}
	for i, host := range hosts {
		text, _ := host.(string)
		hosts[i] = change(text)
	}
	if hosts[0] != "" && fields != nil {
		fields[key] = hosts
	}
}

func ingressHosts(object map[string]any, change func(string) string) {
	for _, rule := range mappings(object, "spec", "rules") {
		changeOne(rule, "host", change)
	}
	for _, tls := range mappings(object, "spec", "tls") {
		changeAll(tls, "hosts", change)
	}
	// A default backend takes whatever no other Ingress does.
	spec := mapping(object, "spec")
	if backend := spec["defaultBackend"]; backend != nil && change("") != "" {
		delete(spec, "defaultBackend")
		if len(mappings(spec, "rules")) == 0 {
			paths := []any{map[string]any{"path": "/", "pathType": "Prefix", "backend": backend}}
			spec["rules"] = []any{map[string]any{"host": change(""), "http": map[string]any{"paths": paths}}}
		}
	}
}

func gatewayHosts(object map[string]any, change func(string) string) {
	changeAll(mapping(object, "spec"), "hostnames", change)
}

func openShiftHosts(object map[string]any, change func(string) string) {
	spec := mapping(object, "spec")
	changeOne(spec, "host", change)
	if change("") != "" {
		delete(spec, "subdomain")
		delete(spec, "wildcardPolicy")
	}
}
