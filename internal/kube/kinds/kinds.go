// Package kinds describes the kinds of object that a cluster serves. It has no client.
package kinds

import (
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Kind is a kind as the cluster serves it at one version.
type Kind struct {
	schema.GroupKind
	Version, Resource string
	Namespaced        bool
	// HasStatus is true if it has a status subresource.
	HasStatus bool
	// Stored is false for kinds such as metrics and reviews, which hold nothing
	// that could be listed and deleted.
	Stored bool
}

// BuiltIn reports whether a group is part of Kubernetes itself.
func BuiltIn(group string) bool {
	return builtInGroups()[group] || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

var builtInGroups = sync.OnceValue(func() map[string]bool {
	groups := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		groups[kind.Group] = true
	}
	return groups
})

func builtInKind(group, kind, resource string) Kind {
	return Kind{GroupKind: schema.GroupKind{Group: group, Kind: kind}, Version: "v1", Resource: resource, Stored: true}
}

// Kinds that every cluster serves, for use without discovery.
var (
	Namespace    = builtInKind("", "Namespace", "namespaces")
	ConfigMap    = builtInKind("", "ConfigMap", "configmaps")
	Secret       = builtInKind("", "Secret", "secrets")
	Pod          = builtInKind("", "Pod", "pods")
	Service      = builtInKind("", "Service", "services")
	Quota        = builtInKind("", "ResourceQuota", "resourcequotas")
	Event        = builtInKind("", "Event", "events")
	Claim        = builtInKind("", "PersistentVolumeClaim", "persistentvolumeclaims")
	Volume       = builtInKind("", "PersistentVolume", "persistentvolumes")
	StorageClass = builtInKind("storage.k8s.io", "StorageClass", "storageclasses")
	ReplicaSet   = builtInKind("apps", "ReplicaSet", "replicasets")
	APIService   = builtInKind("apiregistration.k8s.io", "APIService", "apiservices")
	CRD          = builtInKind("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions")
)

// ErrNoKind means that discovery answered for the group, and has no such kind
// or version.
var ErrNoKind = errors.New("the cluster does not serve it")
