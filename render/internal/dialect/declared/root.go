package declared

import (
	"path"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// Source is what a dialect knows of the source that it reads.
type Source struct {
	Path     string
	Identity recipe.Identity
	// Verified is true if the operator has its commits, or its artifact, checked for signatures.
	Verified bool
	Clusters []render.Cluster
}

// IsOwnPath reports whether a part renders the very path that the source is read from.
func (s Source) IsOwnPath(part recipe.Part) bool {
	isOwn := part.From.URL == "" && part.From.Copies == nil && part.Chart == nil
	return isOwn && path.Join(".", part.Path) == path.Clean(s.Path)
}

// Reachable returns the clusters that the source may reach.
func (s Source) Reachable() (clusters []render.Cluster) {
	for _, c := range s.Clusters {
		if !c.Barred {
			clusters = append(clusters, c)
		}
	}
	return clusters
}
