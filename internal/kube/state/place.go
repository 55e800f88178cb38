package state

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
)

// Place tells this state namespace from that of any other cluster, and outlasts all that is stored
// in it. It goes by kube-system, which lasts as long as the cluster. An installation that is kept
// to one namespace can read only that. With no right to either, the result is "".
func (c *Client) Place(ctx context.Context) (string, error) {
	for _, name := range []string{metav1.NamespaceSystem, c.Namespace} {
		namespace, err := c.core.Namespaces().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsForbidden(err) || kube.Absent(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		sum := sha256.Sum256([]byte(string(namespace.UID) + "/" + c.Namespace))
		return fmt.Sprintf("%x", sum[:4]), nil
	}
	return "", nil
}

// KeyCreated returns when the key was made, or the zero time if there is none.
func (c *Client) KeyCreated(ctx context.Context) (time.Time, error) {
	key, err := c.Secrets.Get(ctx, keyObject, metav1.GetOptions{})
	if kube.Absent(err) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return key.CreationTimestamp.Time, nil
}
