package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kustomize"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/redact"
)

// kustomization renders the folder of a kustomization file.
func (b *build) kustomization(ctx context.Context, file string) error {
	files := &kustomizeFiles{reader: b.reader, roles: map[string]role{}, positions: map[string][]declaration{}}
	objects, err := b.pool.Build(ctx, files, path.Dir(file))
	if files.refusal != nil {
		return files.refusal
	}
	if err != nil {
		// kustomize quotes whole documents, and lines of env files.
		b.unreliable = b.unreliable || errors.Is(err, kustomize.ErrAborted)
		return fmt.Errorf("%s: %s", file, files.secrets.Clean(shorten(err.Error())))
	}
	for _, encoded := range objects {
		var object unstructured.Unstructured
		if err := json.Unmarshal(encoded, &object.Object); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if err := b.document(files.position(object, file), object.Object); err != nil {
			return err
		}
	}
	return nil
}

// attempts matches kustomize's account of trying each base as a file first.
var attempts = regexp.MustCompile(`accumulating resources: (accumulation err='.*?': )?(recursed accumulation of path '.*?': )?`)

func shorten(text string) string {
	if strings.Contains(text, "must build at directory") {
		return text // here the first attempt has the cause
	}
	return attempts.ReplaceAllString(text, "")
}

// role is what a kustomization uses a file for.
type role int

const (
	// roleData is passed on byte for byte, as generators need.
	roleData role = iota
	roleSecretData
	roleEnv
	roleSecretEnv
	roleYAML
	roleResource
	roleKustomization
)

// kustomizeFiles serves files to a build. It reads each kustomization on the
// way, to refuse what leaves the source and to learn which files are text.
type kustomizeFiles struct {
	*reader
	roles     map[string]role
	positions map[string][]declaration // by kind
	secrets   redact.Values
	refusal   error
}

type declaration struct{ name, position string }

func (k *kustomizeFiles) refuse(err error) error {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		k.refusal = err
	}
	return err
}

func (k *kustomizeFiles) Resolve(name string) (string, bool, error) {
	resolved, isDir, err := k.resolve(name)
	if err == nil && slices.Contains(kustomizationFiles, path.Base(name)) {
		if _, known := k.roles[resolved]; !known {
			k.roles[resolved] = roleKustomization
		}
	}
	return resolved, isDir, k.refuse(err)
}

func (k *kustomizeFiles) Read(name string) ([]byte, error) {
	content, err := k.read(name)
	if err == nil {
		content, err = k.prepare(name, content)
	}
	return content, k.refuse(err)
}

func (k *kustomizeFiles) prepare(name string, content []byte) ([]byte, error) {
	use := k.roles[name]
	if use == roleSecretData {
		k.secrets.Add(string(content))
	}
	if use <= roleSecretData {
		return content, nil
	}
	text, err := manifest.Text(name, content)
	if use == roleSecretEnv {
		for line := range strings.Lines(string(text)) {
			k.addAssignment(line)
		}
	}
	if err != nil || use <= roleSecretEnv {
		return text, err
	}

	documents, err := manifest.Decode(name, text)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		k.secrets.AddObject(fields)
		if u := (unstructured.Unstructured{Object: fields}); use == roleResource {
			k.positions[u.GetKind()] = append(k.positions[u.GetKind()], declaration{u.GetName(), fmt.Sprintf("%s:%d", name, document.Line)})
		}
	}
	if use == roleKustomization {
		return text, k.inspect(name, text)
	}
	return text, nil
}

// addAssignment takes the value of KEY=value, or a whole line without one, as secret.
func (k *kustomizeFiles) addAssignment(line string) {
	k.secrets.Add(line[strings.Index(line, "=")+1:])
}

// position finds the resource that an object was built from: of its kind, the
// one with the longest name that prefixes and suffixes could have turned into
// its own. kustomize's origin annotations are exact, but patches and
// replacements can see them, which could change the output.
func (k *kustomizeFiles) position(object unstructured.Unstructured, kustomization string) string {
	var best declaration
	ambiguous := false
	for _, d := range k.positions[object.GetKind()] {
		if d.name != "" && len(d.name) >= len(best.name) && strings.Contains(object.GetName(), d.name) {
			best, ambiguous = d, len(d.name) == len(best.name) && d != best
		}
	}
	if best.name == "" || ambiguous {
		return kustomization
	}
	return best.position + " (through " + kustomization + ")"
}
