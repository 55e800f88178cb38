package render_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

// destination holds the Secrets that renders have applied, and what they drew.
type destination struct {
	t       *testing.T
	secrets map[string]*corev1.Secret
	// foreign are not labelled as the App's.
	foreign map[string]bool
	memo    []byte
	reads   int
}

func newDestination(t *testing.T) *destination {
	return &destination{t: t, secrets: map[string]*corev1.Secret{}, foreign: map[string]bool{}}
}

func (d *destination) renderer() *testRenderer {
	r := renderer(d.t, render.Options{})
	r.resolver.Recall = func(context.Context, string) ([]byte, error) { return d.memo, nil }
	r.resolver.Remember = func(_ context.Context, _ string, drawn []byte) error {
		d.memo = drawn
		return nil
	}
	r.resolver.Secret = func(_ context.Context, _, namespace, name string) (*corev1.Secret, bool, error) {
		d.reads++
		return d.secrets[namespace+"/"+name], !d.foreign[namespace+"/"+name], nil
	}
	r.resolver.Read = func(_ context.Context, q render.Query) ([]byte, error) {
		if secret := d.secrets[q.Namespace+"/"+q.Name]; secret != nil {
			return json.Marshal(secret)
		}
		return nil, nil
	}
	return r
}

// sync renders an App as after a restart, and applies its Secrets.
func (d *destination) sync(spec string, content files) *render.Output {
	d.t.Helper()
	output, err := d.renderer().declared(d.t, spec, content)
	testenv.Check(d.t, err)
	for _, o := range output.Objects {
		if o.Kind != "Secret" {
			continue
		}
		secret, owned := &corev1.Secret{Data: map[string][]byte{}}, map[string]struct{}{}
		testenv.Check(d.t, json.Unmarshal(o.JSON, secret))
		for key, value := range secret.StringData {
			secret.Data[key] = []byte(value)
		}
		for key := range secret.Data {
			owned["f:"+key] = struct{}{}
		}
		encoded, _ := json.Marshal(map[string]map[string]struct{}{"f:data": owned})
		secret.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "trimtab", FieldsV1: metav1.NewFieldsV1(string(encoded))}}
		name := cmp.Or(o.Namespace, "default") + "/" + o.Name
		d.secrets[name], d.foreign[name] = secret, false
	}
	return output
}

// create makes the Secret db as somebody else would.
func (d *destination) create(data files) {
	secret := &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Data: map[string][]byte{}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	d.secrets["default/db"], d.foreign["default/db"] = secret, true
}

func (d *destination) value(key string) string { return string(d.secrets["default/db"].Data[key]) }

func (d *destination) has(key, want string) {
	d.t.Helper()
	if got := d.value(key); got != want {
		d.t.Errorf("%s is %q, want %q", key, got, want)
	}
}

