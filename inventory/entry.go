package inventory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Key identifies an object whatever its API version.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String gives Kind/namespace/name, or Kind/name.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + "/" + k.Name
	}
	return k.Kind + "/" + k.Namespace + "/" + k.Name
}

// GroupKind is the object's kind.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// Compare orders keys by kind, group, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Kind, other.Kind), strings.Compare(k.Group, other.Group),
		strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name))
}

// Entry is an object that an App owns, or was about to apply.
type Entry struct {
	Key
	// Resource is the kind's plural, by which its CRD is found.
	Resource string `json:"resource"`
	// Order is where it was applied.
	Order Order `json:"order"`
	// Release names the one whose template it is from, if any.
	Release string `json:"release,omitempty"`
	// UID, Digest and Fingerprint are empty until it has been applied.
	UID string `json:"uid,omitempty"`
	// Digest is a keyed digest of the manifest that was applied.
	Digest string `json:"digest,omitempty"`
	// Forgone has keyed digests, with commas between them, of what that manifest asks for and a rollback has left to another object.
	Forgone string `json:"forgone,omitempty"`
	// Ceded says that its App has since had it give up such a thing ahead of a change.
	Ceded bool `json:"ceded,omitempty"`
	// Fingerprint stays the same for as long as nobody else edits the object.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Drift is the fingerprint with which it was seen to have drifted, or DriftDeleted, while that is only reported.
	Drift string `json:"drift,omitempty"`
	// AppliedAt is when the server says that it was, in seconds since 1970.
	AppliedAt int64 `json:"appliedAt,omitempty"`
	// Sensitive says that it was applied with secret values in it.
	Sensitive bool `json:"sensitive,omitempty"`
	// WasSensitive says that an earlier version was, whose pods may still run.
	WasSensitive bool `json:"wasSensitive,omitempty"`
	// Generated lists, with commas between them, the keys of a Secret whose values a chart drew.
	Generated string `json:"generated,omitempty"`
	// IgnoresData says that an ignore rule leaves some of a Secret's data to others.
	IgnoresData bool `json:"ignoresData,omitempty"`
	// Rewound says that a restore has taken its App back, and that no App has judged it since.
	Rewound bool `json:"rewound,omitempty"`
	// Mark is what the source had against its deletion when it last declared it, whether or not that was applied.
	Mark Mark `json:"mark,omitempty"`
	// FailedAt is the time of its last change that turned out to have failed after an App was healthy with it.
	FailedAt time.Time `json:"failedAt,omitzero"`
	// Adopted says that it existed before this App applied it.
	Adopted bool  `json:"adopted,omitempty"`
	Run     Run   `json:"run,omitzero"`
	Doubt   Doubt `json:"doubt,omitzero"`
	Hold    Hold  `json:"hold,omitzero"`
	Drain   Drain `json:"drain,omitzero"`
	// Change is zero for a kind with no generation.
	Change Change `json:"change,omitzero"`
}

// DriftDeleted is the Drift of an entry whose object is missing.
const DriftDeleted = "deleted"

// Change is the last one that an App has made to an object's spec. A repair is none.
type Change struct {
	Time time.Time `json:"time"`
	// Unanswered is a keyed digest of the status that the object had then, for as long
	// as only another status would show that its controller has seen the change.
	Unanswered string `json:"unanswered,omitempty"`
}

// Undone is true for the entry of an object that its App may have had before a loss, and of which nothing more is known.
func (e Entry) Undone() bool {
	held := e.Hold.Code == HoldRecordLost || e.Hold.Code == HoldMayHaveRun
	return e.UID == "" && e.Run.ID == "" && (held || e.Doubt.Unrecorded)
}

// Order is the place of an object among those of its App: its hook phase, its wave, and its stage in that wave.
type Order [3]int

// Phase is 0 for an object that is no hook.
func (o Order) Phase() int { return o[0] }

// Stage is shared by the objects of a wave that are applied together.
func (o Order) Stage() int { return o[2] }

// AtStage returns another place in the same wave.
func (o Order) AtStage(stage int) Order { return Order{o[0], o[1], stage} }

// SameWave reports whether two places differ in their stage at most.
func (o Order) SameWave(other Order) bool { return o[0] == other[0] && o[1] == other[1] }

// Compare orders places as they are applied.
func (o Order) Compare(other Order) int { return slices.Compare(o[:], other[:]) }

// Mark is what a manifest says against the deletion of its object.
type Mark string

// The marks.
const (
	MarkKeep    Mark = "keep"
	MarkConfirm Mark = "confirm"
)

// Run remembers a Job or hook, which may be gone once it has ended.
type Run struct {
	// ID says which spec, or which change of the App, it ran for.
	ID string `json:"id"`
	// Result is empty until it ends.
	Result  Health `json:"result,omitempty"`
	Message string `json:"message,omitempty"`
}

const (
	hookRunPrefix    = "change-"
	failureRunPrefix = hookRunPrefix + "failed-"
	removalRunPrefix = hookRunPrefix + "removal-"
)

// OfHook reports whether the run was for a change of the App, and not for the spec of a Job.
func (r Run) OfHook() bool { return strings.HasPrefix(r.ID, hookRunPrefix) }

// OfRemoval reports whether the run was that of a delete hook.
func (r Run) OfRemoval() bool { return strings.HasPrefix(r.ID, removalRunPrefix) }

// Aside reports whether the run was that of a hook for a failure or a removal, which is no part of the App's output.
func (r Run) Aside() bool { return r.OfRemoval() || strings.HasPrefix(r.ID, failureRunPrefix) }
