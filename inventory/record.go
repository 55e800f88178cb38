package inventory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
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
	// Order is where it was applied: phase, wave and stage.
	Order [3]int `json:"order"`
	// UID, Digest and Fingerprint are empty until it has been applied.
	UID string `json:"uid,omitempty"`
	// Digest is a keyed digest of the manifest that was applied.
	Digest string `json:"digest,omitempty"`
	// Fingerprint stays the same for as long as nobody else edits the object.
	Fingerprint string `json:"fingerprint,omitempty"`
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
	// Adopted says that it existed before this App applied it.
	Adopted bool  `json:"adopted,omitempty"`
	Run     Run   `json:"run,omitzero"`
	Doubt   Doubt `json:"doubt,omitzero"`
	Hold    Hold  `json:"hold,omitzero"`
	Drain   Drain `json:"drain,omitzero"`
}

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

// Phase is how far an App's sync has come.
type Phase string

// The phases.
const (
	Pending   Phase = "Pending"
	Applying  Phase = "Applying"
	Synced    Phase = "Synced"
	Failed    Phase = "Failed"
	Suspended Phase = "Suspended"
	Drained   Phase = "Drained"
	Deleting  Phase = "Deleting"
)

// Health is how an App's objects are doing, whatever its Phase.
type Health string

// The healths.
const (
	Healthy     Health = "Healthy"
	Progressing Health = "Progressing"
	Degraded    Health = "Degraded"
	Unknown     Health = "Unknown"
)

// Status is how an App stands.
type Status struct {
	// Revision is the one whose output the App runs, or has begun to apply.
	Revision string `json:"revision"`
	// PendingRevision is a later one whose change waits, or has been refused.
	PendingRevision string `json:"pendingRevision,omitempty"`
	Phase           Phase  `json:"phase"`
	Health          Health `json:"health"`
	Message         string `json:"message,omitempty"`
	// Since is when Revision, Phase or Health last changed.
	Since time.Time `json:"since"`
	// Problems are the first few objects that are not healthy, worst first.
	Problems []Problem `json:"problems,omitempty"`
	Notices  []string  `json:"notices,omitempty"`
}

// Latest is the revision that last changed the App's output, whether or not that runs.
func (s Status) Latest() string { return cmp.Or(s.PendingRevision, s.Revision) }

// Problem is an object that is not healthy.
type Problem struct {
	Key
	Health  Health `json:"health"`
	Message string `json:"message"`
}

// Repair is an object that was put back as the source has it.
type Repair struct {
	Key
	Time time.Time `json:"time"`
	// Deleted is true if it was missing. Otherwise Editor is the field manager that last changed it, if that is known.
	Deleted bool   `json:"deleted,omitempty"`
	Editor  string `json:"editor,omitempty"`
}

// Cause says what had happened to the object.
func (r Repair) Cause() string {
	if r.Deleted {
		return "it was deleted"
	}
	return strings.TrimSuffix("it was edited by "+r.Editor, " by ")
}

