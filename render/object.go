package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
)

// Object is one rendered Kubernetes object.
type Object struct {
	schema.GroupVersionKind
	// Namespace is as written, and so may be empty.
	Namespace, Name string
	// Position is the file and line that it came from.
	Position string
	// Release is the Key of the one whose template it is from, or "".
	Release string
	// JSON is the whole object. It may hold the values of a Secret.
	JSON []byte
	// Sensitive is true if it holds any of the Output's Secrets, in whatever form.
	Sensitive bool
	// StandIn is JSON as it is rendered with stand-ins for the App's secret values,
	// if that differs. Only what the two have in common may be shown.
	StandIn []byte
	// Generated lists the keys of a Secret whose values follow from what a chart drew at random.
	Generated []string
	// Redrawn lists those of them that have changed in the source, and whose value in use could
	// not be carried over. To apply them loses that value.
	Redrawn []string
}

// Content decodes the object anew, so that the caller may change it.
func (o Object) Content() *unstructured.Unstructured {
	content := &unstructured.Unstructured{}
	_ = kubejson.Unmarshal(o.JSON, &content.Object) // it was encoded from one
	return content
}

// Masked is Content with all that follows from a secret value masked.
func (o Object) Masked() *unstructured.Unstructured {
	_, content := mask.Manifests(mask.Object{}, o.traced())
	return &unstructured.Unstructured{Object: content}
}

func (o Object) traced() mask.Object {
	return mask.Object{Manifest: o.JSON, StandIn: o.StandIn, Sensitive: o.Sensitive}
}

func newObject(u unstructured.Unstructured) (Object, error) {
	gvk := u.GroupVersionKind()
	_, encrypted, _ := unstructured.NestedFieldNoCopy(u.Object, "sops", "mac")
	switch {
	case u.GetKind() == "":
		return Object{}, errors.New("the object has no kind; check the spelling of the key")
	case gvk.Version == "":
		return Object{}, fmt.Errorf("the %s has no apiVersion such as apps/v1; check the spelling of the key", u.GetKind())
	case gvk.Group == apiGroup && gvk.Kind != service.Kind:
		return Object{}, fmt.Errorf("a %s %s is not a cluster object or a %s; Apps, AppSets and Pools belong in a file called %s", apiGroup, gvk.Kind, service.Kind, ConfigFile)
	case encrypted:
		return Object{}, fmt.Errorf("the %s has SOPS metadata, but is not a file as sops writes it; encrypt it again", gvk.Kind)
	}
	if err := checkMetadata(u.Object); err != nil {
		return Object{}, fmt.Errorf("%s: %w", gvk.Kind, err)
	}
	if u.GetName() == "" {
		if u.GetGenerateName() == "" {
			return Object{}, fmt.Errorf("the %s has no metadata.name", gvk.Kind)
		}
		u.SetName(generatedName(u))
		u.SetGenerateName("")
	}
	encoded, err := json.Marshal(u.Object)
	if bytes.Contains(encoded, []byte(`":"ENC[AES256_GCM,data:`)) {
		return Object{}, fmt.Errorf("the %s has a value that SOPS encrypted, but not the metadata to decrypt it; restore the whole file", gvk.Kind)
	}
	return Object{GroupVersionKind: gvk, Namespace: u.GetNamespace(), Name: u.GetName(), JSON: encoded}, err
}

func notText(value any) bool {
	_, ok := value.(string)
	return !ok && value != nil
}

// checkMetadata refuses what unstructured's getters would read as absent.
func checkMetadata(object map[string]any) error {
	metadata, _ := object["metadata"].(map[string]any)
	for _, field := range []string{"name", "generateName", "namespace"} {
		if notText(metadata[field]) {
			return fmt.Errorf("metadata.%s is not text; quote it", field)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, ok := metadata[field].(map[string]any)
		if !ok && metadata[field] != nil {
			return fmt.Errorf("metadata.%s is not a mapping", field)
		}
		var unquoted []string
		for key, value := range entries {
			if value == nil {
				entries[key] = ""
			} else if notText(value) {
				unquoted = append(unquoted, key)
			}
		}
		if len(unquoted) > 0 {
			return fmt.Errorf("the value of %s in metadata.%s is not text; quote it", slices.Min(unquoted), field)
		}
	}
	return nil
}

// generatedName gives an object with generateName a name that follows from its
// content, so that it is created once for each version of it.
func generatedName(u unstructured.Unstructured) string {
	var content []byte
	if u.GetKind() != "Secret" { // whose values must not be guessable from its name
		content, _ = json.Marshal(u.Object) // newObject reports the error
	}
	prefix := u.GetGenerateName()
	sum := sha256.Sum256(append(content, prefix...))
	return fmt.Sprintf("%.55s%x", prefix, sum[:4])
}
