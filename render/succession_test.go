package render_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestAReleaseSucceedsOneWhoseSubstanceItKeeps(t *testing.T) {
	for _, c := range []struct {
		kept, added string
		succeeds    bool
	}{
		{"", "", false},
		{"", "ConfigMap", false},
		{"ConfigMap", "Secret", true},
		{"ConfigMap", "Secret Service", false},
		{"StatefulSet.apps", "ConfigMap Secret Service", true},
		{"PersistentVolumeClaim", "ConfigMap Secret Service", true},
		{"ServiceAccount ClusterRole.rbac.authorization.k8s.io", "Deployment.apps", false},
		{"ServiceAccount ClusterRole.rbac.authorization.k8s.io", "", true},
		{"Cluster.postgresql.cnpg.io", "Secret ServiceAccount", true},
	} {
		objects := func(kinds string) (all []render.Object) {
			for kind := range strings.FieldsSeq(kinds) {
				all = append(all, render.Object{GroupVersionKind: schema.ParseGroupKind(kind).WithVersion("v1")})
			}
			return all
		}
		had := func(o render.Object) bool { return slices.Contains(strings.Fields(c.kept), o.GroupKind().String()) }
		if got := render.Succeeds(objects(c.kept+" "+c.added), had); got != c.succeeds {
			t.Errorf("with %q kept and %q added, Succeeds is %t", c.kept, c.added, got)
		}
	}
}

func TestValuesThatWereStoredWithoutTheirOwnersGoToNoNewRelease(t *testing.T) {
	chart := drawing("a.yaml", configMap("a")+"data: {DB_PASSWORD: '{{ randAlphaNum 16 }}'}")
	for _, isNew := range []bool{false, true} {
		d := newDestination(t)
		first := d.sync(theChart, chart)
		var memos map[string]json.RawMessage
		testenv.Check(t, json.Unmarshal(d.memo, &memos))
		delete(memos, "owners")
		d.memo, _ = json.Marshal(memos)

		r := d.renderer()
		r.resolver.IsNew = func(string, []render.Object) bool { return isNew }
		second, err := r.declared(t, theChart, chart)
		testenv.Check(t, err)
		if isFresh := objectsOf(first) != objectsOf(second); isFresh != isNew {
			t.Errorf("for a release whose IsNew is %t, the password went from %s to %s", isNew, objectsOf(first), objectsOf(second))
		}
	}
}
