package e2e

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var (
	firstChart = flag.Uint64("chart-seed", 1, "the seed of the first chart that is generated")
	chartCount = flag.Uint64("charts", 3, "how many charts are generated")
)

// helm runs the real one in the test's namespace, and returns what it has printed and whether it has succeeded.
func (e *env) helm(args ...string) (string, bool) {
	e.Helper()
	cmd := e.within(exec.Command(testenv.Tool(e, "helm"), append(args, "--namespace", e.id)...))
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (e *env) helmOK(args ...string) string {
	e.Helper()
	out, ok := e.helm(args...)
	if !ok {
		e.Fatalf("helm %s:\n%s", strings.Join(args, " "), out)
	}
	return out
}

// twins take one chart through its life, one with helm and one with trimtab.
type twins struct {
	model         chartModel
	helm, trimtab *env
}

// TestGeneratedChartsLiveAsInHelm compares the order of hooks, and the objects, after every step.
func TestGeneratedChartsLiveAsInHelm(t *testing.T) {
	t.Parallel()
	for seed := *firstChart; seed < *firstChart+*chartCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := setUp(t)
			pair := twins{model: drawChart(seed), trimtab: e, helm: setUpOn(t, e.sandbox)}
			upgrade := func(values string) (withHelm, withTrimtab func()) {
				content := pair.model.files(values)
				pair.helm.write(content)
				return func() { pair.helm.helmOK("upgrade", "--install", "src", "src") }, func() { e.apply(content, "--wait") }
			}
			step := func(name string) func(withHelm, withTrimtab func()) {
				return func(withHelm, withTrimtab func()) {
					pair.compareHooks(name, withHelm, withTrimtab)
					pair.compareObjects(name)
				}
			}
			step("the install")(upgrade("{global: {version: 1}, more: false}"))
			step("the upgrade")(upgrade("{global: {version: 2}, more: true}"))
			step("the test")(func() { pair.helm.helmOK("test", "src") }, func() { e.ok("test", "src") })
			step("the rollback")(func() { pair.helm.helmOK("rollback", "src") }, func() {
				e.ok("rollback", "src")
				e.apply(nil, "--wait")
			})
			step("the upgrade after it")(upgrade("{global: {version: 3}, more: true}"))

			failing := pair.model.files("{global: {version: 4}, more: true, fails: true}")
			pair.helm.write(failing)
			pair.compareHooks("the failed upgrade", func() { pair.helm.helm("upgrade", "src", "src") }, func() { e.applyFails(failing) })
			step("its fix")(upgrade("{global: {version: 5}, more: true}"))

			pair.compareHooks("the removal", func() { pair.helm.helmOK("uninstall", "src") }, func() { e.ok("teardown", "src", "--yes") })
			if left := slices.DeleteFunc(e.objectsLeft(), pair.isUnowned); len(left) > 0 {
				t.Errorf("the removal has left %q", left)
			}
		})
	}
}

func (p twins) hook(ref string) (hookModel, bool) {
	i := slices.IndexFunc(p.model.hooks, func(h hookModel) bool { return h.ref() == ref })
	if i < 0 {
		return hookModel{}, false
	}
	return p.model.hooks[i], true
}

// isUnowned reports whether a line of objectsLeft is that of a hook which trimtab test makes, or which the chart may have dropped.
func (p twins) isUnowned(line string) bool {
	kind, name, _ := strings.Cut(line, "/")
	hook, _ := p.hook(resources[kind] + "/" + name)
	return slices.Contains(hook.events, "test") || !hook.isMadeAnew() && (hook.condition != "" || hook.folder == "charts/sometimes/")
}

func (p twins) compareHooks(step string, withHelm, withTrimtab func()) {
	p.trimtab.Helper()
	helms, trimtabs := p.helm.countRequests(), p.trimtab.countRequests()
	withHelm()
	withTrimtab()
	want, got := p.story(helms), p.story(trimtabs)
	p.trimtab.Logf("%s: %s", step, strings.Join(want, ", "))
	if !slices.Equal(got, want) {
		p.trimtab.Fatalf("in %s, helm did\n  %s\nand trimtab did\n  %s", step, strings.Join(want, ", "), strings.Join(got, ", "))
	}
}

// story lists the hooks that were made, those that their policy deleted, and between them the writes to the chart's other objects.
func (p twins) story(r requests) (told []string) {
	made := map[string]bool{}
	writes := r.writes()
	for i, q := range writes {
		ref := q.Object.Resource + "/" + q.Object.Name
		hook, isHook := p.hook(ref)
		// helm deletes a hook before it makes it, whether or not it is there.
		isReplaced := i+1 < len(writes) && writes[i+1].Object == q.Object && writes[i+1].Verb != "delete" && !made[ref]
		switch {
		case strings.HasPrefix(q.Object.Name, "of-") && (q.Verb == "patch" || q.Object.Name == "of-top"):
			if len(told) == 0 || told[len(told)-1] != "the objects" {
				told = append(told, "the objects")
			}
		case !isHook || !hook.isMadeAnew():
		case q.Verb == "patch" && strings.Contains(q.URI, "force="): // any other only changes its labels
			made[ref] = hook.deletesItself()
			told = append(told, ref)
		case q.Verb == "delete" && made[ref] && !isReplaced:
			made[ref] = false
			told = append(told, "delete "+ref)
		}
	}
	return told
}

// objectsLeft describes those of a generated chart that are in the test's namespace.
func (e *env) objectsLeft() (left []string) {
	e.Helper()
	const format = `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.data.k}{.metadata.ownerReferences[*].kind}{"\n"}{end}`
	for line := range strings.Lines(e.kubectl("", "get", "jobs,pods,configmaps,serviceaccounts", "--output", format)) {
		line = strings.TrimSpace(line)
		if line != "ServiceAccount/default" && line != "ConfigMap/kube-root-ca.crt" && !strings.HasSuffix(line, " Job") {
			left = append(left, line)
		}
	}
	return left
}

// compareObjects passes over what helm leaves and trimtab prunes: the runs that
// the chart no longer has, and what the upgrade that failed has added.
func (p twins) compareObjects(step string) {
	p.trimtab.Helper()
	hooks := p.helm.helmOK("get", "hooks", "src")
	isDropped := func(line string) bool {
		kind, name, _ := strings.Cut(line, "/")
		return name == "numbered-5" || (kind == "Job" || kind == "Pod") && !strings.Contains(hooks, fmt.Sprintf("kind: %s\nmetadata: {name: %q,", kind, name))
	}
	want := slices.DeleteFunc(p.helm.objectsLeft(), isDropped)
	if got := slices.DeleteFunc(p.trimtab.objectsLeft(), isDropped); !slices.Equal(got, want) {
		p.trimtab.Fatalf("after %s, helm has\n  %s\nand trimtab has\n  %s", step, strings.Join(want, ", "), strings.Join(got, ", "))
	}
}
