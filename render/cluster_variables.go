package render

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

// located returns the App with a cluster's variables in the fields that say what is rendered, and where to.
func (a App) located(c Cluster) App {
	if a.Err != nil || a.Spec.Recipe != nil {
		return a
	}
	builtIn := map[string]string{vars.BuiltInPrefix + "CLUSTER": c.Name, vars.BuiltInPrefix + "APP": a.Name}
	lookup := func(name string) (string, error) {
		if value, defined := c.Vars[name]; defined || builtIn[name] != "" {
			return cmp.Or(builtIn[name], value), nil
		}
		return "", vars.UndefinedError{Name: name}
	}
	spec := a.Spec
	var changed bool
	for name, texts := range spec.locators() {
		for _, text := range texts {
			filled, err := vars.Expand(*text, lookup)
			if err != nil {
				return a.failing("%s: %v; only the cluster's variables can stand there, so give it to the cluster %s with vars or --var", name, err, c.Name)
			}
			changed = changed || filled != *text
			*text = filled
		}
	}
	if !changed {
		return a
	}
	spec.Path = path.Clean(spec.Path)
	err := invalid.Join(spec.validate())
	if !fs.ValidPath(spec.Path) {
		err = fmt.Errorf("the path %s is outside the source", spec.Path)
	}
	if err != nil {
		return a.failing("with the variables of the cluster %s: %v", c.Name, err)
	}
	a.Spec = spec
	return a
}

// locators yields those fields by name. It copies what the spec shares with others, so that they may be changed.
func (s *AppSpec) locators() func(yield func(string, []*string) bool) {
	each := func(list *[]string) (texts []*string) {
		*list = slices.Clone(*list)
		for i := range *list {
			texts = append(texts, &(*list)[i])
		}
		return texts
	}
	return func(yield func(string, []*string) bool) {
		goesOn := yield("path", []*string{&s.Path}) && yield("namespace", []*string{&s.Namespace}) && yield("components", each(&s.Components))
		if !goesOn || s.Helm == nil {
			return
		}
		s.Helm = new(*s.Helm)
		_ = yield("helm.version", []*string{&s.Helm.Version}) &&
			yield("helm.valuesFiles", each(&s.Helm.ValuesFiles)) &&
			yield("helm.optionalValuesFiles", each(&s.Helm.OptionalValuesFiles))
	}
}

func hasVariable(text string) bool { return strings.Contains(text, vars.Mark) }
