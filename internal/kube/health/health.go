// Package health judges whether a live object is doing what it was asked to.
//
// [Of] takes the first of these that knows the object's kind:
//
//  1. The table byKind in kinds.go, which has Kubernetes' own kinds. [NeedsStatus] goes by it too.
//  2. The rules in the folder operators, which are data. Its README says how to add one.
//  3. The general reading in convention.go, which goes by the vocabulary in words.go.
//
// A [Rule] is what an App or the Configuration declares for a kind in CEL, in place of all three.
package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// State is an object's health. In a larger one, there is less to hope from waiting.
type State int

// The states.
const (
	Healthy State = iota
	Progressing
	// Failing is trouble that may pass, since a controller tries again. People see it as Degraded.
	Failing
	Unknown
	// Degraded is a failure that waiting will not mend.
	Degraded
)

func (s State) String() string {
	return [...]string{"Healthy", "Progressing", "Degraded", "Unknown", "Degraded"}[s]
}

// Result is a State with its reason.
type Result struct {
	State State
	// Message is empty if, and only if, the object is Healthy.
	Message string
	// Paused is true if the object has been told to stand still. A Job that is Healthy so has not ended.
	Paused bool
	// Patient is true for work that may take as long as it needs.
	Patient bool
	// Silence is set while no controller has said anything of the object that can be read.
	Silence Silence
}

// HasEnded reports whether a Job or hook has had its run, for better or worse.
func (r Result) HasEnded() bool { return r.State == Healthy && !r.Paused || r.State == Degraded }

// Silence says whether a verdict is still to be expected.
type Silence int

// The kinds of silence.
const (
	// ReportDue is for a kind whose controller does write a status.
	ReportDue Silence = iota + 1
	// MayNeverReport is for a kind of which nothing is known.
	MayNeverReport
)

func progressing(message string) Result { return Result{State: Progressing, Message: message} }
func failing(message string) Result     { return Result{State: Failing, Message: message} }
func degraded(message string) Result    { return Result{State: Degraded, Message: message} }

func running(message string) Result {
	return Result{State: Progressing, Message: message, Patient: true}
}

func unreported(silence Silence) Result {
	return Result{State: Progressing, Message: "no controller has reported its status yet", Silence: silence}
}

// Of judges an object. hasStatus says whether its kind has a status
// subresource, and so whether a missing status is still to come.
func Of(u *unstructured.Unstructured, hasStatus bool) Result {
	kind := u.GroupVersionKind().GroupKind()
	if judge := byKind[kind.String()]; judge != nil {
		return judge(u)
	}
	r := reportOf(u, hasStatus)
	if rule := operatorRuleOf(kind); rule != nil {
		return rule.judge(r)
	}
	return byConvention(r)
}
