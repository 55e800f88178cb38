// Package observed has what the engine keeps of a live object. The package live
// makes these values, and the pure packages decide by them.
package observed

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Object is the little that is kept of a live object. It holds no annotation
// but trimtab's own, since one can be a copy of a Secret. It never changes.
type Object struct {
	UID     string
	Version string
	// Generation is zero for a kind that has none.
	Generation int64
	// Fingerprint stays the same for as long as nobody edits the object.
	Fingerprint string
	AppliedAt   int64

	Owner marker.Owner
	// Tool names another deployment tool that claims the object.
	Tool string
	// Paused is the mark that says to leave it alone.
	Paused string
	RunID  string
	// Stamp is the value of its annotation with its chart's revision.
	Stamp      string
	Deleting   bool
	Finalizers []string

	// Intricate is true if an apply must start from the whole live object.
	Intricate bool
	// Lasting lists the fields that an apply must carry over.
	Lasting []string
	// APIVersions are those in which its field ownership is written. There are none if the server has lost that.
	APIVersions []string
	// Managed is true if trimtab has applied it.
	Managed bool
	// NamesAccount is true if trimtab or an editor has set its service account.
	NamesAccount bool
	// Drain is set while it is drained.
	Drain inventory.Drain

	Health health.Result
	// Working is true for a Job or hook whose pod has started, and has not ended.
	Working bool
	// Pods selects a workload's pods, once its controller may have made any.
	Pods string
	// Revision is the one that an unhealthy StatefulSet's pods should have.
	Revision string
	// Class is that of a claim with neither a volume nor a node, whose Health depends on more than itself.
	Class string
	// Custom is a custom resource, for an App's own health rule. The fields below are set with it.
	Custom   *unstructured.Unstructured
	Age      health.Age
	Reaction health.Reaction
	// ReportedAt is when its status was last written, if that is known. A healthy workload or pod has it too.
	ReportedAt time.Time
}

// MakesPods reports whether a kind is one of Kubernetes' own workloads.
func MakesPods(kind kinds.Kind) bool { return kind.Group == "apps" || kind.Group == "batch" }
