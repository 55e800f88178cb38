package render_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/test/plant"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

var (
	plantSeed   = flag.Uint64("plant.seed", 1, "the seed of the planted secrets")
	plantRounds = flag.Int("plant.rounds", 6, "how many secrets to plant by each way in")
)

// shown is all that a render gives people to see.
func shown(output *render.Output, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, o := range output.Objects {
		encoded, _ := json.Marshal(o.Masked().Object)
		lines = append(lines, o.Position+" "+string(encoded))
	}
	return strings.Join(append(lines, output.Notices...), "\n")
}

// secretValue returns a key of an output's first Secret.
func secretValue(t *testing.T, output *render.Output, key string) string {
	t.Helper()
	for _, o := range output.Objects {
		if encoded, found, _ := unstructured.NestedString(o.Content().Object, "data", key); found && o.Kind == "Secret" {
			value, err := base64.StdEncoding.DecodeString(encoded)
			testenv.Check(t, err)
			return string(value)
		}
	}
	t.Fatalf("no Secret has the key %s:\n%s", key, describe(output, nil))
	return ""
}

func (r *testRenderer) remembering() {
	var memo []byte
	r.resolver.Recall = func(context.Context, string) ([]byte, error) { return memo, nil }
	r.resolver.Remember = func(_ context.Context, _ string, drawn []byte) error { memo = drawn; return nil }
}

func TestNoPlantedSecretIsShown(t *testing.T) {
	t.Parallel()
	key := rendertest.NewKey(t)
	r, bed := withKey(t, key.String()), plant.New(*plantSeed, key)
	for range *plantRounds * plant.Ways() {
		app := bed.App()
		r.resolver.Read = cluster(files{app.Name + "-input": stored("Secret", app.Input)})
		r.remembering()
		spec := fmt.Sprintf("{path: %s, %s}", app.Name, app.Spec)
		output, err := r.declared(t, spec, app.Sound)
		if err != nil {
			t.Fatalf("%s: %v", app.Story, err)
		}
		if app.Value == "" {
			app.Value = secretValue(t, output, "value")
		}
		app.Absent(t, "the output", shown(output, nil))
		testenv.Lacks(t, shown(output, nil), "masked whole")

		output, err = r.declared(t, spec, app.Sound, app.Broken)
		app.Absent(t, "the broken output", shown(output, err))
		if (err != nil) != (app.Breaks == plant.BreaksRender) {
			t.Errorf("%s: the error is %v", app.Story, err)
		}
		if err != nil {
			testenv.Fails(t, err, "templates/all.yaml")
		}
	}
}

// withSecretValue renders a chart of one template, whose value "word" comes from a Secret.
func withSecretValue(t *testing.T, word, template string, more ...files) (*render.Output, error) {
	t.Helper()
	r := renderer(t, render.Options{})
	r.resolver.Read = cluster(files{"s": stored("Secret", files{"k": word})})
	chart := rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": template})
	return r.declared(t, "{path: chart, helm: {valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: word}]}}", append(more, chart)...)
}

func TestOnlyWhatFollowsFromASecretIsMasked(t *testing.T) {
	output, err := withSecretValue(t, "it's hunter2", configMap("a")+`data:
  dsn: {{ printf "db://app:%s@db/shop" (upper .Values.word) | quote }}
  yaml: {{ toYaml (dict "public" "words" "word" .Values.word) | quote }}
  at: {{ now | date "15:04:05.000000" | quote }}
  {{ sha1sum .Values.word }}: keyed
---
`+configMap("b")+"data: {k: plain}", files{"chart/values.schema.json": `{"properties": {"word": {"pattern": "hunter"}}}`})
	testenv.Contains(t, shown(output, err), `"dsn":"db://app:***@db/shop"`, `"yaml":"public: words\nword: ***"`, `"*** (key 1)":"keyed"`, `{"k":"plain"}`)
	testenv.Lacks(t, shown(output, err), `"at":"***`)
	if !output.Objects[0].Sensitive || output.Objects[1].Sensitive {
		t.Error("only the first object is sensitive")
	}
}

func TestAnErrorKeepsTheWordsThatStandInsProduceToo(t *testing.T) {
	_, err := withSecretValue(t, "hunter2", `{{ fail (printf "the word %s is too weak" (upper .Values.word)) }}`)
	testenv.Fails(t, err, "chart/templates/a.yaml:1", "the word *** is too weak")
	testenv.Lacks(t, err.Error(), "--unmask-errors")

	_, err = withSecretValue(t, "hunter2", `{{ if hasPrefix "hunt" .Values.word }}{{ fail (upper .Values.word) }}{{ end }}`)
	testenv.Fails(t, err, "chart/templates/a.yaml:1", "--unmask-errors")
	testenv.Lacks(t, err.Error(), "HUNTER")
}

