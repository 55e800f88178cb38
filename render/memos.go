package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// memos are what an App's charts left to chance.
type memos struct {
	app      string
	resolver *trackedResolver

	// byRelease is nil until a chart has asked for its own.
	byRelease map[string]json.RawMessage
	stored    []byte
	// asked has the keys of the charts that have.
	asked map[string]bool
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
	if m.asked == nil {
		m.asked = map[string]bool{}
	}
	m.asked[key] = true
	return m.byRelease[key], nil
}

// storageError is a failure to read or store generated values. It quotes none of them.
type storageError struct{ cause error }

func (e storageError) Error() string { return e.cause.Error() }
func (e storageError) Unwrap() error { return e.cause }

var errDrawnMeanwhile = errors.New("another render has stored some meanwhile; try again")

// save comes before the output is used, so that a crash cannot lose a password that is in use.
func (m *memos) save(ctx context.Context, dir string, releases []Printed) error {
	if len(m.byRelease) == 0 || m.resolver.given.Remember == nil {
		return nil
	}
	m.noteOwners(releases)
	encoded, err := json.Marshal(m.byRelease)
	if len(encoded) > limit.GeneratedBytes {
		m.dropIdle()
		m.noteOwners(releases)
		encoded, err = json.Marshal(m.byRelease)
	}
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
