// Package versions picks among tags and chart versions by semantic version.
package versions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsRange reports whether text is a range, and not the name of one version.
func IsRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil && (strings.ContainsAny(text, "^~*<>=|, ") || strings.HasSuffix(text, ".x"))
}

// IsExact reports whether text names one whole version.
func IsExact(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}

// Newest returns the highest of names in a range, or "". Names that are not
// versions are passed over, and so are pre-releases unless the range has one.
func Newest(names []string, wanted string) (string, error) {
	// As in helm, 1.2 is a range only where nothing has that very name.
	if _, err := semver.NewVersion(wanted); err == nil && slices.Contains(names, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range such as ^1.2", wanted)
	}
	var best *semver.Version
	for _, name := range names {
		// A bare number is a build's or a date's, not a version.
		version, err := semver.NewVersion(name)
		if err == nil && strings.Contains(name, ".") && constraint.Check(version) &&
			(best == nil || cmp.Or(version.Compare(best), strings.Compare(name, best.Original())) > 0) {
			best = version
		}
	}
	if best == nil {
		return "", nil
	}
	return best.Original(), nil
}
