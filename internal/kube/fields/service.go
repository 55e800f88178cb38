package fields

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// The server fills a Service's addresses in again from the live object when they leave the manifest.

const service = "Service"

// NamesAddress reports whether trimtab has said which addresses a Service has.
func (o Ownership) NamesAddress() bool {
	return o.kind == service && (o.Applied("spec", "clusterIP") || o.Applied("spec", "ipFamilyPolicy"))
}

// StaysHeadless reports whether the manifest no longer asks for a headless Service, which the server would accept and not carry out.
func (u Update) StaysHeadless() bool {
	wasAsked := u.ownership.kind == service && u.ownership.Applied("spec", "clusterIP") && specText(u.live, "clusterIP") == "None"
	isDropped := specText(u.whole, "clusterIP") == "" && len(listAt(u.whole, "spec", "clusterIPs")) == 0
	return wasAsked && isDropped && specText(u.whole, "type") != "ExternalName"
}

// stateFamilies has a manifest that no longer gives an ipFamilyPolicy give the default.
func (u Update) stateFamilies() {
	isDropped := u.ownership.kind == service && u.ownership.Applied("spec", "ipFamilyPolicy") && specText(u.whole, "ipFamilyPolicy") == ""
	if !isDropped || specText(u.whole, "type") == "ExternalName" {
		return
	}
	policy := "SingleStack"
	if specText(u.whole, "clusterIP") == "None" && lacks(u.whole, []string{"selector"}) {
		policy = "RequireDualStack"
	}
	_ = unstructured.SetNestedField(u.whole, policy, "spec", "ipFamilyPolicy") // the server refuses a spec that is no mapping
}

// unwantedNodePorts returns those of a load balancer that has just been told to do without.
func unwantedNodePorts(manifest, live map[string]any) (paths []fieldpath.Path) {
	if !forgoesNodePorts(manifest) || forgoesNodePorts(live) {
		return nil
	}
	for _, item := range listAt(live, "spec", "ports") {
		port, _ := item.(map[string]any)
		key := fieldpath.KeyByFields("port", port["port"], "protocol", port["protocol"])
		paths = append(paths, fieldpath.MakePathOrDie("spec", "ports", key, "nodePort"))
	}
	return paths
}

func forgoesNodePorts(content map[string]any) bool {
	allocates, stated, _ := unstructured.NestedBool(content, "spec", "allocateLoadBalancerNodePorts")
	return stated && !allocates
}

func specText(content map[string]any, field string) string {
	text, _, _ := unstructured.NestedString(content, "spec", field)
	return text
}
