package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
)

// role is what a kustomization uses a file for. The code compares roles: whole
// files of generators come first, then their env files, then YAML.
type role int

const (
	// roleData is passed on byte for byte, as generators need.
	roleData role = iota
	roleSecretData
	roleEnv
	roleSecretEnv
	roleYAML
	roleResource
)

// visit is one kustomization, as it is being prepared.
type visit struct {
	spec      types.Kustomization
	dir, file string
	// bare are the values of its file that have no quotes.
	bare []manifest.Bare
	use  baseUse
	// hasCharts is true once it is prepared, if it or any below it has helmCharts. bases are those that it names and that have.
	bases     []*visit
	hasCharts bool
	// rewritten is true if it must be served other than it was written.
	rewritten, hasServices bool
	// pluginFiles are those of the plugins that are among its resources.
	pluginFiles []pluginFile
}

// baseUse is the way by which a kustomization is reached from the App's own.
type baseUse struct {
	// namespace is that of the nearest kustomization above it that has one.
	namespace string
	// via is as in Release.
	via string
}

// useOf returns the use that a kustomization makes of the one in a folder.
func (v *visit) useOf(dir string) baseUse {
	return baseUse{namespace: cmp.Or(v.spec.Namespace, v.use.namespace), via: strings.TrimSpace(v.use.via + " " + path.Base(dir))}
}

// prepareFolder prepares a kustomization and all that it names.
func (k *kustomizeFiles) prepareFolder(ctx context.Context, dir string, use baseUse) (err error) {
	if v := k.visited[dir]; v != nil {
		return k.inflateAgain(ctx, *v, use)
	}
	v := &visit{dir: dir, use: use}
	k.visited[dir] = v
	for _, name := range kustomizationFiles {
		v.file, _, err = k.Resolve(path.Join(dir, name))
		if !errors.Is(err, fs.ErrNotExist) {
			if err == nil {
				err = k.prepareKustomization(ctx, v)
			}
			return err
		}
	}
	return nil // kustomize says what is missing
}

func (k *kustomizeFiles) prepareKustomization(ctx context.Context, v *visit) error {
	if err := k.prepareYAML(ctx, v, v.file, roleYAML); err != nil {
		return err
	}
	text, err := editDocuments(v.file, k.prepared[v.file], func(document *yaml.Node) error {
		k.standInForCounts(document, "replicas", "count")
		return nil
	})
	if err != nil {
		return err
	}
	k.prepared[v.file] = text
	if err := v.spec.Unmarshal(text); err != nil {
		return k.notes.errorAt(v.file, err)
	}
	if v.dir == k.origin.dir && k.edit != nil {
		k.edit(&v.spec)
		v.rewritten = true
	}
	v.spec.FixKustomization()
	// These can copy a Secret's value into any object.
	k.copies = k.copies || len(v.spec.Replacements)+len(v.spec.Vars)+len(v.spec.Transformers) > 0
	k.origin.exposed = k.origin.exposed || k.copies
	for i := range v.spec.SecretGenerator {
		literals := &v.spec.SecretGenerator[i].LiteralSources
		*literals = k.secrets.assignments(*literals, false)
		v.rewritten = v.rewritten || k.secrets.hidden
	}
	schema := v.spec.OpenAPI["path"]
	for use, references := range v.references(&schema) {
		for _, reference := range references {
			if err := errors.Join(k.refer(ctx, v, reference, role(use)), ctx.Err()); err != nil {
				return err
			}
		}
	}
	if err := k.usePlugins(ctx, v); err != nil {
		return err
	}
	if schema != "" {
		v.spec.OpenAPI["path"] = schema
	}
	if err := k.inflate(ctx, v); err != nil {
		return err
	}
	for i := range v.spec.HelmCharts {
		v.spec.Resources = append(v.spec.Resources, k.addFile(v, inflatedFile(i), nil))
	}
	if v.dir == k.origin.dir && k.given != nil {
		v.spec.Resources = append(v.spec.Resources, k.addFile(v, "objects", k.given))
	}
	v.hasCharts = len(v.spec.HelmCharts)+len(v.bases) > 0
	if v.hasServices {
		v.spec.Configurations = append(v.spec.Configurations, k.addFile(v, "services", []byte(service.KustomizeConfiguration)))
	}
	return k.serveRewritten(v)
}