func TestObjectsAreMaskedWholeWhereStandInsTakeAnotherCourse(t *testing.T) {
	object := configMap("a") + "data: { {{ upper .Values.word }}: {{ upper .Values.word }} }\n"
	for _, otherwise := range []string{`{{ fail "no" }}`, ""} {
		output, err := withSecretValue(t, "hunter2", `{{ if hasPrefix "hunt" .Values.word }}`+"\n"+object+"{{ else }}"+otherwise+"{{ end }}")
		testenv.Contains(t, shown(output, err), `"data":"***"`, `"name":"a"`, "masked whole")
		testenv.Lacks(t, shown(output, err), "HUNTER")
	}
}

func TestAChartMaySignWithACertificateFromASecret(t *testing.T) {
	r := renderer(t, render.Options{})
	chart := func(template string) files {
		return rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": template})
	}
	const secret = "\napiVersion: v1\nkind: Secret\nmetadata: {name: ca}\ndata: {crt: {{ b64enc $c.Cert }}, key: {{ b64enc $c.Key }}}\n---\n"
	made, err := r.declared(t, "{path: chart}", chart(`{{ $c := genCA "ca" 1 }}`+secret))
	testenv.Check(t, err)
	r.resolver.Read = cluster(files{"ca": string(made.Objects[0].JSON)})
	const signs = `{{ $ca := (lookup "v1" "Secret" "default" "ca").data }}{{ $c := genSignedCert "web" nil nil 1 (buildCustomCert $ca.crt $ca.key) }}`
	got := shown(r.declared(t, "{path: chart}", chart(signs+secret+configMap("a")+"data: {public: words, key: {{ b64enc $c.Key }}}")))
	testenv.Contains(t, got, `{"key":"***","public":"words"}`)
}

