package desired

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/internal/secret/standin"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/render"
)

// FoldStringData moves a Secret's stringData into data. The server would do
// the same, but then never remove a key that leaves stringData. It also checks
// the values, since the server's complaints about them would quote them.
func FoldStringData(secret map[string]any) error {
	if !redact.IsSecret(secret) {
		return nil
	}
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		values, ok := secret[field].(map[string]any)
		if !ok && secret[field] != nil {
			return fmt.Errorf("%s is not a mapping", field)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, ok := values[key].(string)
			if !ok && values[key] != nil {
				return fmt.Errorf("the value of %s.%s is not text; quote it", field, key)
			}
			if field == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil {
				return fmt.Errorf("the value of data.%s is not base64; encode it, or move it to stringData", key)
			}
			data[key] = text
		}
		delete(secret, field)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}

func secretsOf(output *render.Output) *redact.Values {
	var values redact.Values
	for _, value := range output.Secrets {
		values.Add(value)
	}
	for _, o := range slices.Concat(output.Objects, output.Tests) {
		if o.Kind == "Secret" {
			values.AddObject(o.Content().Object)
		}
	}
	return &values
}

// Traced returns what masking needs to know of an object, which is nil if it is absent.
func (o *Object) Traced() mask.Object {
	if o == nil {
		return mask.Object{}
	}
	return traced(o.Manifest)
}

func traced(manifest render.Object) mask.Object {
	return mask.Object{Manifest: manifest.JSON, StandIn: manifest.StandIn, Sensitive: manifest.Sensitive}
}

// HoldsSecrets reports whether the server's words about the object may quote a secret value.
func (o *Object) HoldsSecrets() bool { return o.Manifest.Kind == "Secret" || o.Traced().Veiled() }

// WithStandIns returns a manifest with stand-ins for its secret values. It returns
// false if it is not known which those are.
func WithStandIns(manifest render.Object) (render.Object, bool) {
	if traced(manifest).Opaque() {
		return manifest, false
	}
	if manifest.StandIn != nil {
		manifest.JSON = manifest.StandIn
	}
	content := manifest.Content()
	content.SetName(manifest.Name)
	if redact.IsSecret(content.Object) {
		standin.Secret(content.Object)
	}
	manifest.JSON, _ = json.Marshal(content.Object) // it was decoded from JSON
	return manifest, true
}

// maskManifestError keeps, of an error that check has found in a manifest, what it finds in the stand-in too.
func maskManifestError(manifest render.Object, err error, check func(render.Object) error) error {
	if !traced(manifest).Veiled() {
		return err
	}
	public := ""
	if standIn, known := WithStandIns(manifest); known {
		public = wording.TextOf(check(standIn))
	}
	return &mask.Error{Masked: mask.Message(err.Error(), public), Unmasked: err.Error(), Cause: err}
}