func objectsOf(output *render.Output) string {
	var all []string
	for _, o := range output.Objects {
		all = append(all, string(o.JSON))
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

func (d *destination) same(got, want *render.Output) {
	d.t.Helper()
	if objectsOf(got) != objectsOf(want) {
		d.t.Errorf("got\n%s\nwant\n%s", objectsOf(got), objectsOf(want))
	}
}

const (
	theChart   = "{path: chart}"
	secretHead = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
)

// drawing is a chart with one template.
func drawing(file, template string) files {
	return rendertest.Chart("chart", "version: 1.0.0", files{"templates/" + file: template})
}

func TestAnOutputNamesItsChartsAndGeneratedKeys(t *testing.T) {
	d := newDestination(t)
	chart := drawing("a.yaml", `{{ $old := lookup "v1" "Secret" "default" "db" }}
`+secretHead+`stringData:
  plain: {{ randAlphaNum 8 | quote }}
  hashed: {{ randAlphaNum 8 | sha256sum | quote }}
  within: {{ printf "u:%s" (uuidv4) | b64enc }}
  looked: {{ if $old }}{{ $old.data.looked | b64dec }}{{ else }}{{ randAlpha 9 }}{{ end }}
  given: {{ "given" | default (randAlphaNum 8) }}
  salted: {{ htpasswd "u" "given" }}
  at: {{ now | quote }}`)
	for _, spec := range []string{theChart, theChart, "{path: chart, helm: {values: {a: 1}}}"} {
		output := d.sync(spec, chart)
		if got := fmt.Sprint(output.Charts, output.Objects[0].Generated); got != "[chart 1.0.0] [hashed looked plain within]" {
			t.Errorf("%s: %s", spec, got)
		}
	}
}

func TestWithNoMemoAChartRendersToWhatRuns(t *testing.T) {
	t.Parallel()
	const elsewhere = "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: copy}\ndata: {k: {{ print $p | quote }}}\n"
	for name, template := range map[string]string{
		"encoded":         `{{ $p := randAlphaNum 16 }}` + secretHead + `data: {k: {{ $p | b64enc }}}` + elsewhere,
		"encoded twice":   `{{ $p := randAlphaNum 16 }}` + secretHead + `data: {k: {{ $p | b64enc | b64enc }}}` + elsewhere,
		"bytes":           `{{ $p := randBytes 32 }}` + secretHead + `data: {k: {{ $p | quote }}}` + elsewhere,
		"in a URL":        `{{ $p := randAlpha 16 }}` + secretHead + `stringData: {k: "pg://u:{{ $p }}@db/{{ uuidv4 }}"}` + elsewhere,
		"cut and lowered": `{{ $p := uuidv4 | replace "-" "" | trunc 20 | upper }}` + secretHead + `stringData: {k: {{ quote $p }}}` + elsewhere,
		"shuffled":        `{{ $p := print (randAlpha 4) (randNumeric 8) | shuffle }}` + secretHead + `stringData: {k: {{ quote $p }}}` + elsewhere,
		"a number":        `{{ $p := randInt 1000 1000000 }}` + secretHead + `stringData: {k: {{ quote $p }}}` + elsewhere,
		"a key":           `{{ $p := genPrivateKey "ecdsa" }}` + secretHead + `data: {k: {{ b64enc $p }}}` + elsewhere,
		"in a file": `{{ $p := randAlpha 16 }}` + secretHead + "stringData:\n  k: |\n    a:\n      password: {{ $p }}\n    b:\n      password: {{ randAlpha 16 }}" +
			elsewhere,
		"with its hashes": `{{ $p := randAlpha 16 }}` + secretHead +
			`stringData: {k: {{ $p }}, sum: {{ sha1sum $p | quote }}, auth: {{ htpasswd "u" $p | quote }}, aes: {{ encryptAES "key" $p | quote }}}` + elsewhere,
		"certificates": `{{ $ca := genCA "ca" 30 }}{{ $tls := genSignedCert "db" (list "10.0.0.1") (list "db" "db.svc") 30 $ca }}{{ $p := $ca.Cert }}` + secretHead +
			`data: {ca.crt: {{ b64enc $p }}, tls.crt: {{ b64enc $tls.Cert }}, tls.key: {{ b64enc $tls.Key }}}` + elsewhere,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDestination(t)
			chart := func(file string) files {
				sum := configMap("sum") + `data: {k: {{ include (print $.Template.BasePath "/` + file + `") . | sha256sum | quote }}}`
				return merged(drawing(file, template), files{"chart/templates/m.yaml": sum})
			}
			first := d.sync(theChart, chart("a.yaml"))
			d.same(d.sync(theChart, chart("y.yaml")), first)
			d.memo = nil
			d.same(d.sync(theChart, chart("z.yaml")), first)
			clear(d.secrets)
			d.same(d.sync(theChart, chart("z.yaml")), first)
		})
	}
}

