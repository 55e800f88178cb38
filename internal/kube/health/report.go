package health

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const unseen = "its controller has not seen the latest change"

// generationFields are the names under which controllers say which spec they have seen.
var generationFields = []string{
	"observedGeneration", "observed_generation", "lastObservedGeneration",
	"reconciledGeneration", "lastReconciledGeneration", "lastAppliedGeneration", "lastSyncedGeneration", "processedGeneration",
}

// report is what a controller has said of a custom resource.
type report struct {
	object     *unstructured.Unstructured
	status     map[string]any
	conditions []condition
	// hasStatus is as for Of. Without the subresource, each write of the status makes a new generation.
	hasStatus bool
}

func reportOf(u *unstructured.Unstructured, hasStatus bool) report {
	status, _ := u.Object["status"].(map[string]any)
	if phase := text(u.Object["status"]); phase != "" {
		status = map[string]any{"status": phase}
	}
	return report{object: u, status: status, conditions: conditionsIn(status, ""), hasStatus: hasStatus}
}

// isBlank reports whether a value holds nothing but empty text, lists and mappings.
func isBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			if !isBlank(member) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// generationIn returns the generation that a status or a condition is about, or 0 if it does not say.
func generationIn(holder map[string]any) int64 {
	for _, name := range generationFields {
		if generation := asGeneration(holder[name]); generation != 0 {
			return generation
		}
	}
	return 0
}

func asGeneration(value any) int64 {
	if number, ok := value.(int64); ok {
		return number
	}
	number, _ := strconv.ParseInt(text(value), 10, 64) // other text, such as a hash, says nothing
	return number
}

// current is false if the status, or its Ready condition, says that it is about an earlier spec.
func current(u *unstructured.Unstructured) bool {
	for _, generation := range []int64{asGeneration(field(u.Object, "status", "observedGeneration")), conditionOf(u, "Ready").generation} {
		if generation != 0 && generation < u.GetGeneration() {
			return false
		}
	}
	return true
}

// Age is how a status stands to the spec.
type Age int

// The ages.
const (
	// Current is a status about the present spec, or none.
	Current Age = iota
	// Behind is one that says that it is about an earlier spec.
	Behind
	// Undated is one that does not say, and may be.
	Undated
)

// AgeOf takes what [Of] takes. Of the conditions only Ready counts, since a [Rule] may be there to overrule the others.
func AgeOf(u *unstructured.Unstructured, hasStatus bool) Age {
	r := reportOf(u, hasStatus)
	switch {
	case r.isOld(generationIn(r.status)), r.isOld(conditionOf(u, "Ready").generation):
		return Behind
	case isBlank(r.status), r.generation() == u.GetGeneration(), r.followsSpec():
		return Current
	}
	return Undated
}

func (r report) isOld(generation int64) bool {
	return r.hasStatus && generation != 0 && generation < r.object.GetGeneration()
}

// generation is the status's own, or else the newest that a condition names. A single
// condition may be older, since some are written only when they change.
func (r report) generation() int64 {
	var newest int64
	for _, c := range r.conditions {
		newest = max(newest, c.generation)
	}
	return cmp.Or(generationIn(r.status), newest)
}

// date keeps a verdict on an earlier spec from counting for this one. generation
// is that of the condition which the verdict rests on, or 0.
func (r report) date(verdict Result, generation int64) Result {
	if verdict.State == Healthy && r.isOld(r.generation()) {
		return progressing(r.lag(r.generation()))
	}
	// Some controllers advance the status's generation only when they succeed, so a condition's comes first.
	generation = cmp.Or(generation, r.generation())
	switch {
	case r.isOld(generation) && verdict.State == Healthy:
		return progressing(r.lag(generation))
	case r.isOld(generation):
		return progressing(r.lag(generation) + "; it last said " + verdict.Message)
	case verdict.State == Degraded && (generation == 0 || !r.hasStatus) && !r.followsSpec():
		// It may be the failure that the latest change has come to mend.
		verdict.State = Failing
	}
	return verdict
}

func (r report) lag(observed int64) string {
	return fmt.Sprintf("%s (generation %d, observed generation %d)", unseen, r.object.GetGeneration(), observed)
}

// followsSpec reports whether the status was surely written after the last change of the spec.
func (r report) followsSpec() bool {
	if r.object.GetGeneration() <= 1 {
		return true
	}
	reported, changed := r.lastWrites()
	if !r.hasStatus {
		// Even the first status makes a generation, and may come within the second of the object's creation.
		return !reported.Before(changed)
	}
	return reported.After(changed)
}

// ReportedAt returns when an object's status was last written, by the server's clock, or zero. It takes what [Of] takes.
func ReportedAt(u *unstructured.Unstructured, hasStatus bool) time.Time {
	reported, _ := report{object: u, hasStatus: hasStatus}.lastWrites()
	return reported
}

// lastWrites returns when the status was last written, and when anything else was.
func (r report) lastWrites() (reported, changed time.Time) {
	for _, entry := range r.object.GetManagedFields() {
		last := &changed
		if entry.Subresource == "status" || !r.hasStatus && ownsStatus(entry) {
			last = &reported
		}
		if entry.Time != nil && entry.Time.After(*last) {
			*last = entry.Time.Time
		}
	}
	return reported, changed
}

func ownsStatus(entry metav1.ManagedFieldsEntry) bool {
	var owned map[string]json.RawMessage
	return entry.FieldsV1 != nil && json.NewDecoder(entry.FieldsV1.GetRawReader()).Decode(&owned) == nil && owned["f:status"] != nil
}
