package e2e

import (
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// TestCommands runs the scripts in testdata/script. In them, trimtab and
// kubectl work in the script's own namespace, $NS, and "exits N" runs trimtab
// and checks its exit code.
func TestCommands(t *testing.T) {
	t.Parallel()
	s, path := sharedSandbox(t), binDir(t)+":"+filepath.Dir(testenv.Tool(t, "kubectl"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(script *testscript.Env) error {
			e := setUpOn(t, s)
			script.Vars = append(append(script.Vars, e.environment()...), "PATH="+path, "NS="+e.id)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"trimtab": func(ts *testscript.TestScript, _ bool, args []string) { scriptExits(ts, "0", args) },
			"exits":   func(ts *testscript.TestScript, _ bool, args []string) { scriptExits(ts, args[0], args[2:]) },
			"kubectl": func(ts *testscript.TestScript, fails bool, args []string) {
				if err := ts.Exec("kubectl", append([]string{"--namespace", ts.Getenv("NS")}, args...)...); (err != nil) != fails {
					ts.Fatalf("kubectl: %v", err)
				}
			},
		},
	})
}

func scriptExits(ts *testscript.TestScript, want string, args []string) {
	id, code := ts.Getenv("NS"), 0
	err := ts.Exec("trimtab", append(flagsOf(id, id+"-state", args), args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("trimtab exited %d, want %s", code, want)
	}
}

// onTerminal runs trimtab on a pseudo-terminal, on which typed is typed.
func (e *env) onTerminal(typed string, args ...string) string {
	e.Helper()
	cmd := e.command(args...)
	terminal, err := pty.Start(cmd)
	e.check(err)
	defer terminal.Close()
	_, err = terminal.WriteString(typed)
	e.check(err)
	out, _ := io.ReadAll(terminal) // the end of the program is an error here
	_ = cmd.Wait()                 // the callers judge by the output and the cluster
	return string(out)
}

func TestATerminalGetsColourAndIsAskedBeforeATeardown(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": configMap("a", "old")})
	e.write(files{"a.yaml": configMap("a", "new\x1b[2J")})
	e.contains(e.onTerminal("", "diff", "src"), "\x1b[31m-  k: old", "\x1b[32m+  k: ")
	testenv.Lacks(t, e.exits(1, "diff", "src"), "\x1b")

	e.contains(e.onTerminal("\n", "teardown", "src"), "ConfigMap/$NS/a would be pruned", "[y/N]", "nothing was deleted")
	e.exist("ConfigMap/a")
	e.onTerminal("y\n", "teardown", "src")
	e.absent("ConfigMap/a")
}
