package fault

import (
	"regexp"
	"slices"
	"strings"
)

// These refusals may be the doing of another object, and end when that goes.

// Taken reports whether an object asks for something that only one can have, and another has.
func Taken(err error) bool {
	return err != nil && !RefusedByAdmission(err) &&
		(strings.Contains(err.Error(), "already allocated") || strings.Contains(err.Error(), "is already marked as default"))
}

var takenAddress = regexp.MustCompile(`failed to allocate IP ([0-9a-fA-F.:]+): `)

// TakenAddress returns the address that a refusal says is taken, or "".
func TakenAddress(err error) string {
	if match := takenAddress.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

// OverQuota reports whether a quota has no room for an object.
func OverQuota(err error) bool { return strings.Contains(err.Error(), "exceeded quota: ") }

var oneMore = regexp.MustCompile(`exceeded quota: \S+, requested: (?:count/[^=,]+|configmaps|secrets|services|pods|persistentvolumeclaims|replicationcontrollers)=1, used: (\S+), limited: (\S+)$`)

// OneTooMany reports whether a quota that counts objects is exactly full, and so has room for the successor of one.
func OneTooMany(err error) bool {
	match := oneMore.FindStringSubmatch(err.Error())
	return match != nil && match[1] == match[2]
}

// MayBeObstructed reports whether a refusal is of a sort that the deletion of another object can end.
func MayBeObstructed(err error) bool {
	return Taken(err) || RefusedByAdmission(err) || LiftedBy("ResourceQuota", err) || LiftedBy("LimitRange", err)
}

var nameLike = regexp.MustCompile(`[\w-]+(?:[.:][\w-]+)*`)

// Names reports whether a refusal has a name as a word of its own.
func Names(err error, name string) bool {
	return slices.Contains(nameLike.FindAllString(err.Error(), -1), name)
}
