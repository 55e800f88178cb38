package render

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/encrypted"
)

// decrypter decrypts the files, and the values of Secrets, that SOPS has encrypted.
type decrypter struct {
	reader   *reader
	resolver *trackedResolver
	drafts   *drafts
	notes    *notes
	trace    *trace
}

// text reads a file as text, and decrypts it if need be.
func (c *decrypter) text(ctx context.Context, name string) (text []byte, decrypted bool, err error) {
	content, err := c.reader.read(name)
	if err != nil {
		return nil, false, err
	}
	return c.plainText(ctx, name, content)
}

func (c *decrypter) plainText(ctx context.Context, name string, content []byte) (text []byte, decrypted bool, err error) {
	return c.decrypt(ctx, name, content, "")
}

// decrypt is plainText in the format of a Secret's key, if that is not empty.
func (c *decrypter) decrypt(ctx context.Context, name string, content []byte, secretKey string) (text []byte, decrypted bool, err error) {
	text, err = manifest.Text(name, content)
	if err != nil || !encrypted.Is(name, text) {
		return text, false, err
	}
	keys, err := consult(ctx, c.resolver, func(_ context.Context, r Resolver) (string, error) {
		if r.AgeKeys == nil {
			return "", nil
		}
		return r.AgeKeys()
	}, printed)
	var values []string
	if err == nil {
		text, values, err = encrypted.Decrypt(name, text, keys, encrypted.Options{SecretKey: secretKey, StandIns: c.trace.first != nil})
	}
	if err != nil && c.hasStandIns(ctx) {
		return c.withStandIns(name, content)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", name, err)
	}
	for _, value := range values {
		c.notes.secrets.Add(value)
	}
	c.trace.decrypted = true
	return text, true, nil
}

// hasStandIns is part of the cache key, so that output with stand-ins never
// reaches a caller that did not ask for them.
func (c *decrypter) hasStandIns(ctx context.Context) bool {
	has, _ := consult(ctx, c.resolver, func(_ context.Context, r Resolver) (bool, error) { return r.StandIn != nil, nil }, printed)
	return has
}

func (c *decrypter) withStandIns(name string, content []byte) (text []byte, decrypted bool, err error) {
	c.notes.guessed = true
	text, _ = manifest.Text(name, content) // it has been read as text
	text, whole, err := encrypted.Replace(name, text, c.resolver.given.StandIn)
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("%s: %w", name, err)
	case whole:
		c.notes.notice("%s: its encrypted values are replaced by stand-ins", name)
	default:
		c.notes.notice("%s: its objects are left out, as even their names are encrypted (content %.6x)", name, sha256.Sum256(content))
	}
	return text, false, nil
}

// isEncrypted is for a file that need not be text.
func isEncrypted(name string, content []byte) bool {
	text, err := manifest.Text(name, content)
	return err == nil && encrypted.Is(name, text)
}

func notForConfigMaps(name string) error {
	return fmt.Errorf("%s is encrypted with SOPS, and would be in clear in a ConfigMap; give it to a secretGenerator", name)
}

// decryptData decrypts the values of Secrets that are whole SOPS files in base64, as Flux does.
func (c *decrypter) decryptData(ctx context.Context) error {
	for i, d := range c.drafts.all {
		if d.object.GroupKind().String() != "Secret" {
			continue
		}
		u := d.content()
		changed, err := c.decryptValues(ctx, u)
		if err != nil {
			return fmt.Errorf("%s: Secret %s: %w; to apply it as it is, annotate the Secret %s: disabled", d.origin.position, d.object.Name, err, decryptMarks[0])
		}
		c.notes.usesEdition(1, changed)
		if !changed {
			continue
		}
		d.origin.exposed = true
		c.drafts.all[i], err = d.with(u)
		if err != nil {
			return err
		}
	}
	return nil
}

// decryptMarks are the annotations that, with the value disabled, keep a Secret's values encrypted.
var decryptMarks = []string{"trimtab.dev/decrypt", "kustomize.toolkit.fluxcd.io/decrypt"}

func (c *decrypter) decryptValues(ctx context.Context, secret unstructured.Unstructured) (changed bool, err error) {
	annotations := secret.GetAnnotations()
	if slices.ContainsFunc(decryptMarks, func(mark string) bool { return strings.EqualFold(annotations[mark], "disabled") }) {
		return false, nil
	}
	data, _ := secret.Object["data"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		encoded, _ := data[key].(string)
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !isEncrypted(key, content) {
			continue
		}
		plain, _, err := c.decrypt(ctx, "data."+key, content, key)
		if err != nil {
			return false, err
		}
		data[key] = base64.StdEncoding.EncodeToString(plain)
		changed = true
	}
	return changed, nil
}
