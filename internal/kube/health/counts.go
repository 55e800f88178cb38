package health

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// shortfallField matches the counts of what is not ready.
	shortfallField = regexp.MustCompile(`^(unavailable|unready|notReady)([A-Z]|$)|^number(Unavailable|NotReady)$`)
	// readinessField matches whatever may say how many are.
	readinessField = regexp.MustCompile(`(?i)ready|available|healthy`)
)

// readCount compares a field such as readyMembers with members, and one such as unavailableReplicas with zero.
func (in *reading) readCount(holder map[string]any, part, name string) {
	things, isCount := strings.CutPrefix(name, "ready")
	have, isNumber := holder[name].(int64)
	if wanted := count(holder, strings.ToLower(things)); isCount && isNumber && have < wanted {
		in.note(lacking, join(part, fmt.Sprintf("%s is %d of %d", name, have, wanted)))
	}
	if have > 0 && shortfallField.MatchString(name) {
		in.note(lacking, join(part, fmt.Sprintf("%s is %d", name, have)))
	}
}

// readReplicas compares the replicas that there are with those that the spec asks for.
func (in *reading) readReplicas() {
	status := in.report.status
	wanted, isSet := status["desiredReplicas"].(int64)
	if !isSet {
		wanted = count(in.report.object.Object, "spec", "replicas")
	}
	for _, name := range []string{"readyReplicas", "availableReplicas", "updatedReplicas", "replicas"} {
		if have, isCounted := status[name].(int64); isCounted && have < wanted && (name != "replicas" || !in.vouched) {
			in.note(lacking, fmt.Sprintf("%s is %d of %d", name, have, wanted))
		}
	}
	if wanted > 0 && !tellsReadiness(status) {
		in.unclear = "its status does not say how many of its replicas are ready"
	}
}

// readOmittedCount is for a status that counts as a Deployment's does, and so leaves out a count of zero.
func (in *reading) readOmittedCount(holder map[string]any, part string) {
	if replicas := count(holder, "replicas"); replicas > 0 && holder["updatedReplicas"] != nil && !tellsReadiness(holder) && !in.vouched {
		in.note(lacking, join(part, fmt.Sprintf("none of its %d replicas is said to be ready", replicas)))
	}
}

func tellsReadiness(holder map[string]any) bool {
	for name := range holder {
		if readinessField.MatchString(name) {
			return true
		}
	}
	return false
}
