package enclose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// freeText holds the fields whose keys are their author's own, and no API's.
var freeText = []string{"labels", "annotations", "matchLabels", "nodeSelector", "selector", "data", "stringData", "binaryData"}

// eachMapping calls visit with every mapping in a value, outermost first.
func eachMapping(node any, visit func(map[string]any)) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			eachMapping(item, visit)
		}
	case map[string]any:
		visit(node)
		for key, child := range node {
			if !slices.Contains(freeText, key) {
				eachMapping(child, visit)
			}
		}
	}
}

// demote takes from an object's pods whatever would let them displace others, and names what it took.
// A custom kind has the fields of a pod's spec wherever its makers have put them.
func (c *Confinement) demote(u *unstructured.Unstructured) []string {
	custom := !kinds.BuiltIn(u.GroupVersionKind().Group)
	taken := map[string]bool{}
	eachMapping(u.Object, func(fields map[string]any) {
		_, isPod := fields["containers"]
		if !isPod && !custom {
			return
		}
		drop := []string{"nodeName", "schedulerName"}
		if class, _ := fields["priorityClassName"].(string); !allows(c.PriorityClasses, class) {
			drop = append(drop, "priorityClassName")
			if isPod {
				drop = append(drop, "priority", "preemptionPolicy")
			}
		}
		for _, field := range drop {
			if value := fields[field]; value != nil && value != "" && value != corev1.DefaultSchedulerName {
				taken[field] = true
				delete(fields, field)
			}
		}
		c.dropTolerations(fields, taken)
	})
	eachMapping(u.Object, func(fields map[string]any) { repelOnlyNeighbours(fields["podAntiAffinity"], taken) })
	return slices.Sorted(maps.Keys(taken))
}

func allows(listed []string, name string) bool {
	return slices.Contains(listed, "*") || name != "" && slices.Contains(listed, name)
}

func (c *Confinement) dropTolerations(spec map[string]any, taken map[string]bool) {
	tolerations, ok := spec["tolerations"].([]any)
	if !ok {
		return
	}
	spec["tolerations"] = slices.DeleteFunc(tolerations, func(toleration any) bool {
		fields, _ := toleration.(map[string]any)
		key, _ := fields["key"].(string)
		switch {
		case allows(c.Tolerations, key):
			return false
		case key == "":
			taken["its toleration of every taint"] = true
		case reservedTaint(key):
			taken[fmt.Sprintf("its toleration of %s", key)] = true
		default:
			return false
		}
		return true
	})
}

// reservedTaint reports whether Kubernetes itself keeps pods off a node with a taint. Every pod tolerates two of those for a while.
func reservedTaint(key string) bool {
	if key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable {
		return false
	}
	domain, _, _ := strings.Cut(key, "/")
	return key == "CriticalAddonsOnly" || slices.Contains([]string{"node-role.kubernetes.io", "node.kubernetes.io", "node.cloudprovider.kubernetes.io"}, domain)
}

// repelOnlyNeighbours limits an anti-affinity to its own namespace. The scheduler
// honours it both ways, so it would keep the pods that it names off the node.
func repelOnlyNeighbours(antiAffinity any, taken map[string]bool) {
	eachMapping(antiAffinity, func(term map[string]any) {
		for _, field := range []string{"namespaces", "namespaceSelector"} {
			if term[field] != nil {
				taken["its anti-affinity to other namespaces"] = true
				delete(term, field)
			}
		}
	})
}
