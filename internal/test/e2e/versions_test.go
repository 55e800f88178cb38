package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const theWidget = widgetKind + "/w"

// widgetVersions is a CRD that stores v0, so that the others may come and go. A name that starts with - is not served.
func widgetVersions(names ...string) string {
	versions := []string{"{name: v0, served: false, storage: true, " + anything + "}"}
	for _, name := range names {
		name, withdrawn := strings.CutPrefix(name, "-")
		versions = append(versions, fmt.Sprintf("{name: %s, served: %t, storage: false, %s}", name, !withdrawn, anything))
	}
	return crd(versions...)
}

func widgetAt(version, name, spec string) string {
	return object("$NS.example.com/"+version, "Widget", name, "spec: "+spec)
}

// servesWidgets waits until the server answers for exactly those of v1 and v2.
func (e *env) servesWidgets(versions ...string) {
	e.Helper()
	e.eventually(fmt.Sprint("the served versions are ", versions), func() bool {
		listed, _ := e.kubectlCommand("get", "--raw", "/apis/$NS.example.com").Output()
		for _, version := range []string{"v1", "v2"} {
			wanted := strings.Contains(fmt.Sprint(versions), version)
			answers := e.kubectlCommand("get", "--raw", "/apis/$NS.example.com/"+version+"/widgets").Run() == nil
			if answers != wanted || strings.Contains(string(listed), ".com/"+version) != wanted {
				return false
			}
		}
		return true
	})
	_, _, err := e.client.Kinds(e.Context(), time.Now())
	e.check(err)
}

func TestAnObjectChangesInPlaceAfterItsVersionHasGone(t *testing.T) {
	for name, c := range map[string]struct {
		versions []string
		// written is true if somebody writes to the object afterwards, for which the server forgets who owns what.
		written bool
	}{
		"dropped":             {versions: []string{"v2"}},
		"dropped and written": {versions: []string{"v2"}, written: true},
		"not served":          {versions: []string{"-v1", "v2"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.kubectl(widgetVersions("v1"), "apply", "-f", "-")
			e.servesWidgets("v1")
			e.apply(files{"a.yaml": docs(stay, widgetAt("v1", "w", "{a: 1, old: 1}"), widgetAt("v1", "gone", "{}"))})
			e.patch(theWidget, "operator", `{"spec": {"theirs": 1}}`)
			uid := e.uid(theWidget)
			e.kubectl(widgetVersions(c.versions...), "apply", "-f", "-")
			e.servesWidgets("v2")
			if c.written {
				e.patch(theWidget, "operator", `{"spec": {"theirs": 1}, "status": {"seen": 1}}`)
			}

			e.write(files{"a.yaml": docs(configMap("stay", "2"), widgetAt("v2", "w", "{a: 2}"))})
			before := e.countRequests()
			shown := e.exits(1, "diff", "src")
			e.contains(shown, "Widget/$NS/w would be configured", "-  old: 1", "+  a: 2", "Widget/$NS/gone would be pruned")
			testenv.Lacks(t, shown, "-  theirs")
			e.none("writes of a diff", before.writes())
			e.apply(nil)
			e.is(theWidget, ".spec", `{"a":2,"theirs":1}`)
			e.stillIs(theWidget, uid)
			e.absent(widgetKind + "/gone")
			e.ok("diff", "src")
		})
	}
}

func TestOneCommitMovesACRDAndItsObjectsToAnotherVersion(t *testing.T) {
	for _, how := range []string{"apply", "run"} {
		t.Run(how, func(t *testing.T) {
			e := setUp(t)
			r := e.remote()
			if how == "run" {
				r.push(files{"stay.yaml": stay})
				e.run(r.URL)
			}
			deliver := func(content files) {
				revision := r.push(content)
				if how == "apply" {
					e.ok("apply", r.URL)
				}
				e.reaches("src", "Synced", revision, "0 held")
			}
			deliver(files{"a.yaml": docs(widgetVersions("v1"), widgetAt("v1", "w", "{a: 1, old: 1}"), widgetAt("v1", "gone", "{}"))})
			e.patch(theWidget, "operator", `{"spec": {"theirs": 1}}`)
			uid := e.uid(theWidget)

			moved := files{"a.yaml": docs(widgetVersions("v2"), widgetAt("v2", "w", "{a: 2}"))}
			e.write(moved)
			e.contains(e.exits(1, "diff", "src", "--name=src"), "Widget/$NS/w would be configured")
			deliver(moved)
			e.servesWidgets("v2")
			e.is(theWidget, ".spec", `{"a":2,"theirs":1}`)
			e.stillIs(theWidget, uid)
			e.vanishes(widgetKind + "/gone")
			if how == "run" {
				e.patch(theWidget, "kubectl-edit", `{"spec": {"a": 9}}`)
				e.becomes(theWidget, ".spec.a", "2")
			}
		})
	}
}

