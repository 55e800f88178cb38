package helmrelease

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

const stays = `---
# Source: web/templates/empty.yaml
---
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: "1"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {k: drawn}}
`

func rendered(t *testing.T, release, kind, name, value string) render.Object {
	encoded, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]string{"name": name}, "data": map[string]string{"k": value}})
	testenv.Check(t, err)
	return render.Object{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: kind}, Name: name, Release: release, JSON: encoded}
}

func TestAReleaseEqualsTheObjectsThatHelmHasApplied(t *testing.T) {
	const template = "shop/web/1"
	objects, err := objectsIn(stays, "shop")
	testenv.Check(t, err)
	release := &Release{namespace: "shop", name: "web", settled: true, objects: objects}
	same := rendered(t, template, "ConfigMap", "a", "1")
	login := rendered(t, template, "Secret", "login", "recovered")
	login.Generated = []string{"k"}
	for what, c := range map[string]struct {
		objects []render.Object
		equal   bool
		left    string
	}{
		"the same":             {[]render.Object{same, login}, true, ""},
		"a manifest beside":    {[]render.Object{same, login, rendered(t, "", "ConfigMap", "b", "")}, true, ""},
		"one more in a chart":  {[]render.Object{same, login, rendered(t, template, "ConfigMap", "b", "")}, false, ""},
		"another value":        {[]render.Object{rendered(t, template, "ConfigMap", "a", "2"), login}, false, ""},
		"another set password": {[]render.Object{same, rendered(t, template, "Secret", "login", "set")}, false, ""},
		"none":                 {nil, false, "also has ConfigMap/a, Secret/login, which"},
	} {
		left := strings.Join(release.Leftovers(c.objects), "\n")
		if release.Equals(c.objects) != c.equal || !strings.Contains(left, c.left) || (left == "") != (c.left == "") {
			t.Errorf("%s: equal is %t, and it says %q", what, release.Equals(c.objects), left)
		}
	}
	release.settled = false
	if release.Equals([]render.Object{same, login}) {
		t.Error("a release whose upgrade has failed needs no other")
	}
}
