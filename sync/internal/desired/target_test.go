package desired

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

var builder = Builder{Digester: Digester("key")}

func rendered(text string) render.Object {
	o := render.Object{Position: "all.yaml:1", JSON: []byte(text)}
	o.GroupVersionKind = o.Content().GroupVersionKind()
	o.Name = o.Content().GetName()
	return o
}

func TestAFaultInAManifestWithSecretValuesQuotesNone(t *testing.T) {
	const manifest = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": {"argocd.argoproj.io/sync-wave": %q}}}`
	o := rendered(fmt.Sprintf(manifest, "hunter2secret"))
	o.StandIn = fmt.Appendf(nil, manifest, "standinvalue")
	o.Sensitive = true
	failure := fmt.Sprint(builder.Target(render.App{}, &render.Output{Objects: []render.Object{o}}, nil).Err)
	if strings.Contains(failure, "hunter2secret") || !strings.Contains(failure, "sync-wave") {
		t.Errorf("got %s", failure)
	}
}

func TestABundleKnowsItsSecretValues(t *testing.T) {
	secret := rendered(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"password": "hunter2secret"}}`)
	b, err := builder.Bundle(&render.Output{Objects: []render.Object{secret}, Secrets: []string{"decrypted-value"}}, render.AppSpec{})
	testenv.Check(t, err)
	if got := b.Secrets().Scrub("neither hunter2secret nor decrypted-value"); strings.Contains(got, "hunter2") || strings.Contains(got, "decrypted") {
		t.Errorf("got %s", got)
	}
	standIn, known := WithStandIns(secret)
	if !b.Objects[0].HoldsSecrets() || !known || bytes.Contains(standIn.JSON, []byte("hunter2")) {
		t.Errorf("the stand-in is %s", standIn.JSON)
	}
}

func TestAnAppsOwnHealthRuleJudgesOnlyItsKind(t *testing.T) {
	var app render.App
	testenv.Check(t, yaml.Unmarshal([]byte(`health: [{kind: Widget, healthy: "self.status.ready"}]`), &app.Spec))
	target := builder.Target(app, &render.Output{}, nil)
	for kind, want := range map[string]health.State{"Widget": health.Progressing, "Gadget": health.Healthy} {
		custom := rendered(`{"apiVersion": "example.com/v1", "kind": "` + kind + `", "status": {"ready": false}}`).Content()
		if got := target.Judge(&observed.Object{Custom: custom}).State; got != want {
			t.Errorf("a %s is %s, want %s", kind, got, want)
		}
	}
}

func TestAShiftTellsAMoveFromAChange(t *testing.T) {
	versioned := func(versions ...string) *Target {
		target := declaring(versions...)
		for _, o := range target.Bundle.Objects {
			o.Digest = strings.Repeat(o.Manifest.Name, 8)
		}
		return target
	}
	pin := inventory.Pin{Objects: versioned("a", "b").Versions().String()}
	for want, apps := range map[string]map[string]*Target{
		"{false bbbbbbbb false}": {"web": versioned("a"), "other": versioned("b")},
		"{false  true}":          {"web": versioned("a")},
		"{true  false}":          {"web": versioned("a", "b", "c")},
	} {
		if got := fmt.Sprint(new(State).Next(Statement{Apps: apps}, nil).ShiftOf("web", pin, nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARecordThatIsSavedLateStillGivesItsObjects(t *testing.T) {
	before := new(State).Next(Statement{Apps: map[string]*Target{"new": declaring("a")}}, nil)
	old := &inventory.Record{App: "old", Entries: []inventory.Entry{{Key: configMapNamed("a").Key()}}}
	after := before.WithRecord(old, map[string]*inventory.Record{"old": old})
	if !after.Moves.CarriesOn("new", "old") || len(before.Moves.Takers) > 0 {
		t.Errorf("the moves were %v, and are %v", before.Moves, after.Moves)
	}
	if after.WithRecord(old, map[string]*inventory.Record{"old": old}) != after {
		t.Error("a record that tells nothing new has made a new state")
	}
}