func TestAnObjectMovesToAVersionWithOtherFields(t *testing.T) {
	e := setUp(t)
	version := func(name string, stored bool, fields ...string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s: {type: integer}}}}}}}",
			name, stored, strings.Join(fields, ": {type: integer}, "))
	}
	e.apply(files{"crd.yaml": crd(version("v1", true, "old", "theirs")), "w.yaml": widgetAt("v1", "w", "{old: 1}")})
	e.patch(theWidget, "operator", `{"spec": {"theirs": 1}}`)
	uid := e.uid(theWidget)
	e.apply(files{"crd.yaml": crd(version("v1", false, "old", "theirs"), version("v2", true, "new", "theirs"))})
	e.servesWidgets("v1", "v2")
	e.write(files{"w.yaml": widgetAt("v2", "w", "{new: 1}")})
	e.contains(e.exits(1, "diff", "src"), "+  new: 1")
	e.apply(nil)
	e.is(theWidget, ".spec", `{"new":1,"theirs":1}`)
	e.stillIs(theWidget, uid)

	refusal := e.applyFails(files{"crd.yaml": crd(version("v2", true, "new", "theirs"))})
	e.contains(refusal, "storedVersions", "served: false")
	testenv.Lacks(t, refusal, "trimtab.dev/force")
}

func TestARollbackAndARepairOutliveTheVersionOfTheirOutput(t *testing.T) {
	e := setUp(t)
	e.kubectl(widgetVersions("v1", "v2"), "apply", "-f", "-")
	e.servesWidgets("v1", "v2")
	r, _ := e.serving(files{"a.yaml": widgetAt("v1", "w", "{a: 1}")})
	e.reaches("src", "Synced Healthy")
	uid := e.uid(theWidget)
	e.reaches("src", r.push(files{"a.yaml": widgetAt("v2", "w", "{a: 2, b: 2}")}), "Synced Healthy")
	e.kubectl(widgetVersions("v2"), "apply", "-f", "-")
	e.servesWidgets("v2")

	e.ok("rollback", "src")
	e.becomes(theWidget, ".spec", `{"a":1}`)
	e.patch(theWidget, "kubectl-edit", `{"spec": {"a": 9}}`)
	e.becomes(theWidget, ".spec", `{"a":1}`)
	e.stillIs(theWidget, uid)
}

func TestARollbackAcrossAMoveOfTheAppsOwnCRD(t *testing.T) {
	e := setUp(t)
	version := func(name string, served, stored bool) string {
		return fmt.Sprintf("{name: %s, served: %t, storage: %t, %s}", name, served, stored, anything)
	}
	r, _ := e.serving(files{"a.yaml": docs(crd(plainV1), widgetAt("v1", "w", "{a: 1}"))})
	e.reaches("src", "Synced Healthy")
	uid := e.uid(theWidget)
	moved := docs(crd(version("v1", false, false), version("v2", true, true)), widgetAt("v2", "w", "{a: 2}"))
	e.reaches("src", r.push(files{"a.yaml": moved}), "Synced Healthy")
	e.ok("rollback", "src")
	e.eventually("the object is rolled back", func() bool {
		spec, _ := e.kubectlCommand("get", "--raw", "/apis/$NS.example.com/v2/namespaces/$NS/widgets/w").Output()
		return containsAll(string(spec), []string{`"spec":{"a":1}`, uid})
	})
}
