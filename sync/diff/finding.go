package diff

import "github.com/trimtab-dev/trimtab/render"

// Finding is what a check with no cluster has found of one App.
type Finding struct {
	App, Cluster string
	// Position and DeclaredBy are zero for the App of a source's own path.
	Position   string
	DeclaredBy render.ObjectName
	// Stray, if set, says that it goes to a cluster which is not known.
	Stray   string
	Objects int
	// Errors each start with a file, and with a line where there is one.
	Errors, Notices []string
}
