package helmrelease

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
)

// A release is sealed with a further revision that has no objects and no hooks. helm uninstalls
// what the last revision has, and so then deletes nothing. The earlier revisions stay as they are.

// String gives NAMESPACE/NAME.
func (p Place) String() string { return p.Namespace + "/" + p.Name }

// Exists reports whether helm has stored any revision of a release.
func Exists(ctx context.Context, client *kube.Client, at Place) (bool, error) {
	last, err := lastRevision(ctx, client, at)
	return last != nil, err
}

// Seal seals a release with the labels of a takeover, unless that has been done.
func Seal(ctx context.Context, client *kube.Client, by labels.Set, at Place) error {
	last, err := lastRevision(ctx, client, at)
	if last == nil {
		return err
	}
	var record map[string]json.RawMessage
	if err := unpack(last, &record); err != nil {
		return fmt.Errorf("its Secret %s cannot be read, so mend or delete that: %w", last.Name, err)
	}
	next := numberOf(last) + 1
	own := labels.Merge(by, labels.Set{"version": strconv.Itoa(next), "status": "deployed"})
	seal := unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "data": map[string]any{"release": emptied(record, next)},
	}}
	seal.SetName(fmt.Sprintf("sh.helm.release.v1.%s.v%d", at.Name, next))
	seal.SetLabels(labels.Merge(last.Labels, own))
	note, _ := json.Marshal(sealNote{Namespace: at.Namespace, Writer: writerOf(last)}) // it is all text
	seal.SetAnnotations(map[string]string{marker.TakeoverAnnotation: string(note)})
	_, err = client.Write().Create(ctx, kube.Ref{Kind: kinds.Secret, Namespace: at.storage()}, seal.Object)
	if apierrors.IsAlreadyExists(err) { // only a seal is later than the last revision
		return nil
	}
	return err
}

// sealNote is what a seal has in its marker.TakeoverAnnotation.
type sealNote struct {
	// Namespace is the release's, which need not be that of its Secrets.
	Namespace string `json:"namespace"`
	// Writer is the field manager that had written it, if that is known.
	Writer string `json:"writer,omitempty"`
}

// writerOf returns the field manager of whatever has stored a revision, which has applied its objects too.
func writerOf(revision *kube.Object) string {
	for _, entry := range revision.ManagedFields {
		// helm stores as Helm, and applies as helm.
		if manager := strings.ToLower(entry.Manager); marker.IsToolManager(manager) {
			return manager
		}
	}
	return ""
}

// emptied returns the value of the Secret of a revision that follows another, and has nothing.
func emptied(record map[string]json.RawMessage, number int) string {
	info := map[string]any{}
	_ = json.Unmarshal(record["info"], &info) // only its times are kept
	maps.Copy(info, map[string]any{"status": "deployed", "description": "Taken over by trimtab", "notes": ""})
	record["info"], _ = json.Marshal(info) // it was decoded from JSON
	record["version"] = json.RawMessage(strconv.Itoa(number))
	delete(record, "manifest")
	delete(record, "hooks")
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_ = json.NewEncoder(writer).Encode(record) // likewise, and a buffer takes all
	_ = writer.Close()
	// helm encodes it once, and the API again.
	return base64.StdEncoding.EncodeToString([]byte(base64.StdEncoding.EncodeToString(zipped.Bytes())))
}

// Sealed is a release that a takeover has sealed.
type Sealed struct {
	name   string
	note   sealNote
	secret *kube.Object
}

// Seals returns those with the labels of a takeover.
func Seals(ctx context.Context, client *kube.Client, by labels.Set) (all []Sealed, err error) {
	secrets, _, err := client.List(ctx, kube.Query{Kind: kinds.Secret, Labels: "owner=helm," + by.String()})
	for _, secret := range secrets {
		sealed := Sealed{name: secret.Labels["name"], secret: secret}
		_ = json.Unmarshal([]byte(secret.Annotations[marker.TakeoverAnnotation]), &sealed.note) // without it, the tool's usual manager gets the fields
		all = append(all, sealed)
	}
	return all, err
}

// WriterOf returns the field manager that had written a release, or "" if none of some seals knows that.
func WriterOf(seals []Sealed, release render.Release) string {
	for _, s := range seals {
		if s.name == release.Name && s.note.Namespace == release.Namespace {
			return s.note.Writer
		}
	}
	return ""
}

// String gives the namespace of its Secrets, and its name.
func (s Sealed) String() string { return s.secret.Namespace + "/" + s.name }

// Unseal makes helm's own last revision the last again.
func (s Sealed) Unseal(ctx context.Context, client *kube.Client) error {
	_, err := client.Delete(ctx, kube.Ref{Kind: kinds.Secret, Namespace: s.secret.Namespace, Name: s.secret.Name}, s.secret)
	return err
}
