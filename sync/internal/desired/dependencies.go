package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Needs returns all that an App depends on, each after its own dependencies.
func (s *State) Needs(app string) (all []string, err error) {
	var visit func(path []string) error
	visit = func(path []string) error {
		name := path[len(path)-1]
		for _, dependency := range s.Apps[name].App.Spec.DependsOn {
			_, elsewhere := s.elsewhere[dependency]
			switch start := slices.Index(path, dependency); {
			case start >= 0:
				return fmt.Errorf("dependsOn forms a cycle: %s -> %s; remove one of the dependencies", strings.Join(path[start:], " -> "), dependency)
			case elsewhere:
				return fmt.Errorf("%s depends on the App %s, which does not go to this cluster", name, dependency)
			case s.Apps[dependency] == nil:
				return fmt.Errorf("%s depends on the App %s, which the source does not declare", name, dependency)
			case !slices.Contains(all, dependency):
				if err := visit(append(slices.Clip(path), dependency)); err != nil {
					return err
				}
				all = append(all, dependency)
			}
		}
		return nil
	}
	err = visit([]string{app})
	return all, err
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
