package appset

import (
	"encoding/json"
	"fmt"
)

func (g *mergeGenerator) generate(e *expansion, at string, out emit) error {
	order, merged, err := g.keyed(e, at, 0)
	if err != nil {
		return err
	}
	merge := union[any]
	if e.syntax.isGo {
		merge = overlay
	}
	for i := 1; i < len(g.Generators); i++ {
		_, overrides, err := g.keyed(e, at, i)
		if err != nil {
			return err
		}
		for key, override := range overrides {
			if base, found := merged[key]; found {
				merged[key] = merge(base, override)
			}
		}
	}
	for _, key := range order {
		if err := out(merged[key]); err != nil {
			return err
		}
	}
	return nil
}

// keyed returns the parameter sets of one of the generators, by their merge keys.
func (g *mergeGenerator) keyed(e *expansion, at string, i int) (order []string, byKey map[string]parameters, err error) {
	sets, err := e.nested(child(at, i), g.Generators[i])
	if err != nil {
		return nil, nil, err
	}
	byKey = map[string]parameters{}
	for _, set := range sets {
		identity := parameters{}
		for _, name := range g.MergeKeys {
			identity[name] = set[name]
		}
		encoded, err := json.Marshal(identity)
		if err != nil {
			return nil, nil, err
		}
		key := string(encoded)
		if _, taken := byKey[key]; taken {
			return nil, nil, fmt.Errorf("%s gives %s twice; choose mergeKeys that tell its items apart", child(at, i), key)
		}
		byKey[key] = set
		order = append(order, key)
	}
	return order, byKey, nil
}
