package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
)

// Source is how a source stands as a whole. No deletion rests on it.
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
	list, err := s.state.ConfigMaps.List(ctx, s.state.Selector(name, "", "source"))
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
	err := state.CheckFormat(object.Data[state.FormatKey])
	if err == nil {
		err = json.Unmarshal([]byte(object.Data[state.RecordKey]), &source)
	}
	if err != nil {
		return Source{Name: object.Labels[state.SourceLabel], Error: fmt.Sprintf("ConfigMap %s/%s cannot be read: %v", object.Namespace, object.Name, err)}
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
		ObjectMeta: s.state.Meta("source", source.Name, ""),
		Data:       map[string]string{state.FormatKey: strconv.Itoa(state.Format), state.RecordKey: string(encoded)},
	}
	return s.state.Put(ctx, object)
}