func TestAPlainValueIsSecretOnceAChartPutsItIntoASecret(t *testing.T) {
	template := configMap("a") + "data: {dsn: '{{ .Values.username }}:{{ .Values.phrase | upper }}@{{ .Values.host }}', color: {{ .Values.color }}}\n"
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {url: {{ printf \"%s:%s@%s\" .Values.username .Values.phrase .Values.host | b64enc }}}"
	r := renderer(t, render.Options{})
	with := func(template string) string {
		return shown(r.declared(t, "{path: chart}", rendertest.Chart("chart", "version: 1.0.0", files{
			"templates/a.yaml": template, "values.yaml": "{username: shopper, phrase: hunter2, host: db.example, color: crimson}",
		})))
	}
	testenv.Contains(t, with(template+secret), `{"color":"crimson","dsn":"shopper:***@db.example"}`)
	testenv.Contains(t, with(template), "shopper:HUNTER2@db.example")
}

func TestAPlainValueIsSecretHoweverItsSecretEncodesIt(t *testing.T) {
	r := renderer(t, render.Options{})
	for _, encoding := range []string{"urlquery", "toJson", `printf "u:%s" | b64enc | printf "{\"auth\": \"%s\"}"`, "urlquery | b64enc"} {
		output := shown(r.declared(t, "{path: chart}", rendertest.Chart("chart", "version: 1.0.0", files{
			"values.yaml": `word: 'hunter2 /"<é@hunter2'`,
			"templates/a.yaml": configMap("a") + "data: {k: {{ .Values.word | urlquery }}}\n---\n" +
				"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {k: {{ .Values.word | " + encoding + " | b64enc }}}",
		})))
		testenv.Contains(t, output, `{"k":"***"}`)
		testenv.Lacks(t, output, "hunter2")
	}
}

func TestAReferenceToAGeneratedNameIsNoSecret(t *testing.T) {
	key := rendertest.NewKey(t)
	output, err := withKey(t, key.String()).declared(t, "{path: app}", files{
		"app/kustomization.yaml": "{resources: [a.yaml], secretGenerator: [{name: db, envs: [a.env]}]}", "app/a.env": key.Encrypt("a.env", "PW=hunter2\n"),
		"app/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, envFrom: [{secretRef: {name: db}}]}]}}",
	})
	testenv.Contains(t, shown(output, err), `"secretRef":{"name":"`+output.Objects[1].Name+`"}`, `{"PW":"***"}`)
}

func TestASecretValueStandsInNoName(t *testing.T) {
	r := renderer(t, render.Options{})
	r.resolver.Read = cluster(files{"s": stored("Secret", files{"values.yaml": `{
  word: "Hunter2!Hunter2", password: sesame, hookPath: /in/sesame, licenseKey: a7f-k2p-9xq, url: "redis://cache-master:6379", mode: replication,
  fullnameOverride: Shop4You, database: Shop4You, env: prod-eu, databases: [billing2], existingSecret: pg-creds,
  passwords: {alice: swordfish}, apiKeys: [tuesday], auth: {pw: correct-horse, pin: "48151", token: Xk9fQ2mZ7pLw}, webhookPath: k9fq2mz7abe,
  zone: us-east-1a, cluster: prod-k8s-01, stage: Production, schema: shop_orders, shard: 1, rootPassword: maria, adminPassword: admin,
  metricsPath: /metrics, dsn: "postgres://u:Xk39dkfPq1@db/shop", tls: {secret: shop-tls}}`})})
	withTemplate := func(template string) string {
		return shown(r.declared(t, "{path: chart, helm: {valuesFrom: [{kind: Secret, name: s}]}}", drawing("a.yaml", template)))
	}
	withMetadata := func(metadata string) string {
		return withTemplate("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  " + metadata)
	}
	for metadata, key := range map[string]string{
		`name: a-{{ .Values.word | lower | replace "!" "" }}`: "word",
		"name: {{ .Values.word | lower | trunc 6 }}":          "word",
		`name: a{{ printf "%x" .Values.word }}`:               "word",
		"name: a{{ .Values.password }}":                       "password",
		"name: a\n  namespace: {{ .Values.password }}":        "password",
		"name: a-{{ .Values.passwords.alice }}":               "alice",
		"name: a-{{ first .Values.apiKeys }}":                 "apiKeys",
		"name: a-{{ .Values.auth.pw }}":                       "pw",
		"name: a-{{ .Values.auth.pin }}":                      "pin",
		"name: a-{{ .Values.auth.token | b64enc | lower }}":   "token",
		"name: a-{{ .Values.auth.token | lower | trunc -8 }}": "token",
		"name: a-{{ .Values.webhookPath }}":                   "webhookPath",
		"name: {{ .Values.licenseKey }}":                      "licenseKey",
		`name: {{ .Values.licenseKey }}{{ if not (hasPrefix "a7f" .Values.licenseKey) }}{{ fail "no" }}{{ end }}`: "licenseKey",
	} {
		got := withMetadata(metadata)
		testenv.Contains(t, got, "error: chart/templates/a.yaml", "holds the value of "+key)
		testenv.Lacks(t, got, "hunter", "sesame", "a7f")
	}
	for name, want := range map[string]string{
		"{{ lower .Values.fullnameOverride }}-{{ .Values.env }}-{{ sha1sum .Values.word | trunc 8 }}": "shop4you-prod-eu-",
		"{{ .Values.existingSecret }}-{{ first .Values.databases }}":                                  "pg-creds-billing2",
		"{{ .Values.zone }}-{{ .Values.cluster }}-{{ lower .Values.stage }}-{{ .Values.shard }}":      "us-east-1a-prod-k8s-01-production-1",
		`{{ .Values.schema | replace "_" "-" }}`:                                                      "shop-orders",
		`admin-metrics-postgres{{ if ne .Values.mode "replication" }}{{ fail "no" }}{{ end }}`:        "admin-metrics-postgres",
		`a{{ .Values.metricsPath | replace "/" "-" }}`:                                                "a-metrics",
		`cache{{ if eq .Values.mode "replication" }}-master{{ end }}`:                                 "cache-master",
	} {
		testenv.Contains(t, withMetadata("name: "+name), `"name":"`+want)
	}

	// These are absent from the second render.
	ifReplicated := func(kind, name string) string {
		return withTemplate("{apiVersion: v1, kind: ConfigMap, metadata: {name: always}}\n---\n" +
			`{{ if eq .Values.mode "replication" }}{apiVersion: v1, kind: ` + kind + `, metadata: {name: ` + name + ` }}{{ end }}`)
	}
	testenv.Contains(t, ifReplicated("Service", "a-{{ .Values.password }}"), "holds the value of password")
	testenv.Contains(t, ifReplicated("Service", "mariadb-postgres"), `"name":"mariadb-postgres"`)
	testenv.Contains(t, ifReplicated("Secret", "{{ .Values.tls.secret }}"), `"name":"shop-tls"`)
}

func TestAMisspeltSecretIsMaskedAllTheSame(t *testing.T) {
	r := renderer(t, render.Options{})
	for _, secret := range []string{
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringdata: {k: hunter2}}",
		"{apiVersion: core/v1, kind: Secret, metadata: {name: a}, stringData: {k: hunter2}}",
		"{apiVersion: v1, kind: secret, metadata: {name: a}, data: {k: hunter2}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a, stringData: {k: hunter2}}}",
	} {
		got := shown(r.declared(t, "{path: a.yaml}", files{"a.yaml": secret}))
		testenv.Contains(t, got, `"name":"a"`, "***")
		testenv.Lacks(t, got, "hunter2")
	}
}

func TestOnlyAnAppWithSecretValuesIsRenderedAgain(t *testing.T) {
	const plainSecret = "\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {k: written-out}"
	for template, once := range map[string]bool{"{{ .Values.a }}": true, "{{ now | unixEpoch }}": true, "{{ randAlphaNum 9 }}": false} {
		r, renders := renderer(t, render.Options{}), 0
		r.resolver.Capabilities = func(context.Context) (render.Capabilities, error) {
			renders++
			return render.Capabilities{}, nil
		}
		_, err := r.declared(t, "{path: chart, helm: {values: {a: plain}}}",
			rendertest.Chart("chart", "version: 1.0.0", files{"templates/a.yaml": configMap("a") + "data: {k: x" + template + "}" + plainSecret}))
		testenv.Check(t, err)
		if (renders == 1) != once {
			t.Errorf("%s is rendered %d times", template, renders)
		}
	}
}
