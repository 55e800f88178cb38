package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

func (o Object) isService() bool { return o.Group == apiGroup }

// anchorMark separates a config file from the folder of the document that named
// it, which kustomize would otherwise lose.
const anchorMark = "\n"

var configField = []string{"spec", "config", "files"}

// anchor reports whether a document is a ServiceDefinition or a patch of one,
// and ties its config files to dir.
func anchor(document any, dir string) bool {
	fields, _ := document.(map[string]any)
	if fields["kind"] != service.Kind {
		return false
	}
	if files, found, _ := unstructured.NestedStringSlice(fields, configField...); found {
		for i, file := range files {
			files[i] = dir + anchorMark + file
		}
		_ = unstructured.SetNestedStringSlice(fields, files, configField...) // it was read from there
	}
	return true
}

// anchorAll returns the documents as a new file if any is anchored, and else nil.
func anchorAll(documents []manifest.Document, dir string) []byte {
	found := false
	for _, document := range documents {
		found = anchor(document.Value, dir) || found
	}
	if !found {
		return nil
	}
	return encode(documents)
}

// located splits a config file into its folder and what was written.
func (d draft) located(file string) (dir, reference string) {
	if dir, reference, anchored := strings.Cut(file, anchorMark); anchored {
		return dir, reference
	}
	return d.dir, file
}

// configAmong returns those of files that a ServiceDefinition names.
func (b *build) configAmong(files map[string]bool) map[string]bool {
	named := map[string]bool{}
	for _, d := range b.drafts {
		if !d.isService() {
			continue
		}
		references, _, _ := unstructured.NestedStringSlice(d.content().Object, configField...)
		for _, reference := range references {
			if name, _, err := b.follow(d.located(reference)); err == nil && files[name] {
				named[name] = true
			}
		}
	}
	return named
}

func (b *build) expandServices(context.Context) error {
	for _, d := range b.redo() {
		expand := b.keep
		if d.isService() {
			expand = b.expandService
		}
		if err := expand(d); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) expandService(d draft) error {
	u := d.content()
	if err := b.fill(&d, u, reflect.TypeFor[service.Definition]()); err != nil {
		return err
	}
	objects, err := b.serviceObjects(&d, &u)
	if err != nil {
		return b.blame(fmt.Sprintf("%s: %s %s", d.position, d.Kind, d.Name), err)
	}
	for _, object := range objects {
		if err := b.add(draft{origin: d.origin}, unstructured.Unstructured{Object: object}); err != nil {
			return err
		}
		b.protect(&b.drafts[len(b.drafts)-1], &u)
	}
	return nil
}

func (b *build) serviceObjects(d *draft, u *unstructured.Unstructured) ([]map[string]any, error) {
	if u.GetAPIVersion() != apiVersion {
		return nil, errors.New("its apiVersion must be " + apiVersion)
	}
	var definition service.Definition
	if err := decodeStrictly(u.Object, &definition); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, file := range definition.Spec.Config.Files {
		dir, reference := d.located(file)
		content, err := b.configFile(dir, reference)
		if err == nil && b.substitutes(u) && utf8.Valid(content) {
			content, err = b.fillText(d, reference, content)
		}
		if err != nil {
			return nil, err
		}
		definition.Spec.Config.Files[i] = reference
		files[path.Base(reference)] = content
	}
	if err := definition.Validate(); err != nil {
		return nil, err
	}
	return definition.Expand(files)
}

func (b *build) configFile(dir, reference string) ([]byte, error) {
	name, _, err := b.follow(dir, reference)
	if err != nil {
		return nil, err
	}
	content, err := b.read(name)
	if isEncrypted(name, content) {
		return nil, notForConfigMaps(name)
	}
	return content, err
}

func (b *build) fillText(d *draft, name string, content []byte) ([]byte, error) {
	text, err := vars.Expand(string(content), b.lookup(&d.exposed))
	if _, undefined := errors.AsType[vars.UndefinedError](err); undefined && b.variables.partial {
		return content, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s, or %s", name, err, defineIt, escapeIt)
	}
	return []byte(text), nil
}
