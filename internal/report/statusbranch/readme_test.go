package statusbranch

import (
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// escape is CommonMark's: a backslash before ASCII punctuation.
var escape = regexp.MustCompile(`\\([[:punct:]])`)

func TestAMessageStaysTextInTheReadme(t *testing.T) {
	r := newRemote(t)
	b := r.writer("eu")
	for _, message := range []string{
		"**bold** _slanted_ ~~struck~~ `code` $x$",
		"[a link](https://example.com) ![an image](x.png) www.example.com",
		"<b>bold</b> <!-- hidden &amp; &#124;",
		"@someone @org/team #12 someone@example.com",
		`a | b \| c \\| d \`,
		"first\n\n# Heading\r\n| another | row |",
	} {
		record := synced("web", "r1")
		record.Status.Phase, record.Status.Message = inventory.Failed, message
		testenv.Check(t, r.report(b, stateOf(record)))

		const start = "| [web](trimtab/eu/platform/web.yaml) | platform | eu | trimtab | Failed | Healthy | r1 | 0 | "
		_, rest, _ := strings.Cut(r.Show(statusBranch, readmeFile), start)
		cell := strings.TrimSuffix(rest, " |\n")
		if shown, want := escape.ReplaceAllString(cell, "$1"), strings.Join(strings.Fields(message), " "); shown != want {
			t.Errorf("the cell %q shows %q, want %q", cell, shown, want)
		}
		testenv.Lacks(t, escape.ReplaceAllString(cell, " "), strings.Fields("* _ ~ ` $ [ ] < > & @ # | \\ :// www.")...)
		testenv.Lacks(t, r.BareGit("log", "-1", "--format=%B", statusBranch), strings.Fields(message)[0]+" ")

		f, err := decodeFile([]byte(r.webFile("eu")))
		testenv.Check(t, err)
		if f.Message != message {
			t.Errorf("the App's file says %q, want %q", f.Message, message)
		}
	}
}