// Settings are the operator's choices that decide what a source declares.
type Settings struct {
	Location  string `json:"location"`
	Path      string `json:"path"`
	Ref       string `json:"ref,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Rest is a keyed digest of the others: the cluster's variables and labels,
	// and the Apps that the operator declares. It is empty if there are none.
	Rest string `json:"rest,omitempty"`
}

// Declaration is how the source last declared an App.
type Declaration struct {
	// Position is the line of trimtab.yaml, if the source has one.
	Position string `json:"position,omitempty"`
	Set      string `json:"set,omitempty"`
	Path     string `json:"path"`
	Prune    string `json:"prune,omitempty"`
	// DependsOn names its dependencies, with commas between them.
	DependsOn string `json:"dependsOn,omitempty"`
	// DeleteHook names a hook that expects to run when the App is deleted.
	DeleteHook string `json:"deleteHook,omitempty"`
	// URL is where its first route leads, or else its foremost Service.
	URL string `json:"url,omitempty"`
}

// Progress is what a sync must remember across restarts.
type Progress struct {
	// Seen is a keyed digest of the output, or render error, at Status.Latest.
	Seen string `json:"seen,omitempty"`
	// Target is a keyed digest of the output last accepted for applying, and
	// Change counts how often it has changed.
	Target string `json:"target,omitempty"`
	Change int    `json:"change,omitempty"`
	// Installing is true until an App that adopted nothing is first applied whole.
	Installing bool `json:"installing,omitempty"`
	// Installed is the Change with which that happened.
	Installed int `json:"installed,omitempty"`
	// Succeeds has the App's earlier names whose records are still there, with spaces between them.
	Succeeds string `json:"succeeds,omitempty"`
	// Unhooked is a Change that was found in the cluster, and for which no hook is therefore due.
	Unhooked int `json:"unhooked,omitempty"`
	// Edition is that of the rules by which the App was last rendered.
	Edition int `json:"edition,omitempty"`
	// Hooked is an output whose hooks ran before the cluster was restored to an earlier time.
	Hooked string `json:"hooked,omitempty"`
	// Milestone changes with each step that a restore must not undo unseen.
	Milestone Milestone `json:"milestone,omitempty"`
	// Lost is true from the loss of a record until the App is seen to agree with the
	// cluster, or a person approves. LostAt is the revision at which the loss was noticed.
	Lost   bool   `json:"lost,omitempty"`
	LostAt string `json:"lostAt,omitempty"`
	// LostRollback is true while it is Lost, if a restore has undone its rollback.
	LostRollback bool `json:"lostRollback,omitempty"`
	// Unprotected is true from a restore that has undone some protection of the source's objects, until the App has been applied whole as the source has it.
	Unprotected bool `json:"unprotected,omitempty"`
	// Protections counts how often an ad-hoc App's objects have gained any, since it has no source to pass a milestone.
	Protections int `json:"protections,omitempty"`
	// Searching is true from a loss until every kind has been searched for objects that no record lists.
	Searching bool `json:"searching,omitempty"`
	// Inputs is a keyed digest of what the source had for the output that was Seen,
	// and Cause says how that output came about.
	Inputs string `json:"inputs,omitempty"`
	Cause  string `json:"cause,omitempty"`
	// Stuck is true if the output that was Seen will not become healthy by waiting.
	Stuck bool `json:"stuck,omitempty"`
	// Waiting is since when the App has been waiting to become healthy.
	Waiting time.Time `json:"waiting,omitzero"`
}

// Record is everything stored about one App in one cluster.
type Record struct {
	Source      string      `json:"source"`
	App         string      `json:"app"`
	Status      Status      `json:"status"`
	Settings    Settings    `json:"settings"`
	Declaration Declaration `json:"declaration"`
	Terms       Terms       `json:"terms,omitzero"`
	Progress    Progress    `json:"progress"`
	Rollout     Rollout     `json:"rollout,omitzero"`
	// Basis is that of the output last rendered, if the App uses remotes.
	Basis Basis `json:"basis,omitzero"`
	// History is how the last few revisions ended, newest first.
	History []Outcome `json:"history,omitempty"`
	// Repairs are the last few of drift, newest first.
	Repairs []Repair `json:"repairs,omitempty"`
	// Outputs are the output last applied whole, then earlier healthy ones.
	Outputs []OutputRef `json:"outputs,omitempty"`
	// Entries are sorted by Key.
	Entries []Entry `json:"-"`
	// Err is set if the stored record is damaged or of a newer format. Then
	// only Source, App and Status are filled in, and it cannot be saved.
	Err error `json:"-"`

	stored stored
}

// Stored reports whether the record exists in the cluster.
func (r *Record) Stored() bool { return r.stored.version != "" }

// Version changes whenever the stored record does.
func (r *Record) Version() string { return r.stored.version }

// Precedes reports whether it was stored before another record of the same cluster was.
func (r *Record) Precedes(other *Record) bool {
	order, err := resourceversion.CompareResourceVersion(r.Version(), other.Version())
	return err == nil && order < 0
}

// Unstored returns a copy that Save would create anew.
func (r *Record) Unstored() *Record {
	fresh := *r
	fresh.stored = stored{}
	return &fresh
}

// Entry returns the entry that has a key.
func (r *Record) Entry(key Key) (Entry, bool) {
	i, found := slices.BinarySearchFunc(r.Entries, key, func(e Entry, key Key) int { return e.Compare(key) })
	if !found {
		return Entry{}, false
	}
	return r.Entries[i], true
}

// Has reports whether key is among the entries.
func (r *Record) Has(key Key) bool {
	_, found := r.Entry(key)
	return found
}
