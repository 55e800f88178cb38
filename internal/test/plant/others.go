package plant

import (
	"fmt"
	"strings"
)

// otherWays plant a value without a chart.
var otherWays = []func(*Bed, *App){
	func(b *Bed, app *App) {
		app.Story = "an encrypted Secret, through a replacement"
		secret := object("v1", "Secret", app.Name, "stringData: {value: "+quote("user~"+app.Value)+"}")
		app.Sound["secret.yaml"] = b.key.Encrypt("a.yaml", secret, "--encrypted-regex", "^stringData$")
		copied(app, "resources: [secret.yaml, target.yaml]", "stringData.value, options: {delimiter: '~', index: 1}")
	},
	func(_ *Bed, app *App) {
		app.Story = "a literal, through a replacement"
		copied(app, fmt.Sprintf("resources: [target.yaml]\nsecretGenerator: [{name: %s, literals: [%s]}]", app.Name, quote("value="+app.Value)), "data.value")
	},
	func(b *Bed, app *App) {
		app.Story = "an encrypted env file with a value of several lines"
		severalLines(b, app, func(text string) string { return b.key.Encrypt("env.enc", text) })
	},
	func(b *Bed, app *App) {
		app.Story = "a plain env file with a value of several lines"
		severalLines(b, app, strings.Clone)
	},
	func(b *Bed, app *App) {
		app.Story = "a wholly encrypted manifest"
		app.Breaks = BreaksApply
		app.Sound["a.yaml"] = b.key.Encrypt("a.yaml", object("v1", "ConfigMap", app.Name, "data: {k: "+quote(app.Value)+"}"))
		app.Broken["b.yaml"] = b.key.Encrypt("a.yaml", object(pick(b, "v1", "core/v1"), "Secret", app.Name, "stringdata: {k: "+quote(app.Value)+"}"))
	},
	func(b *Bed, app *App) {
		app.Story = "a SOPS file in a Secret's data"
		app.Breaks = BreaksApply
		file := encode(b.key.Encrypt("a.yaml", "word: "+quote(app.Value)))
		app.Sound["a.yaml"] = object("v1", "Secret", app.Name, "data: {a.yaml: "+file+"}")
		app.Broken["b.yaml"] = object("v1", "Secret", app.Name+"-bad", "type: kubernetes.io/dockerconfigjson\ndata: {'bad key': "+file+"}")
	},
	func(_ *Bed, app *App) {
		app.Story = "varsFrom, in a manifest and in a literal"
		app.Breaks = BreaksApply
		app.Spec = "varsFrom: [{kind: Secret, name: " + app.Name + "-input}]"
		app.Input = map[string]string{"WORD": app.Value}
		app.Sound["kustomization.yaml"] = "resources: [a.yaml]\nsecretGenerator: [{name: " + app.Name + ", literals: ['value=${WORD}']}]"
		app.Sound["a.yaml"] = object("v1", "ConfigMap", app.Name, "data: {dsn: 'db://app:${WORD}@db'}")
		app.Broken["a.yaml"] = object("v1", "ConfigMap", app.Name, "  labels: {k: '? ${WORD}'}")
	},
}

// severalLines puts a key in PEM into an env file, whose lines kustomize takes for keys.
func severalLines(b *Bed, app *App, save func(text string) string) {
	app.Breaks = BreaksApply
	app.Value = b.word(30) + "+/" + b.word(30)
	app.Sound["kustomization.yaml"] = "secretGenerator: [{name: " + app.Name + ", envs: [env]}]"
	app.Sound["env"] = save("KEY=" + app.Value + "\n")
	app.Broken["env"] = save("KEY=-----BEGIN PRIVATE KEY-----\n" + app.Value + "\n" + app.Value[:19] + "=\n-----END PRIVATE KEY-----\n")
}

// copied has a kustomization copy a field of its Secret into a ConfigMap: first into
// its data, and then into a label, which the server refuses.
func copied(app *App, kustomization, source string) {
	replacement := func(field string) string {
		return fmt.Sprintf("%s\nreplacements:\n- source: {kind: Secret, fieldPath: %s}\n  targets: [{select: {kind: ConfigMap}, fieldPaths: [%s], options: {delimiter: '@', index: 1}}]",
			kustomization, source, field)
	}
	app.Breaks = BreaksApply
	app.Sound["target.yaml"] = object("v1", "ConfigMap", app.Name, "data: {dsn: 'db@here'}")
	app.Sound["kustomization.yaml"] = replacement("data.dsn")
	app.Broken["target.yaml"] = object("v1", "ConfigMap", app.Name, "  labels: {k: 'db@here'}")
	app.Broken["kustomization.yaml"] = replacement("metadata.labels.k")
}
