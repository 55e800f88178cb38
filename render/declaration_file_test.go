package render

import "testing"

func TestOnlyTheFoldersOwnFileDeclaresItsApps(t *testing.T) {
	for file, want := range map[string]bool{
		"env/trimtab.yaml":     true,
		"trimtab.yaml":         false,
		"env/web/trimtab.yaml": false,
		"env/web.yaml":         false,
	} {
		if got := IsDeclarationFile("env", file); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
