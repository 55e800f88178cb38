package vars

import (
	"strings"
	"testing"
)

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"${A}", "$${A}", "$$${A}", "${A:=${B:-{x}}}", "${", "${}", "a}$", "${1}"} {
		f.Add(seed, "${A}\n")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		lookup := func(name string) (string, error) {
			if name != "A" {
				return "", UndefinedError{name}
			}
			return value, nil
		}
		if got, err := Expand(text, lookup); !strings.Contains(text, Mark) && (got != text || err != nil) {
			t.Fatalf("%q has no reference, but became %q, %v", text, got, err)
		}
		// Escaped text comes back whole, and a value is never expanded.
		if got, err := Expand(Escape(text)+" ${A}${B:-}", lookup); got != text+" "+value || err != nil {
			t.Fatalf("%q and %q became %q, %v", text, value, got, err)
		}
	})
}
