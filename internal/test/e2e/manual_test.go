package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// The console blocks of a page are one session, beside a copy of examples/.
func TestTheTranscriptsOfTheManual(t *testing.T) {
	pages := 0
	for _, page := range testenv.Manual(t, "../../..") {
		if blocks := page.Blocks("console"); blocks != nil {
			pages++
			t.Run(filepath.Base(page.Name), func(t *testing.T) {
				e := setUp(t)
				e.check(os.CopyFS(filepath.Join(e.home, "examples"), os.DirFS("../../../examples")))
				for _, exchange := range strings.Split("\n"+strings.Join(blocks, ""), "\n$ ")[1:] {
					line, shown, _ := strings.Cut(exchange, "\n")
					e.replay(line, shown)
				}
			})
		}
	}
	if pages == 0 {
		t.Error("no page has a transcript")
	}
}

// typed is a line in a shell whose trimtab and kubectl keep to the test's share of the cluster.
func (e *env) typed(line string) *exec.Cmd {
	flags := strings.Join(flagsOf(e.id, e.stateNamespace, strings.Fields(line)), " ")
	launch := ""
	if strings.HasPrefix(line, "trimtab run ") {
		launch, flags = "exec", flags+" --listen=127.0.0.1:0"
	}
	cmd := e.within(exec.Command("bash", "-c", fmt.Sprintf(`trimtab() { %s %q "$@" %s; }; kubectl() { %q --namespace %s "$@"; }; %s`,
		launch, filepath.Join(binDir(e.T), "trimtab"), flags, testenv.Tool(e, "kubectl"), e.id, line)))
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "USER=somebody")
	return cmd
}

// replay wants each line that is shown, in order. In them, … stands for any text.
// A command that shows none must succeed, and one that only looks is repeated until it agrees.
func (e *env) replay(line, shown string) {
	e.Helper()
	if line, background := strings.CutSuffix(line, " &"); background {
		e.logs(e.start(e.typed(line)), "at revision")
		return
	}
	pattern := "(?s)"
	for wanted := range strings.Lines(shown) {
		pattern += strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(wanted), " ")), "…", ".*") + ".*"
	}
	var out []byte
	agrees := func() bool {
		var err error
		out, err = e.typed(line).CombinedOutput()
		printed := strings.ReplaceAll(strings.Join(strings.Fields(string(out)), " "), e.id, "default")
		return (err == nil || strings.TrimSpace(shown) != "") && regexp.MustCompile(pattern).MatchString(printed)
	}
	defer func() { e.Logf("$ %s\n%s", line, out) }()
	if regexp.MustCompile(`^(trimtab (status|list)|kubectl get)`).MatchString(line) {
		e.eventually(line+" prints "+shown, agrees)
	} else if !agrees() {
		e.Fatalf("%s does not print:\n%s", line, shown)
	}
}
