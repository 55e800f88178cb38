package render_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func declare(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: trimtab.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}

// memoryFiles is a source with no links.
type memoryFiles struct{ fstest.MapFS }

func (memoryFiles) Digest(string) string                { return "" }
func (memoryFiles) Resolve(name string) (string, error) { return name, nil }

func withConfig(config string) memoryFiles {
	m := fstest.MapFS{"deploy/trimtab.yaml": {Data: []byte(config)}}
	for _, name := range []string{"apps/web/a", "apps/My_API/a", "apps/db/a", "apps/.old/a", "apps/file", "teams/red/env-eu/a"} {
		m["deploy/"+name] = &fstest.MapFile{}
	}
	return memoryFiles{m}
}

func TestAppsAndAppSetsAreDeclared(t *testing.T) {
	apps, err := render.Apps(withConfig(strings.Join([]string{
		declare("App", "web", "{path: ../elsewhere, namespace: shop}"),
		declare("AppSet", "all", "{paths: [apps/*], exclude: [apps/web]}"),
		declare("AppSet", "teams", "{paths: [teams/*/env-*], name: '{2}-{1}', template: {namespace: '{1}'}}"),
	}, "---\n")), "deploy", "source")
	testenv.Check(t, err)
	var got strings.Builder
	for _, a := range apps {
		fmt.Fprintf(&got, "%s %s %q %q %s %v\n", a.Name, a.Spec.Path, a.Spec.Namespace, a.Set, a.Position, a.Err)
	}
	want := `web elsewhere "shop" "" deploy/trimtab.yaml:1 <nil>
my-api deploy/apps/My_API "" "all" deploy/trimtab.yaml:6 <nil>
db deploy/apps/db "" "all" deploy/trimtab.yaml:6 <nil>
eu-red deploy/teams/red/env-eu "red" "teams" deploy/trimtab.yaml:11 <nil>
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestAPathWithoutTheFileIsOneApp(t *testing.T) {
	apps, err := render.Apps(withConfig(""), "deploy/apps/", "source")
	if err != nil || len(apps) != 1 || apps[0].Name != "source" || apps[0].Spec.Path != "deploy/apps" {
		t.Errorf("%+v, %v", apps, err)
	}
	_, err = render.Apps(withConfig(""), "depoly", "source")
	testenv.Fails(t, err, "depoly is not in the source", "teardown")
}

func TestAFaultInOneSpecFailsThatAppAlone(t *testing.T) {
	for spec, want := range (files{
		"{path: a, namespce: b}":  `unknown field "spec.namespce"`,
		"{path: a, prune: false}": "spec.prune has a bool where text is wanted",
		"{path: a, prune: some}":  "must be safe, all, hold or none",
		"{}":                      "spec.path is missing",
		"{path: ../../a}":         "outside the source",
		"{path: a, namespace: A}": "not a valid namespace",
		"{path: a, ignore: [{paths: [spec.replicas]}]}":    "not a JSON pointer",
		"{path: a, health: [{kind: A, healthy: 'self.'}]}": "health[0].healthy",
		"{path: a, health: [{kind: A, healthy: '1'}]}":     "must give a bool",
	}) {
		apps, err := render.Apps(withConfig(declare("App", "good", "{path: .}")+"---\n"+declare("App", "bad", spec)), "deploy", "source")
		testenv.Check(t, err)
		testenv.Check(t, apps[0].Err)
		testenv.Fails(t, apps[1].Err, "deploy/trimtab.yaml:6: App bad", want)
	}
}

func TestAFaultThatHidesAppsIsAnErrorOfTheSource(t *testing.T) {
	for config, want := range (files{
		"{":                                   "invalid YAML",
		"kind: App":                           "apiVersion",
		declare("Ap", "a", "{}"):              "must be App, AppSet or Pool",
		declare("App", "Web", "{}"):           "not a valid name",
		declare("AppSet", "a", "{path: [a]}"): "unknown field",
		declare("AppSet", "a", "{paths: [apps/**]}"):             "may use only *",
		declare("AppSet", "a", "{paths: [apps/*], name: '{2}'}"): "{2} is used",
		declare("AppSet", "a", "{paths: [apps/*], name: same}"):  "has the name of one at",
	}) {
		_, err := render.Apps(withConfig(config), "deploy", "source")
		testenv.Fails(t, err, "deploy/trimtab.yaml:", want)
	}
}

func FuzzApps(f *testing.F) {
	f.Add(declare("App", "a", "{path: a, ignore: [{paths: [/a]}], rollout: {timeout: 1s}}"))
	f.Add(declare("AppSet", "a", "{paths: ['*/*'], exclude: [a], name: 'x{1}{2}', template: {path: '{1}'}}"))
	f.Fuzz(func(t *testing.T, config string) {
		apps, err := render.Apps(withConfig(config), "deploy", "source")
		if err != nil && !strings.HasPrefix(err.Error(), "deploy/trimtab.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, a := range apps {
			if naming.Check(a.Name) != nil || a.Err == nil && !fs.ValidPath(a.Spec.Path) {
				t.Errorf("accepted %+v", a)
			}
		}
	})
}

func TestATemplatesPathCannotBeAbsolute(t *testing.T) {
	apps, err := render.Apps(withConfig(declare("AppSet", "all", "{paths: [apps/db], template: {path: /a}}")), "deploy", "source")
	testenv.Check(t, err)
	testenv.Fails(t, apps[0].Err, "template.path /a is outside the source")
}

func TestEveryProblemOfASpecIsListedAtOnce(t *testing.T) {
	apps, err := render.Apps(withConfig(declare("App", "web", `
  prune: some
  rollout: {order: [eu, []], windows: [{cron: "0 9 * * *"}]}
  health: [{kind: Database}]
  helm: {repo: "git://user:hunter2@charts.example"}
  overrides: [{namespace: eu}]`)), "deploy", "source")
	testenv.Check(t, err)
	want := []string{
		"deploy/trimtab.yaml:1: App web: spec.path is missing; give the App's folder, or . for this one",
		`prune is "some", but must be safe, all, hold or none`,
		"rollout.order[1].clusters is empty; to delete the App everywhere, remove it",
		"rollout.windows[0]: duration must be above zero",
		"health[0].healthy is missing; give an expression such as self.status.phase == 'Ready'",
		"helm.repo needs helm.chart",
		"helm.repo must start with https://, http:// or oci://",
		"overrides[0].clusters or clusterSelector is missing",
	}
	if got := fmt.Sprint(apps[0].Err); got != strings.Join(want, "; ") {
		t.Errorf("got %s", got)
	}
}

func TestANameThatYAMLReadsAsNoTextMustBeQuoted(t *testing.T) {
	for _, name := range []string{"y", "12"} {
		_, err := render.Apps(withConfig(declare("App", name, "{path: a}")), "deploy", "source")
		if got := fmt.Sprint(err); got != "deploy/trimtab.yaml:1: metadata.name is not text; quote it" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestEveryProblemOfAPoolIsListedAtOnce(t *testing.T) {
	for spec, want := range (files{
		"{path: a, minIdle: 1}":                       "spec.max must be from 1 to 1000",
		"{path: a, max: 1, minIdle: 2, namespace: A}": `spec.minIdle must be from 0 to spec.max; namespace "A" is not a valid namespace name`,
		"{max: 1, claimTTL: -1h}":                     "spec.path is missing; give the folder of its template; spec.claimTTL is negative",
		"{path: /a, max: 1, domain: A}":               `spec.path /a is outside the source; spec.domain "A" is not a domain such as pool.example.com`,
	}) {
		pools, err := render.Pools(withConfig(declare("Pool", "warm", spec)), "deploy")
		testenv.Check(t, err)
		if got := fmt.Sprint(pools[0].App.Err); got != "deploy/trimtab.yaml:1: Pool warm: "+want {
			t.Errorf("%s: got %s", spec, got)
		}
	}
}
