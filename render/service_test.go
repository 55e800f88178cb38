package render_test

import (
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

const shop = `{image: "shop:1", port: 8080, internalPort: 9000, replicas: 2, env: {MODE: live}, host: shop.example.com, tlsSecret: tls, healthPath: /up,
  command: [serve], resources: {limits: {memory: 64Mi}}, secretEnv: [{name: PW, secret: db}], config: {files: [shop.json], mountPath: /etc/shop}}`

func TestAServiceDefinitionExpands(t *testing.T) {
	output, err := renderer(t, render.Options{}).declared(t, "{path: app, vars: {A: a}}",
		files{"app/shop.yaml": declare("ServiceDefinition", "shop", shop), "app/shop.json": `{"kind": "${A} $${A}"}`})
	testenv.Check(t, err)
	var got []string
	for _, o := range output.Objects {
		got = append(got, o.Kind+"/"+o.Name)
	}
	config := output.Objects[0].Name
	if want := []string{"ConfigMap/" + config, "Deployment/shop", "Service/shop", "Service/shop-internal", "Ingress/shop"}; !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	testenv.Contains(t, describe(output, nil), `"shop.json":"{\"kind\": \"a ${A}\"}"`, `"configMap":{"name":"`+config, `"mountPath":"/etc/shop"`,
		`"secretKeyRef":{"key":"PW","name":"db"}`, `"httpGet":{"path":"/up","port":8080}`, `"command":["serve"]`, `"memory":"64Mi"`, `"secretName":"tls"`,
		`"automountServiceAccountToken":false`, `"readOnlyRootFilesystem":true`, `"runAsNonRoot":true`, `"drop":["ALL"]`, `"port":9000`)
}

func TestAServiceDefinitionGoesThroughOverlays(t *testing.T) {
	r := renderer(t, render.Options{})
	content := files{
		"base/kustomization.yaml": "{resources: [shop.yaml, other/a.yaml], secretGenerator: [{name: db, literals: [PW=x]}]}",
		"base/shop.yaml":          declare("ServiceDefinition", "shop", shop), "base/shop.json": "base", "prod/shop.json": "prod",
		"base/other/a.yaml": declare("ServiceDefinition", "other", "{image: other, config: {files: [shop.json]}}"), "base/other/shop.json": "other",
		"prod/patch.yaml": declare("ServiceDefinition", "shop", "{env: {MORE: x}, config: {files: [shop.json]}}"),
	}
	overlay := func(spec, more string) string {
		return describe(r.declared(t, "{path: prod, "+spec+"}", content, files{
			"prod/kustomization.yaml": "{resources: [../base], namespace: prod, namePrefix: p-, images: [{name: shop, newTag: '2'}], replicas: [{name: shop, count: 5}], " + more + "}",
		}))
	}
	testenv.Contains(t, overlay("", ""), `"name":"p-shop-internal","namespace":"prod"`, `"image":"shop:2"`, `"replicas":5`, `"key":"PW","name":"p-db-`,
		`"shop.json":"base"`, `"shop.json":"other"`, "base/shop.yaml:1 (through prod/kustomization.yaml)")
	testenv.Contains(t, overlay("", "patches: [{path: patch.yaml, target: {kind: Deployment}}]"), "move it to the App's patches")
	testenv.Contains(t, overlay("", "patches: [{path: patch.yaml}]"), `"shop.json":"prod"`, `"shop.json":"other"`, `"name":"MODE"`, `"name":"MORE"`)
	testenv.Contains(t, overlay(`patches: [{target: {kind: ServiceDefinition, name: p-shop}, patch: "[{op: replace, path: /spec/config/files/0, value: shop.json}]"}]`, ""), `"shop.json":"prod"`)
}

func TestABadServiceDefinitionNamesTheFileAndCause(t *testing.T) {
	r := renderer(t, render.Options{})
	for want, spec := range map[string]string{
		"spec.image is missing; spec.host, healthPath and serviceType need spec.port": "{host: a.example}",
		`unknown field "spec.prot"`:                "{image: i, prot: 80}",
		"spec.port must be a number":               "{image: i, port: http}",
		"spec.port must be from 1 to 65535":        "{image: i, port: 70000}",
		"spec.env has a bool where text is wanted": "{image: i, env: {DEBUG: yes}}",
		"it names gone.toml, which does not":       "{image: i, config: {files: [gone.toml]}}",
		"outside the source":                       "{image: i, config: {files: [../../x]}}",
		"two config files are called a.toml":       "{image: i, config: {files: [a.toml, b/a.toml]}}",
		"A is in both spec.env and spec.secretE":   "{image: i, env: {A: a}, secretEnv: [{name: A, secret: s}]}",
	} {
		_, err := r.declared(t, "{path: app}", files{"app/s.yaml": declare("ServiceDefinition", "s", spec), "app/a.toml": "", "app/b/a.toml": ""})
		testenv.Fails(t, err, "app/s.yaml:1: ServiceDefinition s: ", want)
	}
}
