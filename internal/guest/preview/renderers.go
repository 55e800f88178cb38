package preview

import "github.com/trimtab-dev/trimtab/render"

// renderers holds a Renderer for each cluster and one for the previews, so that none evicts what another has cached.
type renderers struct {
	options   render.Options
	byCluster map[string]*render.Renderer
}

func (r *renderers) forCluster(name string) *render.Renderer {
	if r.byCluster[name] == nil {
		r.byCluster[name] = render.New(r.options)
	}
	return r.byCluster[name]
}

func (r *renderers) forPreviews() *render.Renderer { return r.forCluster("") }

func (r *renderers) close() {
	for _, renderer := range r.byCluster {
		renderer.Close()
	}
}
