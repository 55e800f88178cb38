package guard

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

// volumeOwners maps everything above a claim or volume to one that it owns.
type volumeOwners map[types.UID]inventory.Key

// ownsVolume finds a claim or volume that garbage collection would delete along with the object.
func (g *Gate) ownsVolume(ctx context.Context, s *Step) (Reason, error) {
	owners, err := g.volumeOwners(ctx, s.Entry.Namespace)
	if volume, owns := owners[s.Live.UID]; owns {
		return Reason{Code: inventory.HoldVolume, Text: "it owns " + volume.String() + ", whose data would go with it"}, nil
	}
	return Reason{}, err
}

// volumeOwners looks in all namespaces for an object that has none, as that can own things in any.
func (g *Gate) volumeOwners(ctx context.Context, namespace string) (volumeOwners, error) {
	if owners, known := g.volumes[namespace]; known {
		return owners, nil
	}
	stored := []kinds.Kind{kinds.Claim}
	if namespace == "" {
		stored = append(stored, kinds.Volume)
	}
	owners := volumeOwners{}
	for _, kind := range stored {
		volumes, err := g.list(ctx, kube.Query{Kind: kind, Namespace: namespace})
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			if err := g.climb(ctx, volume, volume.key, owners); err != nil {
				return nil, err
			}
		}
	}
	if g.volumes == nil {
		g.volumes = map[string]volumeOwners{}
	}
	g.volumes[namespace] = owners
	return owners, nil
}

func (g *Gate) climb(ctx context.Context, from item, volume inventory.Key, owners volumeOwners) error {
	for _, reference := range from.object.OwnerReferences {
		if _, seen := owners[reference.UID]; seen {
			continue
		}
		owners[reference.UID] = volume
		owner, err := g.ownerOf(ctx, from, reference)
		if err == nil && owner.object != nil {
			err = g.climb(ctx, owner, volume, owners)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ordinals are the numbers of a StatefulSet's pods: from start, and short of end.
type ordinals struct{ start, end int64 }

func (o ordinals) has(n int64) bool { return o.start <= n && n < o.end }

func ordinalsOf(statefulSet map[string]any, defaultReplicas int64) ordinals {
	start, _, _ := unstructured.NestedInt64(statefulSet, "spec", "ordinals", "start")
	replicas, stated, _ := unstructured.NestedInt64(statefulSet, "spec", "replicas")
	if !stated {
		replicas = defaultReplicas
	}
	return ordinals{start, start + replicas}
}

// ScaledAway returns a test for the claims that Kubernetes deletes when a live
// StatefulSet becomes desired, or nil if it deletes none.
func ScaledAway(live, desired map[string]any) func(claim string) bool {
	policy, stated, _ := unstructured.NestedString(desired, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
	if !stated {
		// Somebody else may own the field, and then it stays.
		policy, _, _ = unstructured.NestedString(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
	}
	was := ordinalsOf(live, 1)
	is := ordinalsOf(desired, was.end-was.start)
	templates, _, _ := unstructured.NestedSlice(live, "spec", "volumeClaimTemplates")
	if policy != "Delete" || len(templates) == 0 || was.start == was.end || is.has(was.start) && is.has(was.end-1) {
		return nil
	}
	set, _, _ := unstructured.NestedString(live, "metadata", "name")
	return func(claim string) bool {
		for _, template := range templates {
			fields, _ := template.(map[string]any)
			name, _, _ := unstructured.NestedString(fields, "metadata", "name")
			number, ours := strings.CutPrefix(claim, name+"-"+set+"-")
			n, err := strconv.ParseInt(number, 10, 64)
			if ours && err == nil && was.has(n) && !is.has(n) {
				return true
			}
		}
		return false
	}
}

// scalesVolumes finds the claims that would go with a StatefulSet's pods.
func (g *Gate) scalesVolumes(ctx context.Context, s *Step) (Reason, error) {
	lost := ScaledAway(s.Live.Content().Object, s.Desired)
	if lost == nil {
		return Reason{}, nil
	}
	claims, err := g.list(ctx, kube.Query{Kind: kinds.Claim, Namespace: s.Entry.Namespace})
	var names []string
	for _, claim := range claims {
		if lost(claim.object.Name) {
			names = append(names, claim.object.Name)
		}
	}
	if names == nil {
		return Reason{}, err
	}
	return Reason{Code: inventory.HoldScalesVolumes, Text: fmt.Sprintf("scaling it down would delete the claims %s, as it has whenScaled: Delete", wording.FirstFew(names))}, nil
}
