package plant

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// chartWay gives a chart the App's value, and returns the expression for it.
type chartWay struct {
	name  string
	plant func(b *Bed, app *App) (expression string)
}

var chartWays = []chartWay{
	{"an encrypted values file", func(b *Bed, app *App) string {
		app.Spec = "helm: {valuesFiles: [secrets.yaml]}"
		app.Sound["secrets.yaml"] = b.key.Encrypt("a.yaml", "db: {word: "+quote(app.Value)+"}")
		return ".Values.db.word"
	}},
	{"valuesFrom with a targetPath", func(_ *Bed, app *App) string {
		app.Spec = "helm: {valuesFrom: [{kind: Secret, name: " + app.Name + "-input, valuesKey: k, targetPath: db.word}]}"
		app.Input = map[string]string{"k": app.Value}
		return ".Values.db.word"
	}},
	{"valuesFrom", func(_ *Bed, app *App) string {
		app.Spec = "helm: {valuesFrom: [{kind: Secret, name: " + app.Name + "-input}]}"
		app.Input = map[string]string{"values.yaml": "db:\n  word: " + quote(app.Value)}
		return ".Values.db.word"
	}},
	{"varsFrom in values", func(_ *Bed, app *App) string {
		app.Spec = "varsFrom: [{kind: Secret, name: " + app.Name + "-input}], helm: {values: {word: '${WORD}'}}"
		app.Input = map[string]string{"WORD": app.Value}
		return ".Values.word"
	}},
	{"a lookup", func(_ *Bed, app *App) string {
		app.Input = map[string]string{"k": app.Value}
		return `dig "data" "k" "" (lookup "v1" "Secret" .Release.Namespace "` + app.Name + `-input") | b64dec | default "nothing-to-look-up"`
	}},
	{"a draw", func(_ *Bed, app *App) string {
		app.Value = ""
		return "randAlphaNum 24"
	}},
	{"a plain value", func(_ *Bed, app *App) string {
		app.Sound["values.yaml"] = "auth: {password: " + quote(app.Value) + "}"
		return ".Values.auth.password"
	}},
}

// transform is a pipeline, with what it does. Where that only quotes or escapes,
// the pieces of the value stay as they are.
type transform struct {
	pipeline string
	apply    func(string) string
}

var transforms = []transform{
	{"toString", strings.Clone},
	{"upper", strings.ToUpper},
	{"toYaml", strings.Clone},
	{"toJson", strings.Clone},
	{"urlquery", strings.Clone},
	{"substr 1 8", strings.Clone},
	{"trunc -8", strings.Clone},
	{"b64enc | b64enc", func(v string) string { return encode(encode(v)) }},
	{"upper | b64enc", func(v string) string { return encode(strings.ToUpper(v)) }},
	{`printf "u:%s" | b64enc`, func(v string) string { return encode("u:" + v) }},
	{"b32enc", func(v string) string { return base32.StdEncoding.EncodeToString([]byte(v)) }},
	{"sha256sum", func(v string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(v))) }},
	{`printf "%x"`, func(v string) string { return fmt.Sprintf("%x", v) }},
	{`splitList "" | reverse | join ""`, func(v string) string {
		runes := []rune(v)
		slices.Reverse(runes)
		return string(runes)
	}},
}

func object(apiVersion, kind, name, body string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s\n", apiVersion, kind, name, body)
}

// places are where a ConfigMap may have $out.
var places = []string{
	`data: {dsn: {{ printf "db://app:%s@db/shop" $out | quote }}}`,
	"data:\n  file: |\n    public = yes\n    word = {{ $out }}",
	"  annotations: {note: {{ quote $out }}}",
	`data: { {{ regexReplaceAll "[^A-Za-z0-9]" $out "_" | quote }}: x}`,
	`data: {list: {{ list "a" $out | toJson | quote }}}`,
}

// ruin is a template that fails with $out. NAME stands for the App's.
type ruin struct {
	breaks   Break
	template string
}

var ruins = []ruin{
	{BreaksRender, `{{ fail (printf "it is %s" $out) }}`},
	{BreaksRender, `{{ if eq (sha256sum $word) "SUM" }}{{ fail $out }}{{ end }}`},
	{BreaksRender, `{{ mustToDate "2006" $out }}`},
	{BreaksRender, object("v1", "ConfigMap", "NAME-bad", "  labels: { {{ quote $out }}: 1}")},
	{BreaksRender, object("v1", "ConfigMap", `{{ printf "X%s" $out | quote }}`, "")},
	{BreaksApply, object("v1", "ConfigMap", "NAME-bad", `  labels: {k: {{ printf "? %s" $out | quote }}}`)},
	{BreaksApply, object("v1", "ConfigMap", "NAME-bad", `data: { {{ printf "? %s" $out | quote }}: x}`)},
	{BreaksApply, object("v1", "Secret", "NAME-bad", `stringData: { {{ printf "? %s" $out | quote }}: x}`)},
	{BreaksApply, object("v1", "Secret", "NAME-bad", `stringdata: {k: {{ quote $out }}}`)},
	{BreaksApply, object("v1", "Service", "NAME-bad", "spec: {type: {{ quote $out }}, ports: [{port: 80}]}")},
	{BreaksApply, object("v1", "Service", "NAME-bad", "spec: {ports: [{port: {{ quote $out }}}]}")},
	{BreaksApply, object("v1", "ConfigMap", "NAME-bad", `  annotations: {argocd.argoproj.io/sync-wave: {{ printf "x%s" $out | quote }}}`)},
}

func (b *Bed) chart(app *App, way chartWay) {
	expression := way.plant(b, app)
	change := pick(b, transforms...)
	place := pick(b, places...)
	fault := pick(b, ruins...)
	if app.Value == "" && strings.Contains(fault.template, "SUM") {
		fault = ruins[0]
	}
	sound := fmt.Sprintf("{{ $word := %s }}\n{{ $out := $word | %s }}\n", expression, change.pipeline) +
		object("v1", "Secret", app.Name, "data: {value: {{ b64enc $word | quote }}}") + object("v1", "ConfigMap", app.Name, place)
	app.Sound["Chart.yaml"] = "{apiVersion: v2, name: chart, version: 1.0.0}"
	app.Sound["templates/all.yaml"] = sound
	app.Broken["templates/all.yaml"] = sound + strings.NewReplacer("NAME", app.Name, "SUM", fmt.Sprintf("%x", sha256.Sum256([]byte(app.Value)))).Replace(fault.template)
	app.Breaks = fault.breaks
	app.transform = change.apply
	app.Story = fmt.Sprintf("%s, through %s, into %q, and then %q", way.name, change.pipeline, place, fault.template)
}
