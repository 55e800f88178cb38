package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// memos are what an App's charts left to chance.
type memos struct {
	// byRelease is nil until a chart has asked for its own.
	byRelease map[string]json.RawMessage
	stored    []byte
	seen      map[string]int
}

// count tells apart releases that share a name.
func (m *memos) count(key string) int {
	if m.seen == nil {
		m.seen = map[string]int{}
	}
	m.seen[key]++
	return m.seen[key]
}

func (b *build) recall(ctx context.Context, key string) (_ []byte, err error) {
	m := &b.memos
	if m.byRelease == nil && b.resolver.Recall != nil {
		m.stored, err = b.resolver.Recall(ctx, b.app.Name)
		if err == nil && m.stored != nil {
			err = json.Unmarshal(m.stored, &m.byRelease)
		}
		if err != nil {
			b.unreliable = true
			return nil, fmt.Errorf("reading the values that it drew before: %w", err)
		}
	}
	if m.byRelease == nil {
		m.byRelease = map[string]json.RawMessage{}
	}
	if m.byRelease[key] == nil && b.resolver.Bequests != nil {
		if err := b.inheritMemo(ctx, key); err != nil {
			b.unreliable = true
			return nil, fmt.Errorf("reading the values that it drew under another name: %w", err)
		}
	}
	return m.byRelease[key], nil
}

// inheritMemo takes what a release drew while it belonged to another App.
func (b *build) inheritMemo(ctx context.Context, key string) error {
	bequests, err := b.resolver.Bequests(ctx)
	for _, stored := range bequests {
		var byRelease map[string]json.RawMessage
		if json.Unmarshal(stored, &byRelease) == nil && byRelease[key] != nil {
			b.memos.byRelease[key], err = helm.Inherited(byRelease[key])
			break
		}
	}
	return err
}

// storageError is a failure to read or store generated values. It quotes none of them.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

var errDrawnMeanwhile = errors.New("another render has stored some meanwhile; try again")

// saveMemos comes before the output is used, so that a crash cannot lose a password that is in use.
func (b *build) saveMemos(ctx context.Context) error {
	if len(b.memos.byRelease) == 0 || b.resolver.Remember == nil {
		return nil
	}
	encoded, err := json.Marshal(b.memos.byRelease)
	switch {
	case err != nil || bytes.Equal(encoded, b.memos.stored):
		return err
	case len(encoded) > limit.GeneratedBytes:
		return storageError{fmt.Errorf("%s: the random values that its charts draw are past the limit of %d KiB, and cannot be kept stable; set them as values", b.dir, limit.GeneratedBytes>>10)}
	}
	err = b.resolver.Remember(ctx, b.app.Name, encoded)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		err = errDrawnMeanwhile
	}
	if err != nil {
		b.unreliable = true
		return storageError{fmt.Errorf("%s: storing the random values that its charts drew: %w", b.dir, err)}
	}
	return nil
}
