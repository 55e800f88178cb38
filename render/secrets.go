package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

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
	if err != nil && b.resolver.StandIn != nil {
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

var errNoCluster = errors.New("there is no cluster to read it from")

func (b *build) readCluster(ctx context.Context, query Query) ([]byte, error) {
	return consult(ctx, b, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.Read == nil {
			return nil, errNoCluster
		}
		return r.Read(ctx, query)
	}, itself)
}

// data returns the keys of the ConfigMap or Secret that a field names. It is
// nil if that is optional and absent, or if there is no cluster.
func (b *build) data(ctx context.Context, field string, r Reference) (map[string]string, error) {
	r.Namespace = cmp.Or(r.Namespace, b.namespace())
	about := fmt.Sprintf("%s: %s %s/%s", field, r.Kind, r.Namespace, r.Name)
	content, err := b.readCluster(ctx, Query{APIVersion: "v1", Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
	switch {
	case errors.Is(err, errNoCluster), errors.Is(err, ErrWithheld):
		b.notice("%s is left out, as %v", about, err)
		b.unread = true
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", about, err)
	case content == nil && r.Optional:
		return nil, nil
	case content == nil:
		return nil, fmt.Errorf("%s does not exist; create it by hand or in another App, or mark it optional", about)
	}
	configMap, secret := corev1.ConfigMap{Data: map[string]string{}}, corev1.Secret{}
	if r.Kind == "ConfigMap" {
		err = json.Unmarshal(content, &configMap)
	} else {
		err = json.Unmarshal(content, &secret)
	}
	for key, value := range secret.Data {
		configMap.Data[key] = string(value)
	}
	return configMap.Data, err
}