func TestAValueThatCannotBeRecoveredIsKept(t *testing.T) {
	d := newDestination(t)
	template := secretHead + `stringData: {sum: {{ randAlphaNum 16 | sha256sum | quote }}, auth: {{ htpasswd "u" (randAlphaNum 16) | quote }}, host: {{ .Values.host | quote }}}`
	d.sync(theChart, drawing("a.yaml", template))
	sum, auth := d.value("sum"), d.value("auth")
	testenv.Contains(t, describe(d.sync(theChart, drawing("b.yaml", template)), nil), "the key sum keeps the value that is in use")
	clear(d.secrets)
	d.sync("{path: chart, helm: {values: {host: new}}}", drawing("b.yaml", template))
	d.has("sum", sum)
	d.has("auth", auth)
	d.has("host", "new")
	d.sync(theChart, drawing("b.yaml", secretHead+`stringData: {sum: {{ "given" | default (randAlphaNum 16) }}}`))
	d.has("sum", "given")
}

func TestGitStillChangesWhatSurroundsAGeneratedValue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after, want string }{
		"the host of a URL": {`"pg://u:{{ $p }}@old"`, `"postgres://app:{{ $p }}@new"`, "postgres://app:$p@new"},
		"a setting of a file": {
			`"size: 1\npassword: {{ $p }}\n"`, `"password: {{ $p }}\nsize: 2\n"`, "password: $p\nsize: 2\n",
		},
	} {
		for _, lost := range []bool{false, true} {
			t.Run(fmt.Sprint(name, lost), func(t *testing.T) {
				d := newDestination(t)
				const start = "{{ $p := randAlphaNum 20 }}" + secretHead + "stringData:\n  k: "
				output := d.sync(theChart, drawing("a.yaml", start+c.before+"\n---\n"+configMap("p")+"data: {k: {{ quote $p }}}"))
				password := output.Objects[1].Content().Object["data"].(map[string]any)["k"].(string)
				if lost {
					d.memo = nil
				}
				d.sync(theChart, drawing("a.yaml", start+c.after))
				d.has("k", strings.ReplaceAll(c.want, "$p", password))
			})
		}
	}
	t.Run("a file gains its first secret", func(t *testing.T) {
		d := newDestination(t)
		d.sync(theChart, drawing("a.yaml", secretHead+`stringData: {k: "size: 1\nmode: old\n"}`))
		d.sync(theChart, drawing("a.yaml", secretHead+`stringData: {k: "size: 2\ncookie: {{ randAlphaNum 16 }}\n"}`))
		testenv.Contains(t, d.value("k"), "size: 2\ncookie: ")
	})
	t.Run("a given password is hashed anew", func(t *testing.T) {
		d := newDestination(t)
		chart := drawing("a.yaml", secretHead+`stringData: {k: {{ htpasswd "u" .Values.password | quote }}}`)
		d.sync("{path: chart, helm: {values: {password: one}}}", chart)
		before := d.value("k")
		d.memo = nil
		d.sync("{path: chart, helm: {values: {password: one}}}", chart)
		d.has("k", before)
		d.sync("{path: chart, helm: {values: {password: two}}}", chart)
		if d.value("k") == before {
			t.Error("the hash of the old password stays")
		}
	})
	t.Run("a user takes another's place", func(t *testing.T) {
		d := newDestination(t)
		chart := drawing("a.yaml", secretHead+`stringData:
  {{- $lines := list }}
  {{- range .Values.users }}{{ $p := randAlpha 16 }}{{ $lines = append $lines (htpasswd . $p) }}
  {{ . }}: {{ $p }}
  {{- end }}
  auth: {{ join "\n" $lines | quote }}`)
		d.sync("{path: chart, helm: {values: {users: [ann, bob]}}}", chart)
		ann, _, _ := strings.Cut(d.value("auth"), "\n")
		d.sync("{path: chart, helm: {values: {users: [ann, cy]}}}", chart)
		testenv.Contains(t, d.value("auth"), ann+"\ncy:")
	})
}

