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
	return d.origin.dir, file
}

// serviceExpander replaces the ServiceDefinitions among the drafts by their objects.
type serviceExpander struct {
	reader    *reader
	variables *variables
	drafts    *drafts
	notes     *notes
}

func (e *serviceExpander) expandServices(context.Context) error {
	for _, d := range e.drafts.redo() {
		expand := e.drafts.keep
		if d.object.isService() {
			expand = e.expandService
		}
		if err := expand(d); err != nil {
			return err
		}
	}
	return nil
}

func (e *serviceExpander) expandService(d draft) error {
	u := d.content()
	if err := e.variables.fill(&d, u, reflect.TypeFor[service.Definition]()); err != nil {
		return err
	}
	objects, err := e.serviceObjects(&d, &u)
	if err != nil {
		return e.notes.errorAt(fmt.Sprintf("%s: %s %s", d.origin.position, d.object.Kind, d.object.Name), err)
	}
	for _, object := range objects {
		if err := e.drafts.add(draft{origin: d.origin}, unstructured.Unstructured{Object: object}); err != nil {
			return err
		}
		e.variables.protect(&e.drafts.all[len(e.drafts.all)-1], &u)
	}
	return nil
}

func (e *serviceExpander) serviceObjects(d *draft, u *unstructured.Unstructured) ([]map[string]any, error) {
	if u.GetAPIVersion() != apiVersion {
		return nil, errors.New("its apiVersion must be " + apiVersion)
	}
	var definition service.Definition
	if err := manifest.Into(u.Object, &definition); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, file := range definition.Spec.Config.Files {
		dir, reference := d.located(file)
		content, err := e.configFile(dir, reference)
		if err == nil && e.variables.substitutes(u) && utf8.Valid(content) {
			content, err = e.variables.fillText(d, reference, content)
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

func (e *serviceExpander) configFile(dir, reference string) ([]byte, error) {
	name, _, err := e.reader.follow(dir, reference)
	if err != nil {
		return nil, err
	}
	content, err := e.reader.read(name)
	if isEncrypted(name, content) {
		return nil, notForConfigMaps(name)
	}
	return content, err
}
