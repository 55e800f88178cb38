package guard

import (
	"regexp"
	"slices"

	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// IsPrerequisite reports whether the rest of a change makes no sense without a step, and so waits while
// that is held. Pods that roll with a Secret would start with its old values, and not again when it has
// changed. A new authority would not vouch for its old certificate. A drain would be over before its
// StatefulSet has changed. drains says whether other Apps are drained for the change.
func IsPrerequisite(s *plan.Step, all plan.Steps, drains bool) bool {
	if s.Verb != plan.Update || s.Live == nil || !JudgesUpdates(s.Key.GroupKind()) {
		return false
	}
	if s.Key.Kind != "Secret" {
		return drains
	}
	certifies := certificate.Match(s.Object.Manifest.JSON)
	return all.Any(func(other *plan.Step) bool {
		if other == s || !other.Verb.Changes() {
			return false
		}
		return certifies && certificate.Match(other.Object.Manifest.JSON) || restartsWith(other, s)
	})
}

// certificate matches the start of one in PEM, plain or in base64.
var certificate = regexp.MustCompile(`-----BEGIN CERTIFICATE-----|LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t`)

func restartsWith(user, secret *plan.Step) bool {
	if user.Key.Group == "" || user.Key.Namespace != secret.Key.Namespace {
		return false
	}
	return slices.Contains(rollsWith(user.Object.Manifest.Content().Object), secret.Key.Name)
}
