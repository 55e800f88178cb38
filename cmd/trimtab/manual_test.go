package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var update = flag.Bool("update", false, "write docs/reference.md anew")

func commands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, cmd := range root.Commands() {
		all = append(all, commands(cmd)...)
	}
	return all
}

var (
	commandLine = regexp.MustCompile(`(?m)(?:^ *|^\$ |\| |<\(|bin/)trimtab ((?:"[^"]*"|'[^']*'|[^"'|&#>)\n])*)`)
	word        = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// parses checks the command, flags and arguments of each call of trimtab in a script.
func parses(t *testing.T, where, script string) (calls int) {
	for _, match := range commandLine.FindAllStringSubmatch(script, -1) {
		words := word.FindAllString(match[1], -1)
		for i := range words {
			words[i] = strings.Trim(words[i], `"'`)
		}
		cmd, args, err := rootCommand(func() {}).Find(words)
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		calls++
		if err != nil {
			t.Errorf("%s: trimtab %s: %v", where, match[1], err)
		}
	}
	return calls
}

func TestEveryCommandHasAnExampleThatItTakes(t *testing.T) {
	for _, cmd := range commands(rootCommand(func() {})) {
		if parses(t, cmd.CommandPath(), cmd.Example) == 0 || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}

func TestTheManualUsesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	// These are of other programs.
	known := []string{"help", "include-crds", "enable-helm", "audit", "dir", "node", "host-port"}
	for _, cmd := range commands(rootCommand(func() {})) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
	}
	calls := 0
	for _, page := range testenv.Manual(t, "../..") {
		calls += parses(t, page.Name, strings.Join(page.Blocks("sh"), "\n"))
		for _, match := range regexp.MustCompile("`(?:trimtab [^`]*? )?--([a-z-]+)").FindAllStringSubmatch(page.Text, -1) {
			if !slices.Contains(known, match[1]) {
				t.Errorf("%s: there is no flag --%s", page.Name, match[1])
			}
		}
	}
	if calls == 0 {
		t.Error("no example was found")
	}
}

func flagTable(flags *pflag.FlagSet) (rows string) {
	flags.VisitAll(func(f *pflag.Flag) {
		name, value := "--"+f.Name, ""
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, f.DefValue) {
			value = "`" + f.DefValue + "`"
		}
		_, usage := pflag.UnquoteUsage(f)
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", name, value, strings.NewReplacer("|", `\|`, "*", `\*`).Replace(usage))
	})
	if rows == "" {
		return ""
	}
	return "\n| Flag | Default | |\n|---|---|---|\n" + rows
}

// reference states once what the commands that take a SOURCE have in common.
func reference() string {
	root, shared := rootCommand(func() {}), &cobra.Command{}
	new(sourceFlags).register(shared)
	text := "# Command reference\n\nThis page is made from `--help` by `go test ./cmd/trimtab -update`. [Commands](commands.md) has\nthe exit codes and the JSON.\n" +
		"\n## Flags of every command\n" + flagTable(root.PersistentFlags()) + "\n## SOURCE" + sourceHelp + "\n" + flagTable(shared.Flags())
	for _, cmd := range commands(root)[1:] {
		if !cmd.Runnable() || cmd.Parent().Name() == "completion" {
			continue
		}
		own, long := pflag.NewFlagSet("", 0), strings.Replace(cmd.Long, sourceHelp, " It takes the flags of a [SOURCE](#source).", 1)
		cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
			if long == cmd.Long || shared.Flags().Lookup(f.Name) == nil {
				own.AddFlag(f)
			}
		})
		text += fmt.Sprintf("\n## %s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n%s", strings.TrimPrefix(cmd.CommandPath(), "trimtab "), strings.TrimSuffix(cmd.UseLine(), " [flags]"),
			strings.TrimSpace(cmd.Short+". "+long), strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:], flagTable(own))
	}
	return text
}

func TestTheReferenceIsThatOfTheCommands(t *testing.T) {
	const file = "../../docs/reference.md"
	if *update {
		testenv.Check(t, os.WriteFile(file, []byte(reference()), 0o644))
	}
	if written, _ := os.ReadFile(file); string(written) != reference() {
		t.Error("docs/reference.md is out of date; run go test ./cmd/trimtab -update")
	}
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	pages, anchors, linked := testenv.Manual(t, "../.."), map[string]bool{}, map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, match := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page.Text, -1) {
			anchors[page.Name+"#"+strings.ReplaceAll(regexp.MustCompile(`[^a-z0-9 -]`).ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")] = true
		}
	}
	for _, page := range pages {
		for _, match := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(page.Text, -1) {
			target := path.Join(path.Dir(page.Name), cmp.Or(match[1], path.Base(page.Name)))
			if _, err := os.Stat("../../" + target); err != nil || match[2] != "" && !anchors[target+match[2]] {
				t.Errorf("%s links to %s%s, which is not there", page.Name, match[1], match[2])
			}
			linked[target] = linked[target] || page.Name == "README.md"
		}
	}
	for _, page := range pages {
		if !linked[page.Name] {
			t.Errorf("the README does not list %s", page.Name)
		}
	}
}
