package render

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// liveSecret is a Secret as it is in the destination. It is zero if there is none.
type liveSecret struct {
	data map[string][]byte
	// own is true if it is labelled as the App's, and applied holds the fields that trimtab wrote last.
	own     bool
	applied *fieldpath.Set
}

// edited reports whether somebody else has written a key of the App's own Secret.
func (s liveSecret) edited(key string) bool {
	return s.own && !s.applied.Has(fieldpath.MakePathOrDie("data", key))
}

func readLiveSecret(ctx context.Context, r Resolver, app string, name types.NamespacedName) (liveSecret, error) {
	if r.Secret == nil || len(validation.IsDNS1123Subdomain(name.Name))+len(validation.IsDNS1123Label(name.Namespace)) > 0 {
		return liveSecret{}, nil
	}
	secret, own, err := r.Secret(ctx, app, name.Namespace, name.Name)
	if err != nil || secret == nil {
		return liveSecret{}, err
	}
	return liveSecret{data: secret.Data, own: own, applied: appliedFields(secret)}, nil
}

func appliedFields(secret *corev1.Secret) *fieldpath.Set {
	applied := fieldpath.NewSet()
	for _, entry := range secret.ManagedFields {
		if entry.Manager == marker.FieldManager && entry.FieldsV1 != nil {
			fields := fieldpath.NewSet()
			_ = fields.FromJSON(entry.FieldsV1.GetRawReader()) // the server validates it
			applied = applied.Union(fields)
		}
	}
	return applied
}

// liveSecrets reads the Secrets of some keys.
func (t *trackedResolver) liveSecrets(ctx context.Context, app string, keys []secretKey) (map[types.NamespacedName]liveSecret, error) {
	live := map[types.NamespacedName]liveSecret{}
	for _, key := range keys {
		if _, read := live[key.secret]; read {
			continue
		}
		secret, err := readLiveSecret(ctx, t.given, app, key.secret)
		if err != nil {
			t.unreliable = true
			return nil, fmt.Errorf("its chart draws values for the Secret %s, which cannot be read to see whether it has some: %w", key.secret, err)
		}
		live[key.secret] = secret
	}
	return live, nil
}

// untilOwned is part of the cache key for a Secret that is not yet the App's:
// somebody else may still create or change it. Once it is, it is not read again.
func untilOwned(app string, name types.NamespacedName, seen liveSecret, rendered secretValues) answer {
	rendered = maps.Clone(rendered)
	maps.DeleteFunc(rendered, func(key secretKey, _ string) bool { return key.secret != name })
	var owned atomic.Bool
	return func(ctx context.Context, r Resolver) bool {
		if owned.Load() {
			return true
		}
		now, err := readLiveSecret(ctx, r, app, name)
		if err != nil {
			return true // an outage is no reason to fail an App that has not changed
		}
		agrees := true
		for key, value := range rendered {
			live := now.data[key.key]
			agrees = agrees && (len(live) == 0 || string(live) == value)
		}
		owned.Store(agrees && now.own)
		return agrees || reflect.DeepEqual(now.data, seen.data)
	}
}
