package statestore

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
func (c *Client) Drawn(ctx context.Context, source, app string) ([]byte, error) {
	name := c.Meta("drawn", source, app).Name
	object, err := c.Secrets.Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		return nil, nil
	}
	if err == nil {
		err = CheckFormat(string(object.Data[FormatKey]))
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s: %w", c.Namespace, name, err)
	}
	return object.Data[drawnKey], nil
}

// SaveDrawn replaces what Drawn returns.
func (c *Client) SaveDrawn(ctx context.Context, source, app string, drawn []byte) error {
	object := &corev1.Secret{
		ObjectMeta: c.Meta("drawn", source, app),
		Type:       "trimtab.dev/drawn",
		Data:       map[string][]byte{FormatKey: []byte(strconv.Itoa(Format)), drawnKey: drawn},
	}
	_, err := c.Secrets.Update(ctx, object, metav1.UpdateOptions{})
	if kube.Absent(err) {
		_, err = c.Secrets.Create(ctx, object, metav1.CreateOptions{})
	}
	return err
}
