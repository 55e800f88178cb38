package forge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// posted is a status with its id, which rises with time.
type posted struct {
	status Status
	id     int64
}

func (p posted) sound() bool { return p.id > 0 && p.status.Outcome != "" }

// outcome sorts the states of every forge, which other tools post too, into three.
func outcome(state string) Outcome {
	switch state {
	case "":
		return ""
	case "success":
		return Success
	case "failure", "failed", "error", "warning", "canceling", "canceled", "skipped":
		return Failure
	}
	return Pending
}

// latest picks the newest status of each name, in the order of the names.
func latest(history []posted) []Status {
	slices.SortFunc(history, func(a, b posted) int {
		return cmp.Or(cmp.Compare(a.status.Name, b.status.Name), cmp.Compare(b.id, a.id))
	})
	var statuses []Status
	for _, p := range slices.CompactFunc(history, func(a, b posted) bool { return a.status.Name == b.status.Name }) {
		statuses = append(statuses, p.status)
	}
	return statuses
}

func (l Limits) checkStatus(commit string, s Status) error {
	switch {
	case s.Name == "":
		return errors.New("the status has no name")
	case s.Outcome != Pending && s.Outcome != Success && s.Outcome != Failure:
		return fmt.Errorf("the status has the unknown outcome %q", s.Outcome)
	case len(s.Name) > l.Name:
		return fmt.Errorf("the status's name has %d bytes, and the forge takes %d", len(s.Name), l.Name)
	case len(s.Description) > l.Description:
		return fmt.Errorf("the status's description has %d bytes, and the forge takes %d", len(s.Description), l.Description)
	}
	return checkCommit(commit)
}
