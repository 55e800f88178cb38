package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// remote matches what kustomize would fetch over HTTP or clone with git.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z]+://|github\.com[/:]|[a-z][a-z0-9-]*@.*[/:])`)

// inspect checks each path that a kustomization names, and notes its role.
func (k *kustomizeFiles) inspect(file string, text []byte) error {
	var parsed types.Kustomization
	if err := parsed.Unmarshal(text); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	parsed.FixKustomization()
	if len(parsed.HelmCharts) > 0 {
		return fmt.Errorf("%s: helmCharts are not rendered; commit the output of helm template", file)
	}
	for _, generator := range parsed.SecretGenerator {
		for _, literal := range generator.LiteralSources {
			k.addAssignment(literal)
		}
	}
	for use, references := range references(parsed) {
		for _, reference := range references {
			if err := k.refer(path.Dir(file), reference, role(use)); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return nil
}

func (k *kustomizeFiles) refer(dir, reference string, use role) error {
	// Some fields take a path or an inline document.
	if reference == "" || strings.ContainsAny(reference, "\n{") {
		return nil
	}
	if path.IsAbs(reference) {
		return fmt.Errorf("%s is outside the source; use a relative path", reference)
	}
	resolved, _, err := k.resolve(path.Join(dir, reference))
	switch {
	case err != nil && remote.MatchString(reference):
		return fmt.Errorf("%s is remote, and remote bases and files are not fetched; copy it into the source", userInformation.ReplaceAllString(reference, "://"))
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("it names %s, which does not exist", reference)
	case err == nil:
		k.roles[resolved] = use
	}
	return err
}

var userInformation = regexp.MustCompile(`://[^/@]*@`)

// references lists a kustomization's paths by role.
func references(k types.Kustomization) (paths [roleKustomization][]string) {
	generator := func(sources types.KvPairSources, data, env role) {
		for _, source := range sources.FileSources {
			paths[data] = append(paths[data], source[strings.Index(source, "=")+1:])
		}
		paths[env] = append(paths[env], sources.EnvSources...)
	}
	for _, g := range k.ConfigMapGenerator {
		generator(g.KvPairSources, roleData, roleEnv)
	}
	for _, g := range k.SecretGenerator {
		generator(g.KvPairSources, roleSecretData, roleSecretEnv)
	}

	yaml := slices.Concat(k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		yaml = append(yaml, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge {
		yaml = append(yaml, string(patch))
	}
	for _, replacement := range k.Replacements {
		yaml = append(yaml, replacement.Path)
	}
	paths[roleYAML], paths[roleResource] = yaml, slices.Concat(k.Resources, k.Components)
	return paths
}
