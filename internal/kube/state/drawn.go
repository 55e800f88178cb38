package state

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

const drawnKey = "drawn.json"

// Drawings keeps the drawn values of a source's Apps for some renders. It stores
// none over others that it has not read. It is safe for concurrent use.
type Drawings struct {
	client *Client
	source string
	// versions holds the resource version of each App's Secret as last seen, or "" if there was none.
	versions shared.Map[string]
}

// Drawings makes no request.
func (c *Client) Drawings(source string) *Drawings { return &Drawings{client: c, source: source} }

// Recall returns the values that an App's charts drew at random, or nil. They
// last until the App's record is deleted.
func (d *Drawings) Recall(ctx context.Context, app string) ([]byte, error) {
	c := d.client
	name := c.Meta("drawn", d.source, app).Name
	object, err := c.Secrets.Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		d.versions.Set(app, "")
		return nil, nil
	}
	if err == nil {
		err = CheckFormat(string(object.Data[FormatKey]))
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s: %w", c.Namespace, name, err)
	}
	d.versions.Set(app, object.ResourceVersion)
	return object.Data[drawnKey], nil
}

// Remember replaces what Recall has returned. If that has changed since, the
// error is a conflict, or says that the Secret exists already.
func (d *Drawings) Remember(ctx context.Context, app string, drawn []byte) (err error) {
	c := d.client
	object := &corev1.Secret{
		ObjectMeta: c.Meta("drawn", d.source, app),
		Type:       "trimtab.dev/drawn",
		Data:       map[string][]byte{FormatKey: []byte(strconv.Itoa(Format)), drawnKey: drawn},
	}
	object.ResourceVersion = d.versions.Get(app)
	var stored *corev1.Secret
	if object.ResourceVersion != "" {
		stored, err = c.Secrets.Update(ctx, object, metav1.UpdateOptions{})
	}
	if object.ResourceVersion == "" || kube.Absent(err) {
		object.ResourceVersion = ""
		stored, err = c.Secrets.Create(ctx, object, metav1.CreateOptions{})
	}
	if err == nil {
		d.versions.Set(app, stored.ResourceVersion)
	}
	return err
}

// OwnSecret returns a Secret if it is labelled as an App's, and else nil. It serves
// an App that may see no other.
func (d *Drawings) OwnSecret(ctx context.Context, app, namespace, name string) (*corev1.Secret, error) {
	secret, err := d.client.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		return nil, nil
	}
	if err != nil || marker.OwnerOf(secret) != (marker.Owner{Origin: d.client.Origin, Source: d.source, App: app}) {
		return nil, err
	}
	return secret, nil
}
