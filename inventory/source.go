package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Source is how a source stands as a whole. No decision rests on it: it is
// there to be shown.
type Source struct {
	Name string `json:"name"`
	// Revision is the newest one seen.
	Revision string `json:"revision,omitempty"`
	// Error says why the source cannot be read, or its Apps not be listed.
	Error string `json:"error,omitempty"`
	// ReportError says why status cannot be committed.
	ReportError string `json:"reportError,omitempty"`
}

// Sources returns the record of the named source, or of all if name is empty.
func (s *Store) Sources(ctx context.Context, name string) ([]Source, error) {
	list, err := s.configMaps.List(ctx, s.selector(name, "", "source"))
	if err != nil {
		return nil, fmt.Errorf("reading the sources: %w", err)
	}
	sources := make([]Source, len(list.Items))
	for i, object := range list.Items {
		sources[i] = decodeSource(object)
	}
	return sources, nil
}

func decodeSource(object corev1.ConfigMap) (source Source) {
	err := checkFormat(object.Data[formatKey])
	if err == nil {
		err = json.Unmarshal([]byte(object.Data[recordKey]), &source)
	}
	if err != nil {
		return Source{Name: object.Labels[sourceLabel], Error: fmt.Sprintf("ConfigMap %s/%s cannot be read: %v", object.Namespace, object.Name, err)}
	}
	return source
}

// SaveSource writes a source's record.
func (s *Store) SaveSource(ctx context.Context, source Source) error {
	encoded, err := json.MarshalIndent(source, "", " ")
	if err != nil {
		return err
	}
	object := &corev1.ConfigMap{
		ObjectMeta: s.meta("source", source.Name, ""),
		Data:       map[string]string{formatKey: strconv.Itoa(format), recordKey: string(encoded)},
	}
	return s.put(ctx, object)
}

// DeleteSource removes what is left of a source that has no App's record.
func (s *Store) DeleteSource(ctx context.Context, name string) error {
	left := s.selector(name, "", "source", "requests", "part", "output", "drawn", "ledger")
	return errors.Join(
		s.configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, left),
		s.secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, left),
	)
}

// LeaseName is the name of the Lease that a source's writer holds. app is empty
// unless the source is locked App by App.
func (s *Store) LeaseName(source, app string) string { return s.meta("writer", source, app).Name }
