package wording

import (
	"fmt"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Short abbreviates a commit or an artifact's digest, and leaves a directory's revision whole.
// The outputs of one commit stay apart.
func Short(revision string) string {
	if digits, isDigest := strings.CutPrefix(revision, inventory.DigestPrefix); isDigest {
		return inventory.DigestPrefix + Short(digits)
	}
	if strings.Contains(revision, ":") {
		return revision
	}
	commit := inventory.CommitOf(revision)
	return fmt.Sprintf("%.12s%s", commit, strings.TrimPrefix(revision, commit))
}
