package render

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// A kustomization may leave its patches and generators to kustomize's built-in plugins, whose
// configurations it lists under transformers and generators. What those hold and name is prepared as its own is.

const pluginAPIVersion = "builtin"

// pluginFields has, for each kind of plugin, the fields that hold a document or name a file.
var pluginFields = map[string][]struct {
	path string
	use  role
}{
	"PatchTransformer":               {{"patch", roleYAML}, {"path", roleYAML}},
	"PatchJson6902Transformer":       {{"jsonOp", roleYAML}, {"path", roleYAML}},
	"PatchStrategicMergeTransformer": {{"patches", roleYAML}, {"paths", roleYAML}},
	"ReplacementTransformer":         {{"replacements.path", roleYAML}},
	"SecretGenerator":                {{"files", roleSecretData}, {"envs", roleSecretEnv}},
}

// pluginFile is one that a plugin names, by a path from the kustomization that uses the plugin.
type pluginFile struct {
	reference string
	use       role
}

func isPlugin(document manifest.Document) bool {
	fields, _ := document.Value.(map[string]any)
	return fields["apiVersion"] == pluginAPIVersion
}

// editDocuments returns the text of a file as kustomize is to read it. It edits the syntax
// tree, since kustomize reads some plain words otherwise than Kubernetes does.
func editDocuments(file string, text []byte, edit func(document *yaml.Node) error) ([]byte, error) {
	text, err := manifest.Text(file, text)
	if err != nil {
		return nil, err
	}
	var written, prepared []byte
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return text, nil // kustomize says what is wrong with it
		}
		written = appendDocument(written, document)
		if err := edit(document); err != nil {
			return nil, err
		}
		prepared = appendDocument(prepared, document)
	}
	if bytes.Equal(written, prepared) {
		return text, nil
	}
	return prepared, nil
}

func appendDocument(stream []byte, document *yaml.Node) []byte {
	encoded, _ := yaml.Marshal(document) // it has just been parsed
	return append(append(stream, "---\n"...), encoded...)
}

func (k *kustomizeFiles) preparePlugin(v *visit, document *yaml.Node) error {
	defer k.secrets.variables.dateNews()()
	var head struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
	}
	if document.Decode(&head) != nil || head.APIVersion != pluginAPIVersion {
		return nil // kustomize says what is wrong with it
	}
	for _, field := range pluginFields[head.Kind] {
		for _, node := range scalarsAt(document, strings.Split(field.path, ".")...) {
			if !isInline(node.Value, field.use) {
				v.pluginFiles = append(v.pluginFiles, pluginFile{node.Value, field.use})
			} else if err := k.prepareInline(v, &node.Value); err != nil {
				return err
			}
		}
	}
	switch head.Kind {
	case "ReplicaCountTransformer":
		k.standInForCounts(document, "replica", "count")
	case "ValueAddTransformer":
		k.standInForValue(document)
	case "SecretGenerator":
		literals := scalarsAt(document, "literals")
		var lines []string
		for _, node := range literals {
			lines = append(lines, node.Value)
		}
		for i, line := range k.secrets.assignments(lines, false) {
			literals[i].Value = line
		}
	}
	return nil
}

// usePlugins prepares the plugins that a kustomization uses, and the files that they name.
func (k *kustomizeFiles) usePlugins(ctx context.Context, v *visit) error {
	ofResources := v.pluginFiles
	v.pluginFiles = nil
	defer func() { v.pluginFiles = ofResources }()
	for _, plugins := range [][]string{v.spec.Generators, v.spec.Transformers, v.spec.Validators} {
		for i := range plugins {
			if err := errors.Join(k.refer(ctx, v, &plugins[i], roleYAML), ctx.Err()); err != nil {
				return err
			}
		}
	}
	defer k.secrets.variables.dateNews()()
	for _, file := range v.pluginFiles {
		_, reference := splitKey(file.reference, file.use)
		// kustomize says what is missing, unless a patch of the plugin has changed the path.
		if _, isDir, err := k.reader.follow(v.dir, reference); err != nil || isDir {
			continue
		}
		if err := k.refer(ctx, v, &file.reference, file.use); err != nil {
			return err
		}
	}
	return nil
}

// scalarsAt follows some keys from a node, into every item of a list on the way.
func scalarsAt(node *yaml.Node, keys ...string) (found []*yaml.Node) {
	switch {
	case node.Kind == yaml.AliasNode:
		return scalarsAt(node.Alias, keys...)
	case node.Kind == yaml.DocumentNode, node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			found = append(found, scalarsAt(item, keys...)...)
		}
	case node.Kind == yaml.ScalarNode && len(keys) == 0:
		return []*yaml.Node{node}
	case len(keys) > 0:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == keys[0] {
				found = scalarsAt(pair[1], keys[1:]...)
			}
		}
	}
	return found
}
