package statusbranch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	readmeFile = "README.md"
	// readmeMark is how a status branch is told from any other.
	readmeMark = "<!-- trimtab status branch -->"
)

// readme lists the files of every origin, cluster and source on the branch.
func readme(files map[string]statusFile) []byte {
	var b strings.Builder
	b.WriteString(readmeMark + "\n# Deployment status\n\n" +
		"trimtab writes this branch, and reads no instruction from it.\n\n" +
		"| App | Source | Cluster | Origin | Phase | Health | Revision | Held | Message |\n" + strings.Repeat("|---", 9) + "|\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f := files[name]
		path := strings.Split(strings.TrimSuffix(name, ".yaml"), "/")
		app := fmt.Sprintf("[%s](%s)", path[3], name)
		if f.Kind == "SourceStatus" {
			app = fmt.Sprintf("[(all)](%s)", name)
		}
		cells := []string{app, path[2], path[1], path[0]}
		for _, text := range []string{string(f.Phase) + f.staleness(), string(f.Health), f.revisions(), fmt.Sprint(len(f.Held)), f.Message} {
			cells = append(cells, plainText(text))
		}
		b.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
	return []byte(b.String())
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#!@$]|://|www\\.")

// plainText keeps text from a manifest or a cluster from being read as
// Markdown, HTML or a link, and within its table cell.
func plainText(text string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(found string) string {
		return found[:len(found)-1] + `\` + found[len(found)-1:]
	})
}
