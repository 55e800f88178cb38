package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
)

// Ledger is a small document that is kept beside the records of a source, and
// that several parties may write. It says nothing of what may be deleted.
type Ledger struct {
	Source, Name string
	Content      json.RawMessage
	// Err is set if it is of a newer format. Then it cannot be saved.
	Err error

	version string
}

// Ledgers returns those of a source, or of all sources if that is empty.
func (s *Store) Ledgers(ctx context.Context, source string) ([]Ledger, error) {
	list, err := s.configMaps.List(ctx, s.selector(source, "", "ledger"))
	if err != nil {
		return nil, fmt.Errorf("reading the ledgers: %w", err)
	}
	ledgers := make([]Ledger, len(list.Items))
	for i, object := range list.Items {
		ledgers[i] = Ledger{Source: object.Labels[sourceLabel], Name: object.Labels[appLabel], Content: []byte(object.Data[recordKey]), version: object.ResourceVersion}
		if err := checkFormat(object.Data[formatKey]); err != nil {
			ledgers[i].Err = fmt.Errorf("the ConfigMap %s/%s cannot be read: %w", object.Namespace, object.Name, err)
		}
	}
	return ledgers, nil
}

// SaveLedger writes a ledger, or with no Content deletes it, provided that the
// stored one is still the one that it was read as.
func (s *Store) SaveLedger(ctx context.Context, l *Ledger) (err error) {
	object := &corev1.ConfigMap{
		ObjectMeta: s.meta("ledger", l.Source, l.Name),
		Data:       map[string]string{formatKey: strconv.Itoa(format), recordKey: string(l.Content)},
	}
	switch object.ResourceVersion = l.version; {
	case l.Err != nil:
		return l.Err
	case l.Content == nil:
		if err = s.configMaps.Delete(ctx, object.Name, *metav1.NewRVDeletionPrecondition(l.version)); err == nil || kube.Absent(err) {
			object.ResourceVersion, err = "", nil
		}
	case l.version == "":
		object, err = s.configMaps.Create(ctx, object, metav1.CreateOptions{})
	default:
		object, err = s.configMaps.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing the ledger %s: %w", l.Name, err)
	}
	l.version = object.ResourceVersion
	return nil
}