func TestACertificateIsRecoveredOnlyIfItStillFits(t *testing.T) {
	t.Parallel()
	const start = `{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "ca" 30 $key }}{{ $tls := genSignedCert "db" nil (list .Values.host) 30 $ca }}`
	const leaf = "data:\n  tls.crt: {{ b64enc $tls.Cert }}\n  tls.key: {{ b64enc $tls.Key }}\n"
	for name, c := range map[string]struct{ template, host string }{
		"another name":                  {strings.Replace(start, `genCAWithKey "ca" 30 $key`, `genCA "ca" 30`, 1) + secretHead + leaf + "  ca.crt: {{ b64enc $ca.Cert }}", "b"},
		"an authority in no Secret":     {start + secretHead + leaf + "---\n" + configMap("ca") + "data: {k: {{ quote $ca.Cert }}}", "a"},
		"an authority with another key": {start + secretHead + leaf + "  ca.crt: {{ b64enc $ca.Cert }}", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDestination(t)
			d.sync("{path: chart, helm: {values: {host: a}}}", drawing("a.yaml", c.template))
			before := maps.Clone(d.secrets["default/db"].Data)
			d.memo = nil
			d.sync("{path: chart, helm: {values: {host: "+c.host+"}}}", drawing("a.yaml", c.template))
			for key, value := range before {
				if d.value(key) == string(value) {
					t.Errorf("%s stays, and does not go with the rest", key)
				}
			}
		})
	}
}

const passwordAndURL = `{{ $p := .Values.password | default (randAlphaNum 16) }}` + secretHead + "stringData:\n  k: {{ $p }}\n---\n" +
	"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: url}\ndata: {url: \"pg://u:{{ $p }}@db\"}\n"

func TestOnlyAHandEditOfTheAppsOwnSecretIsDrift(t *testing.T) {
	d, chart := newDestination(t), drawing("a.yaml", passwordAndURL)
	d.sync(theChart, chart)
	drawn := d.value("k")
	d.create(files{"k": "edited"})
	d.foreign["default/db"] = false
	d.sync(theChart, chart)
	d.has("k", drawn)

	d.create(files{"k": "another's"})
	testenv.Contains(t, objectsOf(d.sync(theChart, chart)), "pg://u:another's@db")
	d.has("k", "another's")

	d.sync("{path: chart, helm: {values: {password: given}}}", chart)
	d.has("k", "given")
	testenv.Contains(t, objectsOf(d.sync(theChart, chart)), "pg://u:given@db")
	d.has("k", "given")
}

func TestALiveValueAddsNothingToAChartsOutput(t *testing.T) {
	for _, live := range []string{"x\n  added: y", "a: b", `x@db", added: "y`, "{{ fail 1 }}", "\xff\x00", "ends in a line\n", "12345", "${TRIMTAB_APP}"} {
		d := newDestination(t)
		d.create(files{"k": live})
		output := d.sync("{path: chart, vars: {}}", drawing("a.yaml", passwordAndURL))
		d.has("k", live)
		testenv.Lacks(t, objectsOf(output), `"added"`)
	}
}

func TestTheLiveSecretIsTheOneThatTheAppEndsUpWith(t *testing.T) {
	const rename = `[{target: {kind: Secret}, patch: '[{op: replace, path: /metadata/name, value: moved}, {op: add, path: /metadata/namespace, value: other}]'}]`
	chart := drawing("a.yaml", passwordAndURL)
	for spec, name := range map[string]string{"{path: chart, patches: " + rename + "}": "other/moved", "{path: .}": "shop/p-db"} {
		d := newDestination(t)
		content := merged(chart, files{"kustomization.yaml": "{namespace: shop, namePrefix: p-, helmGlobals: {chartHome: .}, helmCharts: [{name: chart}]}"})
		first := d.sync(spec, content)
		if d.secrets[name] == nil {
			t.Fatalf("there is no Secret %s in\n%s", name, objectsOf(first))
		}
		d.memo = nil
		d.create(files{"k": "unrelated"})
		d.same(d.sync(spec, content), first)
	}
}

