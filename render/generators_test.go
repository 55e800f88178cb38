package render_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestVariablesReachASecretGeneratorAsIfTheyWereWrittenThere(t *testing.T) {
	written := files{
		"app/kustomization.yaml": `generatorOptions: {disableNameSuffixHash: true}
secretGenerator:
- {name: db, literals: ['password=${PASSWORD}', 'quoted="x ${PASSWORD}"', 'other=${GONE:=default}', 'escaped=$${PASSWORD}'], envs: [a.env], files: [a.sh]}`,
		"app/a.env": "FROM_ENV=${PASSWORD}\n", "app/a.sh": "echo ${PASSWORD} ${HOME} ${1%x}\n",
	}
	filled, dir := files{}, t.TempDir()
	for name, text := range written {
		filled[name] = strings.NewReplacer("$${PASSWORD}", "${PASSWORD}", "${PASSWORD}", "hunter2", "${GONE:=default}", "default").Replace(text)
	}
	gittest.WriteFiles(t, dir, filled)
	r := renderer(t, render.Options{})
	r.resolver.Read = cluster(files{"s": stored("Secret", files{"PASSWORD": "hunter2"})})
	for _, variables := range []string{"vars: {PASSWORD: hunter2}", "varsFrom: [{kind: Secret, name: s}]"} {
		output, err := r.declared(t, "{path: app, "+variables+"}", written)
		testenv.Check(t, err)
		sameObjects(t, output, rendertest.Run(t, dir, "kustomize", "build", "app"))
	}
}

func TestAReferenceInASecretGeneratorIsFilledRefusedOrExempt(t *testing.T) {
	key := rendertest.NewKey(t)
	r := withKey(t, key.String())
	generator := func(spec, fields string) (*render.Output, error) {
		return r.declared(t, "{path: app, "+spec+"}", files{
			"app/kustomization.yaml": "secretGenerator: [{name: db, " + fields + "}]", "app/a.env": key.Encrypt("a.env", "k=a${b}c${A}\n"),
		})
	}
	for _, c := range []struct{ spec, fields, want string }{
		{`vars: {A: "\"x\ny=z\""}`, "literals: ['k=${A}']", "\"x\ny=z\""},
		{"vars: {A: x}", "envs: [a.env]", "a${b}cx"},
		{"vars: {A: x}", "literals: ['k=${A}'], options: {annotations: {trimtab.dev/substitute: disabled}}", "${A}"},
		{"", "literals: ['k=${A}']", "${A}"},
	} {
		output, err := generator(c.spec, c.fields)
		testenv.Check(t, err)
		if got := secretValue(t, output, "k"); got != c.want {
			t.Errorf("%s with %s gives %q, want %q", c.fields, c.spec, got, c.want)
		}
	}
	_, err := generator("vars: {}", "literals: ['k=${GONE}']")
	testenv.Fails(t, err, "app/kustomization.yaml: Secret db", "data.k: the variable GONE is not defined")
	_, err = generator("vars: {}", "literals: ['k=a${hunter2}']")
	testenv.Fails(t, err, "data.k: a variable in it is not defined")
}

func holding(key, file, metadata string) files {
	return files{"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a, " + metadata + "}, data: {" + key + ": " + base64.StdEncoding.EncodeToString([]byte(file)) + "}}"}
}

func TestASopsFileInASecretsDataIsDecryptedAsBySops(t *testing.T) {
	key := rendertest.NewKey(t)
	r := withKey(t, key.String())
	for _, c := range []struct{ file, plain, key, format string }{
		{"a.yaml", "pw: hunter2\n", "a.yaml", "yaml"},
		{"a.yaml", "pw: hunter2\n", "config", "yaml"},
		{"a.json", `{"pw": "hunter2"}`, "a.json", "json"},
		{"a.env", "PW=hunter2\n", "a.env", "dotenv"},
		{"a.ini", "[db]\npw = hunter2\n", "a.ini", "ini"},
		{"a.key", "hunter2\x00\n", "tls.key", "binary"},
		{"a.yaml", "auths: {registry: {auth: hunter2}}", ".dockerconfigjson", "json"},
	} {
		dir, file := t.TempDir(), key.Encrypt(c.file, c.plain)
		gittest.WriteFiles(t, dir, files{c.file: file})
		want := key.Decrypt(dir, c.file, c.format)
		for _, content := range []files{holding(c.key, file, ""), {"a.yaml": file, "kustomization.yaml": "secretGenerator: [{name: a, files: [" + c.key + "=" + c.file + "]}]", c.file: file}} {
			output, err := r.declared(t, "{path: .}", content)
			testenv.Check(t, err)
			if got := secretValue(t, output, c.key); got != want {
				t.Errorf("%s as %s is %q, want %q", c.file, c.key, got, want)
			}
		}
	}
}

func TestASopsFileInASecretsDataIsNotAppliedEncryptedUnlessAsked(t *testing.T) {
	file := rendertest.NewKey(t).Encrypt("a.yaml", "pw: hunter2")
	r := renderer(t, render.Options{})
	_, err := r.declared(t, "{path: a.yaml}", holding("a.yaml", file, ""))
	testenv.Fails(t, err, "a.yaml:1: Secret a: data.a.yaml: it is encrypted with SOPS, and there is no key", "trimtab.dev/decrypt: disabled")
	for _, mark := range []string{"trimtab.dev/decrypt", "kustomize.toolkit.fluxcd.io/decrypt"} {
		output, err := r.declared(t, "{path: a.yaml}", holding("a.yaml", file, "annotations: {"+mark+": disabled}"))
		testenv.Check(t, err)
		if secretValue(t, output, "a.yaml") != file {
			t.Errorf("with %s the file has changed", mark)
		}
	}
	r.resolver.StandIn = func(string) string { return "withheld" }
	output, err := r.declared(t, "{path: a.yaml}", holding("a.yaml", file, ""))
	testenv.Check(t, err)
	testenv.Contains(t, secretValue(t, output, "a.yaml"), "pw: withheld")
}
