package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// thing is a plain object of the fault test, which holds no data. Its kind follows from its number.
type thing struct {
	app   string
	value int
}

// model is what a commit declares, by number.
type model map[int]thing

var (
	plainKinds = []string{"ConfigMap", "Secret", "Service", "Deployment.apps", widgetKind}
	plainApps  = []string{"a", "b", "c", "d"}
	badService = service("bad", "[{port: -1}]")
)

const plainThings = 20

func (th thing) manifest(n int) string {
	name := annotated(fmt.Sprint("o", n), fmt.Sprintf("value: '%d'", th.value))
	return []string{
		configMap(name, ""), object("v1", "Secret", name, "stringData: {k: secret-value}"), service(name, "[{port: 80}]"),
		workload{name: name, spec: "replicas: 0"}.deployment(), widget(name, "{}"),
	}[n%len(plainKinds)]
}

// files writes a model. An App exists while it has an object, and prunes with
// the holds off, since these commits would rightly meet them.
func (m model) files() (content files, apps []string) {
	content, apps = files{"base/a.yaml": crd(plainV1)}, []string{app("base", "")}
	for _, name := range plainApps {
		var manifests []string
		for _, n := range slices.Sorted(maps.Keys(m)) {
			if m[n].app == name {
				manifests = append(manifests, m[n].manifest(n))
			}
		}
		content[name+"/objects.yaml"], content[name+"/bad.yaml"] = docs(manifests...), remove
		if manifests != nil {
			apps = append(apps, app(name, "prune: all"))
		}
	}
	return content, apps
}

// changePlain adds, changes, removes and moves some objects, or reverts to an earlier commit's.
func (s *storm) changePlain() {
	m := maps.Clone(s.current())
	for range 1 + s.random.IntN(6) {
		n := s.random.IntN(plainThings)
		th, declared := m[n]
		switch {
		case !declared:
			m[n] = thing{pick(s, plainApps), s.commits}
		case s.random.IntN(3) == 0:
			delete(m, n)
		case s.random.IntN(2) == 0:
			m[n] = thing{pick(s, plainApps), th.value}
		default:
			m[n] = thing{th.app, s.commits}
		}
	}
	if s.random.IntN(6) == 0 {
		m = pick(s, s.history[max(0, len(s.history)-4):])
	}
	s.history = append(s.history, m)
	maps.DeleteFunc(s.uids, func(n int, _ string) bool { return m[n].app == "" })
}

// breakHead pushes a commit that changes and removes an App's objects but is
// bad, and checks that through one more outage none of it is applied.
func (s *storm) breakHead() {
	good, bad := s.current(), maps.Clone(s.current())
	if len(good) == 0 {
		return
	}
	kept := pick(s, slices.Sorted(maps.Keys(good)))
	name := good[kept].app
	maps.DeleteFunc(bad, func(_ int, th thing) bool { return th.app == name })
	bad[kept] = thing{name, -1}
	damage, _ := bad.files()
	damage[name+"/bad.yaml"] = pick(s, []string{"kind: [", badService})
	s.push(damage)
	s.fault(outages)
	s.calm()
	s.reaches(name, "Failed", "bad.yaml")
	if why := s.plainDifference(); why != "" {
		s.Fatalf("after a bad commit: %s", why)
	}
}

// plainInventory compares the records of the plain Apps with the last good commit.
func (s *storm) plainInventory(records []*inventory.Record) string {
	recorded, want := map[string]string{}, map[string]string{}
	for _, record := range records {
		for _, entry := range record.Entries {
			if entry.Namespace == s.id {
				recorded[entry.Name] += record.App
			}
		}
	}
	for n, th := range s.current() {
		want[fmt.Sprint("o", n)] = th.app
	}
	if !maps.Equal(recorded, want) {
		return fmt.Sprintf("the inventory is %v, want %v", recorded, want)
	}
	return ""
}

// list returns the objects of some kinds in a namespace by name, less what Kubernetes puts in each.
func (s *storm) list(namespace string, kinds ...string) map[string]*unstructured.Unstructured {
	s.Helper()
	live := map[string]*unstructured.Unstructured{}
	for _, kind := range kinds {
		objects, _, err := s.client.List(s.Context(), kube.Query{Kind: s.ref(kind + "/any").Kind, Namespace: s.expand(namespace), Full: true})
		s.check(err)
		for _, object := range objects {
			live[object.Name] = object.Content()
		}
	}
	delete(live, "kube-root-ca.crt")
	return live
}

// plainDifference compares the whole namespace, labelled or not, with the last good commit.
func (s *storm) plainDifference() string {
	live := s.list("$NS", plainKinds...)
	var differences []string
	uids := map[int]string{}
	for n, th := range s.current() {
		name := fmt.Sprint("o", n)
		object := live[name]
		delete(live, name)
		if object != nil {
			uids[n] = string(object.GetUID())
		}
		if s.uids[n] != "" && uids[n] != s.uids[n] {
			s.Fatalf("%s stayed declared, but was deleted", name)
		}
		if object == nil || object.GetAnnotations()["value"] != fmt.Sprint(th.value) || marker.OwnerOf(object).App != th.app {
			differences = append(differences, fmt.Sprintf("%s is not %v", name, th))
		}
	}
	for name := range live {
		differences = append(differences, name+" is an orphan")
	}
	if differences == nil {
		s.uids = uids
	}
	return strings.Join(differences, "; ")
}
