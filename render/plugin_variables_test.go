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

func plugin(kind, body string) string {
	return "apiVersion: builtin\nkind: " + kind + "\nmetadata: {name: p}\n" + body + "\n"
}

func block(key, text string) string { return key + ": |\n  " + strings.ReplaceAll(text, "\n", "\n  ") }

func TestAReferenceInWhatConfiguresKustomizeIsAsInAPatch(t *testing.T) {
	const (
		number, text = `"spec":{"size":3}`, `"spec":{"size":"3"}`
		transformed  = "transformers: [t.yaml]"
		generated    = "generators: [t.yaml]"
		target       = "target: {kind: Widget, name: w}\n"
		operation    = "- op: replace\n  path: /spec/size\n  value: ${N}"
		replacement  = "- sourceValue: ${N}\n  targets: [{select: {kind: Widget}, fieldPaths: [spec.size]}]"
	)
	bare, quoted := customObject("w", "  size: ${N}"), customObject("w", `  size: "${N}"`)
	secret := `"k":"` + base64.StdEncoding.EncodeToString([]byte("3")) + `"`
	for name, c := range map[string]struct {
		kustomization string
		content       files
		want          string
	}{
		"an inline patch":      {transformed, files{"app/t.yaml": plugin("PatchTransformer", block("patch", bare))}, number},
		"one that quotes":      {transformed, files{"app/t.yaml": plugin("PatchTransformer", block("patch", quoted))}, text},
		"the file of a patch":  {transformed, files{"app/t.yaml": plugin("PatchTransformer", "path: p.yaml"), "app/p.yaml": bare}, number},
		"a JSON patch":         {transformed, files{"app/t.yaml": plugin("PatchJson6902Transformer", target+block("jsonOp", operation))}, number},
		"strategic merges":     {transformed, files{"app/t.yaml": plugin("PatchStrategicMergeTransformer", "paths: [p.yaml]"), "app/p.yaml": bare}, number},
		"an inline plugin":     {"transformers:\n" + strings.Replace(block("-", plugin("PatchTransformer", block("patch", bare))), "-:", "-", 1), nil, number},
		"a replacement":        {"replacements:\n" + replacement, nil, number},
		"a quoted replacement": {"replacements:\n" + strings.Replace(replacement, "${N}", "'${N}'", 1), nil, text},
		"a replacement's file": {"replacements: [{path: r.yaml}]", files{"app/r.yaml": replacement}, number},
		"a replacing plugin":   {transformed, files{"app/t.yaml": plugin("ReplacementTransformer", "replacements:\n"+replacement)}, number},
		"a Secret's literal":   {generated, files{"app/t.yaml": plugin("SecretGenerator", "literals:\n- k=${N}")}, secret},
		"a Secret's env file":  {generated, files{"app/t.yaml": plugin("SecretGenerator", "envs: [s.env]"), "app/s.env": "k=${N}"}, secret},
		"a Secret's file":      {generated, files{"app/t.yaml": plugin("SecretGenerator", "files: [k=s.txt]"), "app/s.txt": "${N}"}, secret},
		"a ConfigMap":          {generated, files{"app/t.yaml": plugin("ConfigMapGenerator", "literals:\n- k=${N}")}, `"k":"3"`},
		"a folder of plugins, whose paths are from the kustomization that uses it": {"transformers: [plugins]", files{
			"app/plugins/kustomization.yaml": "resources: [t.yaml]", "app/plugins/t.yaml": plugin("PatchTransformer", "path: p.yaml"), "app/p.yaml": bare,
		}, number},
		"the rest of the file, which stays as it is written": {transformed, files{
			"app/t.yaml": plugin("PatchTransformer", block("patch", bare)) + "---\n# nothing\n---\n" +
				plugin("LabelTransformer", "labels:\n  a: yes\n  b: ${N}\nfieldSpecs: [{path: metadata/labels, create: true}]"),
		}, `"labels":{"a":"yes","b":"3"}`},
	} {
		t.Run(name, func(t *testing.T) {
			content := merged(c.content, files{"app/kustomization.yaml": "resources: [a.yaml]\n" + c.kustomization, "app/a.yaml": customObject("w", "  size: x")})
			output, err := renderer(t, render.Options{}).declared(t, "{path: app, vars: {'N': '3'}}", content)
			testenv.Contains(t, describe(output, err), c.want)
			if isNew := c.want == number || c.want == secret; isNew && err == nil && output.Edition != 2 {
				t.Errorf("it rests on the edition %d", output.Edition)
			}
		})
	}
}

func TestCountsAndAddedValuesAreWhatKustomizeMakesOfTheSubstitutedText(t *testing.T) {
	deployment := func(name string) string {
		return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: " + name + "}\nspec: {replicas: 1}\n"
	}
	add := func(name, value string, targets ...string) string {
		config := "value: " + value + "\ntargets:"
		for _, target := range targets {
			config += "\n- {selector: {kind: Widget}, fieldPath: " + target + "}"
		}
		return "---\n" + strings.Replace(plugin("ValueAddTransformer", config), "name: p", "name: "+name, 1)
	}
	written := files{
		"app/kustomization.yaml": "resources: [a.yaml]\ntransformers: [t.yaml]\nreplicas:\n- name: a\n  count: ${N}\n- name: b\n  count: ${UNSET:=0}\n",
		"app/a.yaml":             customObject("w", "  plain: x\n  quoted: 'x'\n  path: /a/b") + deployment("a") + deployment("b") + deployment("c"),
		"app/t.yaml": plugin("ReplicaCountTransformer", "replica:\n  name: c\n  count: ${N}\nfieldSpecs: [{kind: Deployment, path: spec/replicas}]") +
			add("bare", "${N}", "spec/new", "spec/plain", "spec/quoted", "spec/path, filePathPosition: 2") +
			add("quoted", "'${N}'", "spec/fromQuoted") + add("flag", "${ON}", "spec/flag") + add("text", "${WORD}", "spec/word"),
	}
	output, err := renderer(t, render.Options{}).declared(t, "{path: app, vars: {'N': '3', 'ON': 'true', WORD: w}}", written)
	testenv.Check(t, err)

	substituted := files{}
	for name, text := range written {
		substituted[name] = strings.NewReplacer("${N}", "3", "${UNSET:=0}", "0", "${ON}", "true", "${WORD}", "w").Replace(text)
	}
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, substituted)
	sameObjects(t, output, rendertest.Run(t, dir, "kustomize", "build", "app"))
}

func TestACountThatIsNotDefinedIsNamed(t *testing.T) {
	output, err := renderer(t, render.Options{}).declared(t, "{path: app, vars: {}}", files{
		"app/kustomization.yaml": "resources: [a.yaml]\nreplicas: [{name: a, count: '${SIZE}'}]",
		"app/a.yaml":             "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}",
	})
	testenv.Contains(t, describe(output, err), "app/kustomization.yaml", "replicas", "SIZE", "define it")
}
