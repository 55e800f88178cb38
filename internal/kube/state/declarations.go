package state

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

const (
	declarationsType = "declarations"
	declarationsKey  = "declarations.json.gz"
)

// Declarations returns, by App, what has been saved for a source. One that is damaged is empty.
func (c *Client) Declarations(ctx context.Context, source string) (map[string][]byte, error) {
	list, err := c.Secrets.List(ctx, c.Selector(source, "", declarationsType))
	if err != nil {
		return nil, err
	}
	all := map[string][]byte{}
	for _, secret := range list.Items {
		if err := CheckFormat(string(secret.Data[FormatKey])); err != nil {
			return nil, fmt.Errorf("the Secret %s/%s: %w", c.Namespace, secret.Name, err)
		}
		var content []byte
		if unzipped, err := gzip.NewReader(bytes.NewReader(secret.Data[declarationsKey])); err == nil {
			content, _ = io.ReadAll(io.LimitReader(unzipped, limit.AppBytes)) // whoever decodes it finds it cut short
		}
		all[secret.Labels[AppLabel]] = content
	}
	return all, nil
}

// SaveDeclarations replaces the objects of another tool that an App renders, or with nil deletes them.
func (c *Client) SaveDeclarations(ctx context.Context, source, app string, declarations []byte) error {
	meta := c.Meta(declarationsType, source, app)
	if declarations == nil {
		if err := c.Secrets.Delete(ctx, meta.Name, metav1.DeleteOptions{}); !kube.Absent(err) {
			return err
		}
		return nil
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(declarations) // a buffer takes all
	_ = writer.Close()
	secret := &corev1.Secret{
		ObjectMeta: meta,
		Type:       "trimtab.dev/" + declarationsType,
		Data:       map[string][]byte{FormatKey: []byte(strconv.Itoa(Format)), declarationsKey: zipped.Bytes()},
	}
	_, err := c.Secrets.Update(ctx, secret, metav1.UpdateOptions{})
	if kube.Absent(err) {
		_, err = c.Secrets.Create(ctx, secret, metav1.CreateOptions{})
	}
	return err
}
