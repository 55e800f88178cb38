package fields

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Exclusives returns what an object has that no other of its kind can have at the same
// time, each in words, such as "the node port 30080". kind is KIND or KIND.GROUP.
func Exclusives(kind string, content map[string]any) (held []string) {
	visitExclusives(kind, content, func(what string, _ func()) { held = append(held, what) })
	slices.Sort(held)
	return slices.Compact(held)
}

const priorityClass = "PriorityClass.scheduling.k8s.io"

// KindHasExclusives reports whether any object of a kind can have Exclusives.
func KindHasExclusives(kind string) bool { return kind == service || kind == priorityClass }

// MayHaveExclusives spares the decoding of most manifests. It is false only for the JSON of one that has no Exclusives.
func MayHaveExclusives(manifest []byte) bool {
	count := func(text string) int { return bytes.Count(manifest, []byte(text)) }
	return count(`odePort":`)+count(`"globalDefault"`) > 0 || count(`"clusterIP`) > count(`"clusterIP":"None"`)
}

// Address returns the address that one of Exclusives is, or "".
func Address(exclusive string) string {
	if address, isAddress := strings.CutPrefix(exclusive, theAddress); isAddress {
		return address
	}
	return ""
}

const theAddress = "the address "

// allocates reports whether the apply of a manifest may have the server allocate a port or an address. Such an apply
// must name the version that it changes. The server may else try it on an outdated copy first, keep what it
// has allocated there, and then refuse the apply because that is taken.
func allocates(kind string, manifest map[string]any) bool {
	return kind == service && len(Exclusives(kind, manifest)) > 0
}

// Forgo has a manifest no longer ask for some of its Exclusives.
func Forgo(kind string, manifest map[string]any, unwanted []string) {
	visitExclusives(kind, manifest, func(what string, drop func()) {
		if slices.Contains(unwanted, what) {
			drop()
		}
	})
}

// ReleasedPorts returns a Service's ports without some of its Exclusives. A port that loses its node port gets another name.
func ReleasedPorts(live map[string]any, unwanted []string) (ports []any, changed bool) {
	released := runtime.DeepCopyJSON(live)
	Forgo(service, released, unwanted)
	ports = listAt(released, "spec", "ports")
	for i, before := range listAt(live, "spec", "ports") {
		if port, isMap := ports[i].(map[string]any); isMap && !reflect.DeepEqual(port, before) {
			port["name"] = fmt.Sprint("trimtab-released-", i)
			changed = true
		}
	}
	return ports, changed
}

// PortsNamedAs returns the ports of a Service with the names that they had before.
func PortsNamedAs(live, before map[string]any) []any {
	ports, earlier := listAt(live, "spec", "ports"), listAt(before, "spec", "ports")
	for i := range min(len(ports), len(earlier)) {
		if port, isMap := ports[i].(map[string]any); isMap {
			port["name"] = nameOf(earlier[i])
		}
	}
	return ports
}

func visitExclusives(kind string, content map[string]any, visit func(what string, drop func())) {
	if kind == priorityClass && content["globalDefault"] == true {
		visit("the role of the global default", func() { delete(content, "globalDefault") })
	}
	if kind != service {
		return
	}
	spec, _ := content["spec"].(map[string]any)
	nodePort := func(in map[string]any, field string) {
		if port, _ := in[field].(int64); port != 0 {
			visit(fmt.Sprint("the node port ", port), func() { delete(in, field) })
		}
	}
	nodePort(spec, "healthCheckNodePort")
	for _, item := range listAt(spec, "ports") {
		port, _ := item.(map[string]any)
		nodePort(port, "nodePort")
	}
	for _, item := range append([]any{spec["clusterIP"]}, listAt(spec, "clusterIPs")...) {
		if address, _ := item.(string); address != "" && address != "None" {
			visit(theAddress+address, func() {
				delete(spec, "clusterIP")
				delete(spec, "clusterIPs")
			})
		}
	}
}
