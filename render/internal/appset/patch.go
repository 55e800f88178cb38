package appset

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

// applyPatch applies a strategic merge patch in YAML, which cannot change the project.
func applyPatch(original template, text string) (template, error) {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return original, fmt.Errorf("it is not YAML; check its indentation and quotes: %w", err)
	}
	patch, err := convert[map[string]any](json.RawMessage(encoded))
	if err != nil {
		return original, errors.New("it is not a map; start it with metadata: or spec: as in an Application")
	}
	tree, err := convert[map[string]any](original)
	if err != nil {
		return original, err
	}
	tree, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(tree, patch, applicationSchema{root: true})
	if err != nil {
		return original, err
	}
	patched, err := convert[template](tree)
	if err != nil {
		return original, err
	}
	patched.Spec = union(patched.Spec, nil)
	delete(patched.Spec, "project")
	if project, found := original.Spec["project"]; found {
		patched.Spec["project"] = project
	}
	return patched, nil
}

// applicationSchema says how an Application is patched. Its metadata is that
// of any object. Elsewhere maps are merged and lists are replaced.
type applicationSchema struct{ root bool }

func (s applicationSchema) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if s.root && key == "metadata" {
		schema, err := strategicpatch.NewPatchMetaFromStruct(metav1.ObjectMeta{})
		return schema, strategicpatch.PatchMeta{}, err
	}
	return applicationSchema{}, strategicpatch.PatchMeta{}, nil
}

func (applicationSchema) LookupPatchMetadataForSlice(string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return applicationSchema{}, strategicpatch.PatchMeta{}, nil
}

func (applicationSchema) Name() string { return "Application" }
