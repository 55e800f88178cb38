package discover

import (
	"fmt"
	"regexp"
	"strings"
)

// ordinal ends the revision of an output that shares its commit with an earlier one.
var ordinal = regexp.MustCompile(`\+[0-9]+$`)

// Commit returns a revision without what tells apart the outputs of one commit.
func Commit(revision string) string { return ordinal.ReplaceAllString(revision, "") }

// Short abbreviates a commit, and leaves a directory's revision whole. The outputs of one commit stay apart.
func Short(revision string) string {
	if strings.Contains(revision, ":") {
		return revision
	}
	return fmt.Sprintf("%.12s%s", Commit(revision), ordinal.FindString(revision))
}

// Abbreviates reports whether short is the start of a revision's commit, and has the same ending.
func Abbreviates(short, revision string) bool {
	return strings.HasPrefix(Commit(revision), Commit(short)) && ordinal.FindString(short) == ordinal.FindString(revision)
}
