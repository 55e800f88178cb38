package lease

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// Sighting returns when a daemon last renewed a Lease, or the zero time if none holds it.
func Sighting(l *coordinationv1.Lease) time.Time {
	if l.Annotations[daemonAnnotation] != "true" || l.Spec.RenewTime == nil {
		return time.Time{}
	}
	return l.Spec.RenewTime.UTC()
}