func TestAPasswordStaysWhicheverFileDrewIt(t *testing.T) {
	d := newDestination(t)
	const use = `{{ include "password" . }}`
	chart := rendertest.Chart("chart", "version: 1.0.0", files{
		"templates/_a.tpl": `{{ define "password" }}{{ if not .Values.drawn }}{{ $_ := set .Values "drawn" (randAlpha 16) }}{{ end }}{{ .Values.drawn }}{{ end }}`,
		"templates/a.yaml": configMap("a") + "data: {k: " + use + "}",
		"templates/m.yaml": secretHead + "stringData: {k: " + use + "}",
		"templates/z.yaml": configMap("z") + "data: {k: " + use + "}",
	})
	first := d.sync(theChart, chart)
	clear(d.secrets)
	d.same(d.sync("{path: chart, helm: {values: {changed: true}}}", chart), first)
}

func TestEachCopyOfAnIncludedFileDrawsItsOwn(t *testing.T) {
	include := func(context string) string {
		return `{{ include (print $.Template.BasePath "/part.yaml") ` + context + " | fromYaml | dig \"stringData\" \"k\" \"\" }}"
	}
	d := newDestination(t)
	d.sync(theChart, merged(
		drawing("part.yaml", strings.Replace(secretHead, "db", "part", 1)+"stringData: {k: {{ randAlpha 16 }}}"),
		drawing("a.yaml", secretHead+"stringData: {a: "+include("(dict)")+", b: "+include(".")+", c: "+include(".")+"}"),
	))
	if d.value("a") == d.value("b") || d.value("b") == d.value("c") {
		t.Errorf("two copies have one password: %s", d.secrets["default/db"].Data)
	}
}

func TestAnUnreadableSecretFailsTheRenderAndNothingIsDrawn(t *testing.T) {
	d := newDestination(t)
	r := d.renderer()
	r.resolver.Secret = func(context.Context, string, string, string) (*corev1.Secret, bool, error) {
		return nil, false, errors.New("forbidden")
	}
	_, err := r.declared(t, theChart, drawing("a.yaml", passwordAndURL))
	testenv.Fails(t, err, "chart: ", "the Secret default/db", "forbidden")
	if d.memo != nil {
		t.Errorf("it has stored %s", d.memo)
	}
	_, err = r.declared(t, "{path: chart, helm: {values: {password: given}}}", drawing("a.yaml", passwordAndURL))
	testenv.Check(t, err)
}

func TestASecretIsReadAgainOnlyUntilItIsTheApps(t *testing.T) {
	d := newDestination(t)
	r, s := d.renderer(), snapshot(t, t.TempDir(), drawing("a.yaml", passwordAndURL))
	rendered := func() string { return describe(r.Render(t.Context(), s, app("chart"))) }
	rendered()
	d.create(files{"k": "meanwhile"})
	testenv.Contains(t, rendered(), "pg://u:meanwhile@db")
	d.foreign["default/db"] = false
	rendered()
	before := d.reads
	rendered()
	if d.reads != before {
		t.Error("the App's own Secret is read for a cached render")
	}
}

func TestARenderThatLosesTheRaceTakesTheWinnersDraws(t *testing.T) {
	winner, loser, chart := newDestination(t), newDestination(t), drawing("a.yaml", passwordAndURL)
	want := winner.sync(theChart, chart)
	r := loser.renderer()
	r.resolver.Remember = func(context.Context, string, []byte) error {
		loser.memo = winner.memo
		return apierrors.NewAlreadyExists(corev1.Resource("secrets"), "drawn")
	}
	got, err := r.declared(t, theChart, chart)
	testenv.Check(t, err)
	loser.same(got, want)
}

// The memo and the objects are what the first release made of this chart.
func TestAnEarlierReleasesMemoPlaysBackUnchanged(t *testing.T) {
	read := func(name string) []byte {
		content, err := os.ReadFile("testdata/drawn/" + name)
		testenv.Check(t, err)
		return content
	}
	d := newDestination(t)
	d.memo = read("drawn.json")
	s := snapshot(t, "testdata/drawn", nil)
	for range 2 {
		output, err := d.renderer().Render(t.Context(), s, render.App{Name: "db", Spec: render.AppSpec{Path: "db", Namespace: "default"}})
		testenv.Check(t, err)
		sameObjects(t, output, read("objects.yaml"))
	}
}

