package inventory

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
)

const drawnKey = "drawn.json"

// Drawn returns the values that an App's charts drew at random, or nil. They
// last until the App's record is deleted.
func (s *Store) Drawn(ctx context.Context, source, app string) ([]byte, error) {
	name := s.meta("drawn", source, app).Name
	object, err := s.secrets.Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		return nil, nil
	}
	if err == nil {
		err = checkFormat(string(object.Data[formatKey]))
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s: %w", s.namespace, name, err)
	}
	return object.Data[drawnKey], nil
}

// SaveDrawn replaces what Drawn returns.
func (s *Store) SaveDrawn(ctx context.Context, source, app string, drawn []byte) error {
	object := &corev1.Secret{
		ObjectMeta: s.meta("drawn", source, app),
		Type:       "trimtab.dev/drawn",
		Data:       map[string][]byte{formatKey: []byte(strconv.Itoa(format)), drawnKey: drawn},
	}
	_, err := s.secrets.Update(ctx, object, metav1.UpdateOptions{})
	if kube.Absent(err) {
		_, err = s.secrets.Create(ctx, object, metav1.CreateOptions{})
	}
	return err
}