func (k *kustomizeFiles) serveRewritten(v *visit) error {
	if !v.rewritten {
		return nil
	}
	served := v.spec
	served.HelmCharts = nil
	served.HelmGlobals = nil
	encoded, err := json.Marshal(served)
	k.prepared[v.file] = manifest.Join(encoded)
	return err
}

// addFile puts a virtual file beside a kustomization, and returns its name there.
func (k *kustomizeFiles) addFile(v *visit, name string, content []byte) string {
	name = virtualName(name)
	k.virtual[path.Join(v.dir, name)] = content
	v.rewritten = true
	return name
}

func virtualName(name string) string { return ".trimtab-" + name + ".yaml" }

// references lists a kustomization's paths and inline patches by role.
func (v *visit) references(schema *string) (found [roleResource + 1][]*string) {
	all := func(use role, lists ...[]string) {
		for _, list := range lists {
			for i := range list {
				found[use] = append(found[use], &list[i])
			}
		}
	}
	for _, g := range v.spec.ConfigMapGenerator {
		all(roleData, g.FileSources)
		all(roleEnv, g.EnvSources)
	}
	for _, g := range v.spec.SecretGenerator {
		all(roleSecretData, g.FileSources)
		all(roleSecretEnv, g.EnvSources)
	}
	all(roleResource, v.spec.Resources, v.spec.Components)
	all(roleYAML, v.spec.Crds, v.spec.Configurations)
	documents := slices.Concat(found[roleYAML], []*string{schema})
	for _, patches := range [][]types.Patch{v.spec.Patches, v.spec.PatchesJson6902} {
		for i := range patches {
			documents = append(documents, &patches[i].Path, &patches[i].Patch)
		}
	}
	for i := range v.spec.PatchesStrategicMerge {
		documents = append(documents, (*string)(&v.spec.PatchesStrategicMerge[i]))
	}
	for i := range v.spec.Replacements {
		documents = append(documents, &v.spec.Replacements[i].Path)
	}
	found[roleYAML] = documents
	return found
}

// positionOf gives the first line of a kustomization that has a reference as a word.
func (k *kustomizeFiles) positionOf(v *visit, reference string) string {
	word := regexp.MustCompile(`(?m)^[^#\n]*[\s"'=,\[]` + regexp.QuoteMeta(strings.ToValidUTF8(reference, "")) + `(?:$|[ \t"',\]}])`)
	if at := word.FindIndex(k.prepared[v.file]); at != nil {
		return fmt.Sprintf("%s:%d", v.file, 1+bytes.Count(k.prepared[v.file][:at[1]], []byte("\n")))
	}
	return v.file
}

