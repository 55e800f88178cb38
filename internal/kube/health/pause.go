package health

import (
	"regexp"
	"strings"
)

var (
	// standstillField matches the fields and annotations that ask for a standstill when they are set.
	standstillField = regexp.MustCompile(`(?i)pause|suspend|hibernat|^(stop|stopped|halted|shutdown|disabled?)$`)
	// runningField matches the fields that ask for one when they are false or zero.
	runningField = regexp.MustCompile(`^(running|enabled?|active|online|replicas)$`)
	// wishField matches the fields that name the phase to be in.
	wishField = regexp.MustCompile(`(?i)(state|phase|status|runStrategy)$`)
)

// isToldToPause is true for the fields whose meaning is sure, whatever the status says.
func isToldToPause(r report) bool {
	spec, _ := r.object.Object["spec"].(map[string]any)
	return spec["suspend"] == true || spec["suspended"] == true || spec["paused"] == true || spec["pause"] == true
}

// asksForStandstill reports whether a status that says Stopped or Suspended may be what the object has asked for.
func asksForStandstill(r report) bool {
	for key, value := range r.object.GetAnnotations() {
		if standstillField.MatchString(key[strings.LastIndex(key, "/")+1:]) && isSwitchedOn(value) {
			return true
		}
	}
	spec, _ := r.object.Object["spec"].(map[string]any)
	for name, value := range spec {
		switch {
		case standstillField.MatchString(name) && isSwitchedOn(value), wishesStandstill(name, value):
			return true
		case runningField.MatchString(name) && (value == false || value == int64(0)):
			return true
		}
		section, _ := value.(map[string]any)
		for name, value := range section {
			if wishesStandstill(name, value) {
				return true
			}
		}
	}
	return false
}

func wishesStandstill(name string, value any) bool {
	return wishField.MatchString(name) && (toneOf(text(value)) == off || value == "Manual")
}

func isSwitchedOn(value any) bool {
	if section, isSection := value.(map[string]any); isSection {
		value = section["enabled"]
	}
	return truthOf(value) == "True" || value == "on"
}
