package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// memos are what an App's charts left to chance.
type memos struct {
	app      string
	resolver *trackedResolver

	// byRelease is nil until a chart has asked for its own.
	byRelease map[string]json.RawMessage
	stored    []byte
}

// memoKey is that under which a release's values are stored.
func memoKey(r Release) string { return fmt.Sprint(r.Namespace, "/", r.Name, "/", r.Index) }

func (m *memos) recall(ctx context.Context, key string) (_ []byte, err error) {
	if m.byRelease == nil && m.resolver.given.Recall != nil {
		m.stored, err = m.resolver.given.Recall(ctx, m.app)
		if err == nil && m.stored != nil {
			err = json.Unmarshal(m.stored, &m.byRelease)
		}
		if err != nil {
			m.resolver.unreliable = true
			return nil, fmt.Errorf("reading the values that it drew before: %w", err)
		}
	}
	if m.byRelease == nil {
		m.byRelease = map[string]json.RawMessage{}
	}
	if m.byRelease[key] == nil && m.resolver.given.Bequests != nil {
		if err := m.inherit(ctx, key); err != nil {
			m.resolver.unreliable = true
			return nil, fmt.Errorf("reading the values that it drew under another name: %w", err)
		}
	}
	return m.byRelease[key], nil
}

// inherit takes what a release drew while it belonged to another App.
func (m *memos) inherit(ctx context.Context, key string) error {
	bequests, err := m.resolver.given.Bequests(ctx)
	for _, stored := range bequests {
		var byRelease map[string]json.RawMessage
		if json.Unmarshal(stored, &byRelease) == nil && byRelease[key] != nil {
			m.byRelease[key], err = helm.Inherited(byRelease[key])
			break
		}
	}
	return err
}

// storageError is a failure to read or store generated values. It quotes none of them.
type storageError struct{ cause error }

func (e storageError) Error() string { return e.cause.Error() }
func (e storageError) Unwrap() error { return e.cause }

var errDrawnMeanwhile = errors.New("another render has stored some meanwhile; try again")

// save comes before the output is used, so that a crash cannot lose a password that is in use.
func (m *memos) save(ctx context.Context, dir string) error {
	if len(m.byRelease) == 0 || m.resolver.given.Remember == nil {
		return nil
	}
	encoded, err := json.Marshal(m.byRelease)
	switch {
	case err != nil || bytes.Equal(encoded, m.stored):
		return err
	case len(encoded) > limit.GeneratedBytes:
		return storageError{fmt.Errorf("%s: the random values that its charts draw are past the limit of %d KiB, and cannot be kept stable; set them as values", dir, limit.GeneratedBytes>>10)}
	}
	err = m.resolver.given.Remember(ctx, m.app, encoded)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		err = errDrawnMeanwhile
	}
	if err != nil {
		m.resolver.unreliable = true
		return storageError{fmt.Errorf("%s: storing the random values that its charts drew: %w", dir, err)}
	}
	return nil
}

// WithoutDrawsOf returns what a Resolver has remembered, less the values of the releases that have ended.
// A release that goes on may have taken those of one over.
func WithoutDrawsOf(drawn []byte, ended, goingOn []Release) ([]byte, error) {
	var byRelease map[string]json.RawMessage
	if err := json.Unmarshal(drawn, &byRelease); err != nil {
		return nil, err
	}
	for _, release := range ended {
		if !slices.ContainsFunc(goingOn, func(other Release) bool { return memoKey(other) == memoKey(release) }) {
			delete(byRelease, memoKey(release))
		}
	}
	return json.Marshal(byRelease)
}
