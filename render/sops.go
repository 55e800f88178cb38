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

// text reads a file as text, and decrypts it if need be.
func (b *build) text(ctx context.Context, name string) (text []byte, decrypted bool, err error) {
	content, err := b.read(name)
	if err != nil {
		return nil, false, err
	}
	return b.plainText(ctx, name, content)
}

func (b *build) plainText(ctx context.Context, name string, content []byte) (text []byte, decrypted bool, err error) {
	return b.decrypt(ctx, name, content, "")
}

// decrypt is plainText in the format of a Secret's key, if that is not empty.
func (b *build) decrypt(ctx context.Context, name string, content []byte, secretKey string) (text []byte, decrypted bool, err error) {
	text, err = manifest.Text(name, content)
	if err != nil || !encrypted.Is(name, text) {
		return text, false, err
	}
	keys, err := consult(ctx, b, func(_ context.Context, r Resolver) (string, error) {
		if r.AgeKeys == nil {
			return "", nil
		}
		return r.AgeKeys()
	}, printed)
	var values []string
	if err == nil {
		text, values, err = encrypted.Decrypt(name, text, keys, encrypted.Options{SecretKey: secretKey, StandIns: b.trace.first != nil})
	}
	if err != nil && b.hasStandIns(ctx) {
		return b.withStandIns(name, content)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", name, err)
	}
	for _, value := range values {
		b.secrets.Add(value)
	}
	b.trace.decrypted = true
	return text, true, nil
}

// hasStandIns is part of the cache key, so that output with stand-ins never
// reaches a caller that did not ask for them.
func (b *build) hasStandIns(ctx context.Context) bool {
	has, _ := consult(ctx, b, func(_ context.Context, r Resolver) (bool, error) { return r.StandIn != nil, nil }, printed)
	return has
}

func (b *build) withStandIns(name string, content []byte) (text []byte, decrypted bool, err error) {
	text, _ = manifest.Text(name, content) // it has been read as text
	text, whole, err := encrypted.Replace(name, text, b.resolver.StandIn)
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("%s: %w", name, err)
	case whole:
		b.notice("%s: its encrypted values are replaced by stand-ins", name)
	default:
		b.notice("%s: its objects are left out, as even their names are encrypted (content %.6x)", name, sha256.Sum256(content))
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
func (b *build) decryptData(ctx context.Context) error {
	for i, d := range b.drafts {
		if d.GroupKind().String() != "Secret" {
			continue
		}
		u := d.content()
		changed, err := b.decryptValues(ctx, u)
		if err != nil {
			return fmt.Errorf("%s: Secret %s: %w; to apply it as it is, annotate the Secret %s: disabled", d.position, d.Name, err, decryptMarks[0])
		}
		b.restsOn(1, changed)
		if !changed {
			continue
		}
		d.exposed = true
		b.drafts[i], err = d.with(u)
		if err != nil {
			return err
		}
	}
	return nil
}

// decryptMarks are the annotations that, with the value disabled, keep a Secret's values encrypted.
var decryptMarks = []string{"trimtab.dev/decrypt", "kustomize.toolkit.fluxcd.io/decrypt"}

func (b *build) decryptValues(ctx context.Context, secret unstructured.Unstructured) (changed bool, err error) {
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
		plain, _, err := b.decrypt(ctx, "data."+key, content, key)
		if err != nil {
			return false, err
		}
		data[key] = base64.StdEncoding.EncodeToString(plain)
		changed = true
	}
	return changed, nil
}
