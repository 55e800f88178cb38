package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"
)

var templateOptions = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

// decode also checks the generators that no parameters will reach.
func decode(text []byte) (applicationSet, error) {
	var set applicationSet
	unknown, err := strictjson.UnmarshalStrict(text, &set, strictjson.DisallowUnknownFields)
	if err != nil {
		return set, explain(err)
	}
	for _, err := range unknown {
		field, ok := errors.AsType[strictjson.FieldError](err)
		if ok && strings.HasPrefix(field.FieldPath(), "spec.") {
			return set, fmt.Errorf("%s is not a known field; correct its name or its indentation, or remove it", field.FieldPath())
		}
	}
	if set.Spec.Generators == nil {
		return set, errors.New("spec.generators is missing; add a generator")
	}
	for i, option := range set.Spec.GoTemplateOptions {
		if set.Spec.GoTemplate && !slices.Contains(templateOptions, option) {
			return set, fmt.Errorf("spec.goTemplateOptions[%d]: %q is not an option; use one of %s", i, option, strings.Join(templateOptions, ", "))
		}
	}
	return set, checkGenerators("spec", set.Spec.Generators, 0)
}

// explain words a decoder's error in the terms of YAML.
func explain(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || mismatch.Field == "" {
		return err
	}
	wanted := "a map"
	switch mismatch.Type.Kind() {
	case reflect.String:
		wanted = "a string in quotes"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Slice:
		wanted = "a list"
	}
	return fmt.Errorf("%s has a value of type %s; write %s there", mismatch.Field, mismatch.Value, wanted)
}

// convert changes a value's Go type by way of JSON.
func convert[T any](value any) (T, error) {
	var result T
	text, err := json.Marshal(value)
	if err == nil {
		err = strictjson.UnmarshalCaseSensitivePreserveInts(text, &result)
	}
	return result, explain(err)
}

func child(at string, i int) string { return fmt.Sprintf("%s.generators[%d]", at, i) }

// checkGenerators is given, as depth, how many matrices and merges surround the generators.
func checkGenerators(at string, generators []generator, depth int) error {
	for i, g := range generators {
		if err := g.check(child(at, i), depth); err != nil {
			return err
		}
	}
	return nil
}

func (g generator) check(at string, depth int) error {
	const remedy = "use list, clusters, git, matrix or merge"
	switch kinds := g.kinds(); {
	case g.SCMProvider != nil:
		return fmt.Errorf("%s.scmProvider is not supported; %s", at, remedy)
	case g.PullRequest != nil:
		return fmt.Errorf("%s.pullRequest is not supported; %s", at, remedy)
	case g.ClusterDecisionResource != nil:
		return fmt.Errorf("%s.clusterDecisionResource is not supported; %s", at, remedy)
	case g.Plugin != nil:
		return fmt.Errorf("%s.plugin is not supported; %s", at, remedy)
	case len(kinds) == 0:
		return fmt.Errorf("%s has no generator; %s, with {} if it has no fields", at, remedy)
	case len(kinds) > 1 && depth > 0:
		return fmt.Errorf("%s has both %s and %s; make each an item of its own", at, kinds[0].name, kinds[1].name)
	case depth > 1 && (g.Matrix != nil || g.Merge != nil):
		return fmt.Errorf("%s.%s is nested too deeply; matrix and merge can be nested only once", at, kinds[0].name)
	}
	return errors.Join(
		checkSelector(at+".selector", g.Selector),
		g.Git.check(at+".git"),
		g.Matrix.check(at+".matrix", depth),
		g.Merge.check(at+".merge", depth),
	)
}

func (g *gitGenerator) check(at string) error {
	switch {
	case g == nil:
		return nil
	case g.RepoURL == "":
		return fmt.Errorf("%s.repoURL is missing; name the repository", at)
	case len(g.Directories) == 0 && len(g.Files) == 0:
		return fmt.Errorf("%s has neither directories nor files; add one of them", at)
	}
	return nil
}

func (g *matrixGenerator) check(at string, depth int) error {
	switch {
	case g == nil:
		return nil
	case len(g.Generators) != 2:
		return fmt.Errorf("%s.generators must have two items, and has %d; nest another matrix to combine more", at, len(g.Generators))
	}
	return checkGenerators(at, g.Generators, depth+1)
}

func (g *mergeGenerator) check(at string, depth int) error {
	switch {
	case g == nil:
		return nil
	case len(g.Generators) < 2:
		return fmt.Errorf("%s.generators must have two items or more, and has %d; add one, or use the generator without merge", at, len(g.Generators))
	case len(g.MergeKeys) == 0:
		return fmt.Errorf("%s.mergeKeys is missing; name the parameters to merge by", at)
	}
	return checkGenerators(at, g.Generators, depth+1)
}