func TestACertificateInASecretOutlivesAChangeUntilItIsDue(t *testing.T) {
	t.Parallel()
	const template = `{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "ca" 30 $key }}` +
		`{{ $tls := genSignedCertWithKey "db" nil (list .Values.host) (int .Values.days) $ca (genPrivateKey "ecdsa") }}` +
		secretHead + "data: {tls.crt: {{ b64enc $tls.Cert }}, tls.key: {{ b64enc $tls.Key }}}\n---\n"
	d, chart := newDestination(t), drawing("a.yaml", template+configMap("bundle")+"data: {k: {{ quote $ca.Cert }}}")
	with := func(values string) *render.Output {
		return d.sync("{path: chart, helm: {values: {"+values+"}}}", chart)
	}
	first := with("host: a, days: 30")
	d.same(with("host: a, days: 30, other: 1"), first)

	renamed, size := with("host: b, days: 30"), len(d.memo)
	if objectsOf(renamed) == objectsOf(first) || string(renamed.Objects[1].JSON) != string(first.Objects[1].JSON) {
		t.Error("another name gets another certificate of the same authority")
	}
	expired := with("host: b, days: 0")
	d.same(with("host: b, days: 0"), expired)
	if objectsOf(with("host: b, days: 0, other: 1")) == objectsOf(expired) {
		t.Error("a change does not renew a certificate that is due")
	}
	if len(d.memo) > size+200 {
		t.Errorf("the memo has grown from %d to %d bytes", size, len(d.memo))
	}
}

func TestAChangeOfAKeyThatKeepsItsLiveValueIsNotDropped(t *testing.T) {
	d := newDestination(t)
	const template = secretHead + `stringData: {k: "{{ .Values.user }}:{{ randAlphaNum 16 | sha256sum }}"}`
	with := func(file, values string) render.Object {
		return d.sync("{path: chart, helm: {values: {"+values+"}}}", drawing(file, template)).Objects[0]
	}
	with("a.yaml", "user: ann")
	inUse := d.secrets["default/db"]
	live := d.value("k")
	with("b.yaml", "user: ann")
	if o := with("b.yaml", "user: ann, other: 1"); o.Redrawn != nil {
		t.Errorf("another value's change redraws %s", o.Redrawn)
	}
	d.has("k", live)

	// While it is held, the live Secret stays, and a revert goes back to that.
	if o := with("b.yaml", "user: bob"); !slices.Equal(o.Redrawn, []string{"k"}) || !strings.HasPrefix(d.value("k"), "bob:") {
		t.Errorf("%s are redrawn, and k is %s", o.Redrawn, d.value("k"))
	}
	d.secrets["default/db"] = inUse
	with("b.yaml", "user: ann")
	d.has("k", live)

	with("b.yaml", "user: bob")
	if o := with("b.yaml", "user: ann"); o.Redrawn != nil || !strings.HasPrefix(d.value("k"), "ann:") {
		t.Errorf("after an approval, %s are redrawn, and k is %s", o.Redrawn, d.value("k"))
	}
}

func TestAPasswordThatPassesToAnotherDrawIsNotGivenOutAgain(t *testing.T) {
	// Draws on one line, after an action, are told apart by their order alone.
	version := func(data string) files {
		return drawing("s.yaml", secretHead+`{{ "stringData" }}: {`+strings.ReplaceAll(data, "?", "{{ randAlphaNum 12 }}")+" }")
	}
	for name, changes := range map[string][]string{
		"at once": {"b: ?, c: ?"},
		"later":   {"b: ?", "b: ?, c: ?"},
	} {
		d := newDestination(t)
		d.sync(theChart, version("a: ?, b: ?"))
		password := d.value("b")
		for _, data := range changes {
			d.sync(theChart, version(data))
			d.has("b", password)
		}
		if d.value("c") == password {
			t.Errorf("%s: c has the password of b", name)
		}
	}
}
