package fields

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// The server derives some defaults from other fields. Nobody owns a default, so it outlasts
// a change of what it was derived from. This file finds those, for an apply to remove them.

const (
	networkPolicy = "NetworkPolicy.networking.k8s.io"
	daemonSet     = "DaemonSet.apps"
)

// MayGoStale reports whether a change to or from some content can outdate a default. kind is KIND or KIND.GROUP.
func MayGoStale(kind string, content map[string]any) bool {
	switch {
	case kind == networkPolicy, kind == "CronJob.batch": // their watches have only metadata
		return true
	case kind == daemonSet && updatesOnDelete(content), kind == service && forgoesNodePorts(content):
		return true
	}
	for _, list := range containerLists(kind) {
		if slices.ContainsFunc(listAt(content, list...), isLatest) {
			return true
		}
	}
	return false
}

// staleDefaults returns the fields of live that a manifest leaves out, and that it would be given otherwise if it were created.
func staleDefaults(kind string, manifest, live map[string]any) *fieldpath.Set {
	stale := fieldpath.NewSet()
	add := func(path fieldpath.Path) {
		declared, _ := find(manifest, path)
		if _, exists := find(live, path); exists && declared == nil {
			stale.Insert(path)
		}
	}
	switch kind {
	case daemonSet:
		if updatesOnDelete(manifest) {
			add(fieldpath.MakePathOrDie("spec", "updateStrategy", "rollingUpdate"))
		}
	case service:
		for _, path := range unwantedNodePorts(manifest, live) {
			add(path)
		}
	case networkPolicy:
		limitsEgress := slices.Contains(listAt(live, "spec", "policyTypes"), any("Egress"))
		if limitsEgress != (len(listAt(manifest, "spec", "egress")) > 0) {
			add(fieldpath.MakePathOrDie("spec", "policyTypes"))
		}
	}
	// Only a change of the image counts, which restarts the pods anyway.
	for _, list := range containerLists(kind) {
		for i, container := range listAt(manifest, list...) {
			if before := counterpart(container, i, listAt(live, list...)); before != nil && isLatest(before) != isLatest(container) {
				item := fieldpath.PathElement{Key: fieldpath.KeyByFields("name", nameOf(container))}
				add(append(pathOf(list), item, fieldpath.FieldNameElement("imagePullPolicy")))
			}
		}
	}
	return stale
}

func updatesOnDelete(content map[string]any) bool {
	strategy, _, _ := unstructured.NestedString(content, "spec", "updateStrategy", "type")
	return strategy == "OnDelete"
}

func containerLists(kind string) [][]string {
	spec, isWorkload := podSpecs[kind]
	if !isWorkload {
		return nil
	}
	return [][]string{append(slices.Clip(spec), "containers"), append(slices.Clip(spec), "initContainers")}
}

func listAt(content map[string]any, path ...string) []any {
	found, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	list, _ := found.([]any)
	return list
}

// isLatest reports whether a container's image is one that is always pulled by default.
func isLatest(container any) bool {
	fields, _ := container.(map[string]any)
	image, _ := fields["image"].(string)
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	return tag == "latest" || image != "" && !hasTag && !hasDigest
}
