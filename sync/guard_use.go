package sync

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

func isConfig(r *removal) bool { return r.Group == "" && (r.Kind == "ConfigMap" || r.Kind == "Secret") }

// inUse finds a pod that could not restart without a ConfigMap or Secret, as
// the old pods of a stuck rollout could not.
func (g *guards) inUse(ctx context.Context, r *removal) (string, error) {
	users, err := remembered(g.users, r.Namespace, func() (map[inventory.Key]inventory.Key, error) { return g.configUsers(ctx, r.Namespace) })
	if user, used := users[r.Key]; used {
		r.fleeting = true
		return user.Kind + "/" + user.Name + marker.InUse, nil
	}
	return "", err
}

// configUsers maps each ConfigMap and Secret in use to one of its users.
// ReplicaSets count too, since their pods come and go.
func (g *guards) configUsers(ctx context.Context, namespace string) (map[inventory.Key]inventory.Key, error) {
	users, going := map[inventory.Key]inventory.Key{}, map[types.UID]bool{}
	for _, kind := range []kube.Kind{kube.ReplicaSet, kube.Pod} {
		items, err := g.list(ctx, kube.Query{Kind: kind, Namespace: namespace, Full: true})
		if err != nil {
			return nil, err
		}
		for _, i := range items {
			going[i.UID] = g.goes(i) || slices.ContainsFunc(i.OwnerReferences, func(o metav1.OwnerReference) bool { return g.doomed[o.UID] || going[o.UID] })
			content := i.Content().Object
			phase, _, _ := unstructured.NestedString(content, "status", "phase")
			replicas, scaled, _ := unstructured.NestedInt64(content, "spec", "replicas")
			if going[i.UID] || phase == "Succeeded" || phase == "Failed" || scaled && replicas == 0 {
				continue
			}
			findReferences("", content["spec"], func(kind, name string) {
				if key := (inventory.Key{Kind: kind, Namespace: namespace, Name: name}); users[key].Name == "" {
					users[key] = i.key
				}
			})
		}
	}
	return users, nil
}

// referring gives the fields of a pod spec that name a ConfigMap or a Secret.
var referring = map[string]string{
	"configMap": "ConfigMap", "configMapRef": "ConfigMap", "configMapKeyRef": "ConfigMap",
	"secret": "Secret", "secretRef": "Secret", "secretKeyRef": "Secret", "imagePullSecrets": "Secret", "nodePublishSecretRef": "Secret",
}

func findReferences(field string, node any, found func(kind, name string)) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			findReferences(field, item, found)
		}
	case map[string]any:
		for key, child := range node {
			if name, ok := child.(string); ok && referring[field] != "" && (key == "name" || key == "secretName") {
				found(referring[field], name)
			}
			findReferences(key, child, found)
		}
	}
}
