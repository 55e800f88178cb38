package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

func dataOf(secret map[string]any) map[string]string {
	data, _, _ := unstructured.NestedStringMap(secret, "data")
	return data
}

// foreignKeys returns the keys of a live Secret whose values trimtab did not apply.
func foreignKeys(s *Step) (keys []string) {
	content := s.Live.Content().Object
	if content["type"] == "kubernetes.io/service-account-token" {
		return nil // Kubernetes fills it in, and would again
	}
	ownership := fields.Read(s.Kind.Kind, &s.Live.ObjectMeta)
	for key, value := range dataOf(content) {
		if value != "" && (s.Entry.IgnoresData && s.Action != Update || !ownership.Applied("data", key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// foreignData finds what would go with a Secret, and cannot be had from git again.
func foreignData(s *Step) Reason {
	keys := foreignKeys(s)
	if keys == nil {
		return Reason{}
	}
	return Reason{Code: inventory.HoldSecretData, Text: "it has data that did not come from the source: " + wording.FirstFew(keys)}
}

// replacesData finds such values that an update would overwrite, and generated ones that the render could not keep.
func replacesData(s *Step) Reason {
	was := dataOf(s.Live.Content().Object)
	is := dataOf(s.Desired)
	keys := slices.DeleteFunc(slices.Concat(foreignKeys(s), s.Redrawn), func(key string) bool {
		value, declared := is[key]
		return !declared || was[key] == "" || value == was[key]
	})
	if len(keys) == 0 {
		return Reason{}
	}
	slices.Sort(keys)
	return Reason{Code: inventory.HoldReplacesData, Text: "it would replace data that did not come from the source: " + wording.FirstFew(slices.Compact(keys))}
}

// generatedData keeps what a chart drew for as long as a claim stays whose data it may unlock.
func (g *Gate) generatedData(ctx context.Context, s *Step) (Reason, error) {
	was := dataOf(s.Live.Content().Object)
	is := dataOf(s.Desired)
	keys := slices.DeleteFunc(strings.Split(s.Entry.Generated, ","), func(key string) bool { return was[key] == "" || is[key] != "" })
	if len(keys) == 0 {
		return Reason{}, nil
	}
	claims, err := g.list(ctx, kube.Query{Kind: kinds.Claim, Namespace: s.Entry.Namespace})
	for _, claim := range claims {
		owner := marker.OwnerOf(claim.object)
		if g.goes(claim) || claim.object.DeletionTimestamp != nil || owner != (marker.Owner{}) && owner != marker.OwnerOf(s.Live) {
			continue
		}
		reason := Reason{Code: inventory.HoldSecretData, Recheck: true}
		if s.Action == Update {
			reason.Code = inventory.HoldReplacesData
		}
		reason.Text = fmt.Sprintf("its generated %s would be lost, which the data in %s may need", wording.FirstFew(keys), claim.key)
		return reason, nil
	}
	return Reason{}, err
}
