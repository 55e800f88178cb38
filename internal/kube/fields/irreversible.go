package fields

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

const claimSize = "/spec/resources/requests/storage"

// irreversible returns the pointer of a field that cannot go back to what the manifest has, and why, or "".
func (u Update) irreversible(kind string, terms Terms) (pointer, why string) {
	switch kind {
	case kinds.Claim.String():
		if size := u.outgrownSize(); size != nil {
			return claimSize, fmt.Sprintf("its size stays at %s, as a claim cannot shrink; raise it in the manifest", size)
		}
	case kinds.CRD.String():
		if version := u.undeclaredVersion(); version != "" && terms.Earlier {
			return "/spec", fmt.Sprintf("its spec stays as it is, as objects may be stored in %s, which the earlier manifest lacks", version)
		}
	}
	return "", ""
}

// outgrownSize returns a claim's live size if that is larger than the manifest's, and must stay.
func (u Update) outgrownSize() *resource.Quantity {
	declared := quantityAt(u.whole, Steps(claimSize)...)
	requested := quantityAt(u.live, Steps(claimSize)...)
	capacity := quantityAt(u.live, "status", "capacity", "storage")
	if declared == nil || requested == nil || capacity == nil || declared.Cmp(*requested) >= 0 {
		return nil
	}
	// The source may take back its own enlargement as far as that has not happened.
	if u.ownership.Applied(Steps(claimSize)...) && declared.Cmp(*capacity) > 0 {
		return nil
	}
	return requested
}

func quantityAt(content map[string]any, path ...string) *resource.Quantity {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	quantity, err := resource.ParseQuantity(fmt.Sprint(value))
	if err != nil {
		return nil
	}
	return &quantity
}

// undeclaredVersion returns a version in which a CRD has stored objects, and that its manifest lacks, or "".
func (u Update) undeclaredVersion() string {
	stored, _, _ := unstructured.NestedStringSlice(u.live, "status", "storedVersions")
	for _, name := range stored {
		if !slices.ContainsFunc(listAt(u.whole, "spec", "versions"), func(version any) bool { return nameOf(version) == name }) {
			return name
		}
	}
	return ""
}