// refer prepares what a reference names, and rewrites it if that is remote.
func (k *kustomizeFiles) refer(ctx context.Context, v *visit, field *string, use role) error {
	key, reference := splitKey(*field, use)
	if isInline(reference, use) {
		err := k.prepareInline(v, &reference)
		v.rewritten = v.rewritten || key+reference != *field
		*field = key + reference
		return err
	}
	name, isDir, err := k.reader.follow(v.dir, reference)
	if err != nil && kustomize.IsRemote(reference) {
		name, err = k.remote(ctx, v.dir, reference, use)
		if err == nil {
			relative, _ := filepath.Rel(v.dir, name) // both are relative to the source
			*field = key + relative
			v.rewritten = true
			_, isDir, err = k.Resolve(name)
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", k.positionOf(v, reference), err)
	case isDir && use >= roleYAML:
		err := k.prepareFolder(ctx, name, v.useOf(name))
		if base := k.visited[name]; base.hasCharts {
			v.bases = append(v.bases, base)
		}
		v.pluginFiles = append(v.pluginFiles, k.visited[name].pluginFiles...)
		return err
	case use >= roleYAML:
		return k.prepareYAML(ctx, v, name, use)
	}
	return k.prepareData(ctx, name, strings.TrimSuffix(key, "="), use)
}

// splitKey takes the KEY= off a file of a generator.
func splitKey(field string, use role) (key, reference string) {
	if before, after, named := strings.Cut(field, "="); named && use <= roleSecretData {
		return before + "=", after
	}
	return "", field
}

// isInline reports whether a reference is the text of a document, and no path.
func isInline(reference string, use role) bool {
	return reference == "" || use >= roleYAML && (strings.ContainsAny(reference, "\n{") || strings.Contains(reference, ": "))
}

func (k *kustomizeFiles) prepareInline(v *visit, text *string) error {
	documents, err := manifest.Decode("a patch or other inline document", []byte(*text))
	if err != nil {
		return fmt.Errorf("%s: %w", v.file, err)
	}
	noted, err := k.note(v, documents, []byte(*text), v.dir)
	*text = string(noted)
	return err
}

func (k *kustomizeFiles) content(name string) ([]byte, error) {
	if content, found := k.virtual[name]; found {
		return content, nil
	}
	return k.reader.read(name)
}

// prepareData prepares a generator's file. key is empty unless the kustomization gives one.
func (k *kustomizeFiles) prepareData(ctx context.Context, name, key string, use role) error {
	content, err := k.content(name)
	secret := isEncrypted(name, content)
	switch {
	case err != nil:
		return err
	case secret && (use == roleData || use == roleEnv):
		return notForConfigMaps(name)
	case secret && key == corev1.DockerConfigJsonKey:
		content, _, err = k.decrypter.decrypt(ctx, name, content, key)
	case secret || use >= roleEnv:
		content, _, err = k.decrypter.plainText(ctx, name, content)
	}
	if use == roleSecretData {
		content = k.secrets.file(content, secret)
	}
	if use == roleSecretEnv {
		content = []byte(strings.Join(k.secrets.assignments(strings.Split(string(content), "\n"), secret), "\n"))
	}
	if _, done := k.prepared[name]; !done {
		k.prepared[name] = content
	}
	return err
}

func (k *kustomizeFiles) prepareYAML(ctx context.Context, v *visit, name string, use role) error {
	content, err := k.content(name)
	if err != nil {
		return err
	}
	text, decrypted, err := k.decrypter.plainText(ctx, name, content)
	if err != nil {
		return err
	}
	documents, err := manifest.Decode(name, text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		u := unstructured.Unstructured{Object: fields}
		k.origin.exposed = k.origin.exposed || decrypted && u.GetKind() != "Secret"
		if use == roleResource {
			k.positions[u.GetKind()] = append(k.positions[u.GetKind()], declaration{namespace: u.GetNamespace(), name: u.GetName(), position: fmt.Sprintf("%s:%d", name, document.Line)})
		}
	}
	// A kustomization is no object, and only its charts' values and its replacements have types.
	if name == v.file && len(documents) > 0 {
		v.bare = documents[0].Bare
		documents[0].Bare = slices.DeleteFunc(slices.Clone(v.bare), func(b manifest.Bare) bool { return !isSourceValue(documents[0].Value, b.Path) })
	}
	hides := k.secrets.hidden && !decrypted && hideSecrets(documents)
	text, err = k.note(v, documents, text, path.Dir(name))
	if hides {
		text = encode(documents)
	}
	k.prepared[name] = text
	return err
}

// note takes from documents what kustomize would lose. It returns their text as kustomize is to read it.
func (k *kustomizeFiles) note(v *visit, documents []manifest.Document, text []byte, dir string) ([]byte, error) {
	var marked []manifest.Bare
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		k.secrets.quotable.AddObject(fields)
		marked = append(marked, k.secrets.variables.markTyped(document)...)
	}
	if anchored := anchorAll(documents, dir); anchored != nil {
		v.hasServices = true
		return anchored, nil
	}
	if marked != nil {
		text = manifest.PrefixIn(text, marked, vars.Typed)
	}
	if slices.ContainsFunc(documents, isPlugin) {
		return editDocuments(v.file, text, func(document *yaml.Node) error { return k.preparePlugin(v, document) })
	}
	return text, nil
}
