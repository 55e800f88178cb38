package render

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// Changes are what an override or a preview changes in an App. Path and
// Namespace replace the App's, mappings are merged into the App's, and lists
// are added to them.
type Changes struct {
	Path       string            `json:"path,omitempty"`
	Namespace  string            `json:"namespace,omitempty"`
	Vars       map[string]string `json:"vars,omitempty"`
	Helm       *Helm             `json:"helm,omitempty"`
	Components []string          `json:"components,omitempty"`
	Patches    []Patch           `json:"patches,omitempty"`
	Images     []Image           `json:"images,omitempty"`
}

func (s AppSpec) with(c Changes) AppSpec {
	s.Path = cmp.Or(c.Path, s.Path)
	s.Namespace = cmp.Or(c.Namespace, s.Namespace)
	s.Helm = s.Helm.with(c.Helm)
	if c.Path != "" && s.Helm != nil {
		s.Helm = new(*s.Helm)
		s.Helm.alone = false
	}
	s.Components = slices.Concat(s.Components, c.Components)
	s.Patches = slices.Concat(s.Patches, c.Patches)
	s.Images = slices.Concat(s.Images, c.Images)
	if c.Vars != nil {
		own := s.Vars
		s.Vars = map[string]string{}
		maps.Copy(s.Vars, own)
		maps.Copy(s.Vars, c.Vars)
	}
	return s
}

func (h *Helm) with(o *Helm) *Helm {
	if h == nil || o == nil {
		return cmp.Or(h, o)
	}
	return &Helm{
		ReleaseName:         cmp.Or(o.ReleaseName, h.ReleaseName),
		Chart:               cmp.Or(o.Chart, h.Chart),
		Repo:                cmp.Or(o.Repo, h.Repo),
		Version:             cmp.Or(o.Version, h.Version),
		ValuesFiles:         slices.Concat(h.ValuesFiles, o.ValuesFiles),
		OptionalValuesFiles: slices.Concat(h.OptionalValuesFiles, o.OptionalValuesFiles),
		ValuesFrom:          slices.Concat(h.ValuesFrom, o.ValuesFrom),
		Values:              helm.Merge(h.Values, o.Values),
		SkipCRDs:            h.SkipCRDs || o.SkipCRDs,
		Wait:                h.Wait || o.Wait,
		Test:                h.Test || o.Test,
		alone:               h.alone,
		bare:                h.bareWith(o),
	}
}

// rootChanges makes the paths of overrides and previews, which are written relative to dir, relative to the source.
func (s *AppSpec) rootChanges(dir string) {
	dir = s.base(dir)
	root := func(c *Changes) {
		if c.Path != "" && !path.IsAbs(c.Path) {
			c.Path = path.Join(dir, c.Path)
		}
	}
	s.Overrides = slices.Clone(s.Overrides)
	for i := range s.Overrides {
		root(&s.Overrides[i].Changes)
	}
	root(&s.Previews.Changes)
}
