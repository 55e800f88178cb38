package render_test

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

func TestDeclarationsInsideAnAppsFolderGetANotice(t *testing.T) {
	r, nested := renderer(t, render.Options{}), declare("App", "inner", "{path: .}")
	notices := func(spec string, content ...files) string {
		output, err := r.declared(t, spec, content...)
		testenv.Check(t, err)
		return strings.Join(output.Notices, "\n")
	}
	for name, beside := range map[string]files{
		"app/trimtab.yaml":      {"app/a.yaml": configMap("a")},
		"app/deep/trimtab.yaml": {"app/a.yaml": configMap("a")},
		"app/k/trimtab.yaml":    {"app/k/a.yaml": configMap("a"), "app/k/kustomization.yaml": "resources: [a.yaml]"},
		"chart/trimtab.yaml":    printing("x"),
	} {
		got := notices("{path: .}", beside, files{name: nested})
		if strings.Count(got, "it is not read") != 1 || !strings.HasPrefix(got, name+": ") {
			t.Errorf("for %s, the notices are %q", name, got)
		}
		if got := notices("{path: .}", beside, files{name: nested, ".trimtabignore": name}); got != "" {
			t.Errorf("with %s ignored, the notices are %q", name, got)
		}
	}
}
