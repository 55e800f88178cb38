package render_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

const dbSecret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {pw: hunter2}\n"

func withKey(t *testing.T, keys string) *testRenderer {
	r := renderer(t, render.Options{})
	r.resolver.AgeKeys = func() (string, error) { return keys, nil }
	return r
}

func TestWhatSopsEncryptedIsDecryptedOrRefused(t *testing.T) {
	key := rendertest.NewKey(t)
	right, wrong, none := withKey(t, "# a comment\n"+key.String()), withKey(t, rendertest.NewKey(t).String()), renderer(t, render.Options{})
	partly := key.Encrypt("a.yaml", dbSecret, "--encrypted-regex", "^(data|stringData)$")
	generator := func(field, name, text string) files {
		return files{"app/kustomization.yaml": "secretGenerator: [{name: db, " + field + ": [" + name + "]}]", "app/" + name: key.Encrypt(name, text)}
	}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, c := range []struct {
		want    string
		content files
	}{
		{`"pw":"hunter2"`, files{"app/a.yaml": partly}},
		{`"pw":"hunter2"`, files{"app/a.yaml": savings()["UTF-16LE"](partly)}},
		{`"name":"second"`, files{"app/a.yaml": key.Encrypt("a.yaml", dbSecret+"---\n"+configMap("second"))}},
		{`"pw":"hunter2"`, files{"app/a.json": key.Encrypt("a.json", `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"pw": "hunter2"}}`)}},
		{`"name":"p-db"`, files{"app/a.yaml": partly, "app/kustomization.yaml": "{resources: [a.yaml], namePrefix: p-}"}},
		{`"pw":"hunter2"`, rendertest.Chart("app", "version: 1.0.0", files{"templates/a.yaml": partly})},
		{`"PW":"` + encoded("hunter2"), generator("envs", "a.env", "PW=hunter2\n")},
		{encoded("hunter2\x00\n"), generator("files", "a.key", "hunter2\x00\n")},
		{encoded("pw: hunter2\n"), generator("files", "a.yaml", "pw: hunter2\n")},
	} {
		output, err := right.declared(t, "{path: app}", c.content)
		testenv.Contains(t, describe(output, err), c.want)
		if err == nil && !slices.ContainsFunc(output.Secrets, func(s string) bool { return strings.Contains(s, "hunter2") }) {
			t.Errorf("the secrets of %s are %q", c.want, output.Secrets)
		}
		_, err = none.declared(t, "{path: app}", c.content)
		testenv.Fails(t, err, "app/", "there is no key", key.Recipient().String())
		_, err = wrong.declared(t, "{path: app}", c.content)
		testenv.Fails(t, err, "app/", "no key fits")
	}
	stripped, _, _ := strings.Cut(partly, "sops:")
	for want, content := range map[string]files{
		"app/a.yaml: it has been changed since SOPS encrypted it": {"app/a.yaml": strings.Replace(partly, "name: db", "name: other", 1)},
		"but not the metadata to decrypt it":                      {"app/a.yaml": stripped},
		"app/a.txt is encrypted with SOPS, and would be in clear": {"app/a.txt": partly, "app/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.txt]}]"},
		"s: app/a.txt is encrypted":                               {"app/a.txt": partly, "app/s.yaml": declare("ServiceDefinition", "s", "{image: i, config: {files: [a.txt]}}")},
		"missing metadata.name":                                   {"app/a.yaml": key.Encrypt("a.yaml", "{apiVersion: v1, kind: Pod, spec: {a: hunter2}}"), "app/kustomization.yaml": "resources: [a.yaml]"},
	} {
		_, err := right.declared(t, "{path: app}", content)
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), "hunter2")
	}
}

func TestStandInsAreNotServedFromTheCacheToAResolverWithout(t *testing.T) {
	secret := rendertest.NewKey(t).Encrypt("a.yaml", dbSecret, "--encrypted-regex", "^stringData$")
	r, s := renderer(t, render.Options{}), snapshot(t, t.TempDir(), files{"app/a.yaml": secret})
	for range 2 {
		r.resolver.StandIn = func(string) string { return "stand-in" }
		testenv.Contains(t, describe(r.Render(t.Context(), s, app("app"))), `"pw":"stand-in"`)
		r.resolver.StandIn = nil
		_, err := r.Render(t.Context(), s, app("app"))
		testenv.Fails(t, err, "there is no key")
	}
}
