package guard

import (
	"context"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
)

func isConfig(s *Step) bool { return s.kind() == "ConfigMap" || s.kind() == "Secret" }

// inUse finds a pod, of whatever App, that could not restart without a ConfigMap or Secret.
func (g *Gate) inUse(ctx context.Context, s *Step) (Reason, error) {
	users, err := g.configUsers(ctx, s.Entry.Namespace)
	for _, user := range users[s.Entry.Key] {
		if !g.goesWithOwner(ctx, user) {
			text := user.key.Kind + "/" + user.object.Name + " still uses it, which holds it until no pod does"
			return Reason{Code: inventory.HoldInUse, Text: text, Recheck: true}, nil
		}
	}
	return Reason{}, err
}

// goesWithOwner reports whether an object, or a controller above it, is on its way
// out. A controller that cannot be read is taken to stay.
func (g *Gate) goesWithOwner(ctx context.Context, i item) bool {
	// A pod's Job's CronJob, with one to spare for an operator.
	const deepest = 4
	for range deepest {
		reference := metav1.GetControllerOf(i.object)
		if g.goes(i) || reference != nil && g.doomed[reference.UID] {
			return true
		}
		if reference == nil {
			return false
		}
		owner, err := g.ownerOf(ctx, i, *reference)
		if err != nil {
			return false
		}
		if owner.object == nil || owner.object.UID != reference.UID {
			return true
		}
		i = owner
	}
	return false
}

// configUsers maps each ConfigMap and Secret to its users. ReplicaSets count
// too, since their pods come and go.
func (g *Gate) configUsers(ctx context.Context, namespace string) (map[inventory.Key][]item, error) {
	if users, known := g.users[namespace]; known {
		return users, nil
	}
	users := map[inventory.Key][]item{}
	for _, kind := range []kinds.Kind{kinds.ReplicaSet, kinds.Pod} {
		items, err := g.list(ctx, kube.Query{Kind: kind, Namespace: namespace, Full: true})
		if err != nil {
			return nil, err
		}
		for _, i := range items {
			content := i.object.Content().Object
			phase, _, _ := unstructured.NestedString(content, "status", "phase")
			replicas, scaled, _ := unstructured.NestedInt64(content, "spec", "replicas")
			if phase == "Succeeded" || phase == "Failed" || scaled && replicas == 0 {
				continue
			}
			spec, _ := content["spec"].(map[string]any)
			for _, used := range fields.References(spec) {
				key := inventory.Key{Kind: used.Kind, Namespace: namespace, Name: used.Name}
				users[key] = append(users[key], i)
			}
		}
	}
	if g.users == nil {
		g.users = map[string]map[inventory.Key][]item{}
	}
	g.users[namespace] = users
	return users, nil
}

// checksum matches the annotations by which a pod template changes with its configuration.
var checksum = regexp.MustCompile(`(?i)checksum|hash|digest|sha(1|256)?\b`)

// rollsWith returns the Secrets that a workload uses, if it has a checksum by which to restart with their changes.
func rollsWith(workload map[string]any) (secrets []string) {
	annotations, _, _ := unstructured.NestedStringMap(workload, "spec", "template", "metadata", "annotations")
	if !slices.ContainsFunc(slices.Collect(maps.Keys(annotations)), checksum.MatchString) {
		return nil
	}
	for _, used := range fields.References(workload) {
		if used.Kind == "Secret" {
			secrets = append(secrets, used.Name)
		}
	}
	return secrets
}
