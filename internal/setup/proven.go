package setup

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Proven is the last Configuration with which an installation that manages
// itself has read its own source. It is kept in a Secret of trimtab's own cluster.
type Proven struct {
	// Path is the daemon's --config, and Source the one whose Apps hold the Configuration.
	Path   string       `json:"path"`
	Source string       `json:"source"`
	Files  config.Files `json:"files"`
}

const provenKey = "configuration.json"

func (s Setup) provenSecret(ctx context.Context) (secrets corev1client.SecretInterface, name string, err error) {
	client, err := s.ownClient(ctx)
	if err != nil {
		return nil, "", err
	}
	return client.Secrets(s.Config.StateNamespace), marker.StateNamePrefix + "configuration." + s.Config.Origin, nil
}

// Proven returns that of the installation, or nil if there is none.
func (s Setup) Proven(ctx context.Context) (*Proven, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	secrets, name, err := s.provenSecret(ctx)
	if err != nil {
		return nil, err
	}
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var proven Proven
	if err := json.Unmarshal(secret.Data[provenKey], &proven); err != nil {
		// The decoder's error may quote the Secret.
		return nil, fmt.Errorf("the Secret %s/%s is damaged", s.Config.StateNamespace, name)
	}
	return &proven, nil
}

// SaveProven replaces what Proven returns.
func (s Setup) SaveProven(ctx context.Context, proven Proven) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	secrets, name, err := s.provenSecret(ctx)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(proven) // it is all text
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Type:       "trimtab.dev/configuration",
		Data:       map[string][]byte{provenKey: encoded},
	}
	_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	if kube.Absent(err) {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	}
	return err
}

// Probe reports why the Apps of a source cannot be listed, or returns nil.
func (s Setup) Probe(ctx context.Context, of v1alpha1.Source, cacheDir string) error {
	opened, err := Open(of, Folders{Cache: cacheDir})
	if err != nil {
		return err
	}
	defer opened.Close()
	snapshot, err := opened.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, job := range s.Jobs(of, opened) {
		if _, err := job.Declared(snapshot); err != nil {
			return err
		}
	}
	return nil
}
