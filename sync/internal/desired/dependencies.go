package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
)

// Needs returns all that an App depends on, each after its own dependencies. Only its own have a soak.
func (s *State) Needs(app string) ([]render.Dependency, error) {
	walk := needs{state: s}
	err := walk.visit([]string{app}, s.Apps[app].App.Spec.DependsOn)
	return walk.all, err
}

// WithTheirNeeds adds to some dependencies all that they depend on. It passes over what their own Apps fail for.
func (s *State) WithTheirNeeds(dependencies []render.Dependency) []render.Dependency {
	walk := needs{state: s}
	for _, d := range dependencies {
		if walk.visit([]string{""}, []render.Dependency{d}) != nil && s.Apps[d.App] != nil {
			walk.all = append(walk.all, d)
		}
	}
	return walk.all
}

type needs struct {
	state *State
	all   []render.Dependency
}

// visit takes the dependencies of the last App of a path.
func (n *needs) visit(path []string, dependencies []render.Dependency) error {
	name := path[len(path)-1]
	for _, d := range dependencies {
		_, elsewhere := n.state.elsewhere[d.App]
		isVisited := slices.ContainsFunc(n.all, func(other render.Dependency) bool { return other.App == d.App })
		switch start := slices.Index(path, d.App); {
		case start >= 0:
			return fmt.Errorf("dependsOn forms a cycle: %s -> %s; remove one of the dependencies", strings.Join(path[start:], " -> "), d.App)
		case elsewhere:
			return fmt.Errorf("%s depends on the App %s, which does not go to this cluster", name, d.App)
		case n.state.Apps[d.App] == nil:
			return fmt.Errorf("%s depends on the App %s, which the source does not declare", name, d.App)
		case !isVisited:
			if err := n.visit(append(slices.Clip(path), d.App), n.state.Apps[d.App].App.Spec.DependsOn); err != nil {
				return err
			}
		}
		if len(path) > 1 {
			d.Soak.Duration = 0
		}
		if !slices.Contains(n.all, d) {
			n.all = append(n.all, d)
		}
	}
	return nil
}

// Awaiting returns the Apps that may be waiting for one: as they depend on it, or as their declarations do.
func (s *State) Awaiting(app string) []string {
	all := s.NeededBy(app)
	for _, needed := range append(slices.Clone(all), app) {
		all = append(all, s.followers[needed]...)
	}
	return all
}

// NeededBy returns all that depends on an App, directly or not, sorted.
func (s *State) NeededBy(app string) []string {
	seen := map[string]bool{app: true}
	for queue := []string{app}; len(queue) > 0; queue = queue[1:] {
		for _, dependant := range s.Dependants[queue[0]] {
			if !seen[dependant] {
				seen[dependant] = true
				queue = append(queue, dependant)
			}
		}
	}
	delete(seen, app)
	return slices.Sorted(maps.Keys(seen))
}
