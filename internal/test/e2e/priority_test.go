package e2e

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

const (
	priorityKind = "PriorityClass.scheduling.k8s.io/"
	plainClass   = "value: 1"
	defaultClass = "value: 1\nglobalDefault: true"
)

func priorityClass(name, body string) string {
	return object("scheduling.k8s.io/v1", "PriorityClass", name, body)
}

// A cluster has only one default, so these take turns on a control plane of their own.
func TestTheRoleOfTheDefaultPriorityClass(t *testing.T) {
	t.Parallel()
	box := ownSandbox(t, sandbox.Options{})
	run := func(name string, test func(e *env)) {
		t.Run(name, func(t *testing.T) {
			e := setUpOn(t, box)
			defer e.kubectl("", "delete", "priorityclass", "a", "b", "--ignore-not-found")
			test(e)
		})
	}
	run("is kept through a rename and a recreation", renamesTheDefaultClass)
	run("passes between two Apps", handsOverTheDefaultRole(folders, "a"))
	run("passes to an App that the giver depends on", handsOverTheDefaultRole(docs(app("a", "dependsOn: [b]"), app("b", "")), "a"))
	run("passes within an App", handsOverTheDefaultRole("", "a"))
	run("passes to an earlier wave", handsOverTheDefaultRole("", annotated("a", "argocd.argoproj.io/sync-wave: '1'")))
	run("passes to an earlier wave while its App is renamed", handsOverTheDefaultRoleInARename)
	run("is left to its taker in a rollback", rollsBackWithoutTheDefaultRole)
}

func renamesTheDefaultClass(e *env) {
	class := func(name, value string) files {
		return files{"a.yaml": docs(stay, priorityClass(annotated(name, force), "globalDefault: true\nvalue: "+value))}
	}
	e.apply(class("a", "1"))
	e.apply(class("b", "1"))
	e.absent(priorityKind + "a")
	e.apply(class("b", "2"))
	e.is(priorityKind+"b", ".value", "2")
}

// handsOverTheDefaultRole passes the role from the class a to b and back. giver is the name of a, with its annotations.
func handsOverTheDefaultRole(apps, giver string) func(e *env) {
	return func(e *env) {
		if apps != "" {
			e.write(files{"trimtab.yaml": apps})
		}
		classes := func(a, b string) files {
			return files{"a/a.yaml": priorityClass(giver, a), "b/b.yaml": priorityClass("b", b)}
		}
		e.apply(classes(defaultClass, plainClass))
		uid := e.uid(priorityKind + "a")

		e.apply(classes(plainClass, defaultClass))
		e.is(priorityKind+"a", ".globalDefault", "")
		e.is(priorityKind+"b", ".globalDefault", "true")
		e.ok("diff", "src")

		e.apply(classes(defaultClass, plainClass))
		e.is(priorityKind+"a", ".globalDefault", "true")
		e.is(priorityKind+"b", ".globalDefault", "")
		e.stillIs(priorityKind+"a", uid)

		e.contains(e.applyFails(classes(defaultClass, defaultClass)), "PriorityClass/a asks for the role of the global default too")
		e.is(priorityKind+"a", ".globalDefault", "true")
	}
}

func handsOverTheDefaultRoleInARename(e *env) {
	giver := annotated("a", "argocd.argoproj.io/sync-wave: '1'")
	classes := func(app, a, b string) files {
		return files{"trimtab.yaml": appAt(app, "a", ""), "a/a.yaml": docs(priorityClass(giver, a), priorityClass("b", b))}
	}
	e.apply(classes("old", defaultClass, plainClass))
	e.apply(classes("new", plainClass, defaultClass))
	e.is(priorityKind+"a", ".globalDefault", "")
	e.is(priorityKind+"b", ".globalDefault", "true")
}

func rollsBackWithoutTheDefaultRole(e *env) {
	e.write(files{"trimtab.yaml": folders})
	e.apply(files{"a/a.yaml": priorityClass("a", defaultClass), "b/b.yaml": priorityClass("b", plainClass)}, "--wait")
	e.apply(files{"a/a.yaml": priorityClass("a", plainClass+"\ndescription: bad"), "b/b.yaml": priorityClass("b", defaultClass)}, "--wait")

	e.ok("rollback", "a")
	e.contains(e.apply(nil, "--wait"), "without the role of the global default")
	e.is(priorityKind+"a", ".description", "")
	e.is(priorityKind+"a", ".globalDefault", "")
	e.is(priorityKind+"b", ".globalDefault", "true")

	e.ok("rollback", "b")
	e.apply(nil, "--wait")
	e.is(priorityKind+"a", ".globalDefault", "true")
	e.is(priorityKind+"b", ".globalDefault", "")
}
