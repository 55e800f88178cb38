package render

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/encrypted"
	"github.com/trimtab-dev/trimtab/internal/manifest"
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
	if text, err = manifest.Text(name, content); err != nil || !encrypted.Is(name, text) {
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
		text, values, err = encrypted.Decrypt(name, text, keys)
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

// decryptData is the step for SOPS files inside Secrets.
func (b *build) decryptData(context.Context) error { return nil }
