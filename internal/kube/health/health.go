// Package health judges whether a live object is doing what it was asked to.
//
// To add a health rule for a kind, add a line to the table byKind in kinds.go,
// and a function beside it unless the conventions of status are enough. No other
// package changes: [Of] and [NeedsStatus] both go by that table. A status can be
// about an earlier spec, so a rule asks current before it calls an object healthy or degraded.
//
// A [Rule] is what an App declares for a kind in CEL, in place of its line there.
package health

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// State is an object's health. A larger one is worse.
type State int

// The states.
const (
	Healthy State = iota
	Progressing
	Unknown
	Degraded
)

func (s State) String() string {
	return [...]string{"Healthy", "Progressing", "Unknown", "Degraded"}[s]
}

// Result is a State with its reason.
type Result struct {
	State   State
	Message string
}

func fromKstatus(u *unstructured.Unstructured) Result {
	result, err := status.Compute(u)
	switch {
	case err != nil:
		return Result{Unknown, err.Error()}
	case result.Status == status.CurrentStatus && !current(u):
		return Result{Progressing, "its controller has not seen the latest change"}
	case result.Status == status.CurrentStatus:
		return Result{}
	case result.Status == status.FailedStatus:
		return Result{Degraded, result.Message}
	}
	return Result{Progressing, cmp.Or(strings.Replace(result.Message, "Pending termination:", "Old pods that remain:", 1), "not ready")}
}

// current is false if the status, or its Ready condition, is about an earlier spec.
func current(u *unstructured.Unstructured) bool {
	reported, _ := u.Object["status"].(map[string]any)
	for _, part := range []map[string]any{reported, findCondition(u, "Ready")} {
		if observed, ok := part["observedGeneration"].(int64); ok && observed < u.GetGeneration() {
			return false
		}
	}
	return true
}

func findCondition(u *unstructured.Unstructured, kind string) map[string]any {
	for _, c := range maps(u.Object, "status", "conditions") {
		if c["type"] == kind {
			return c
		}
	}
	return nil
}

func condition(u *unstructured.Unstructured, kind string) (isTrue bool, message string) {
	c := findCondition(u, kind)
	message, _ = c["message"].(string)
	return c["status"] == "True", message
}

// maps returns the mappings in a list.
func maps(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}
