// Package helmrelease reads what helm has stored of a release, for an App that takes it over.
package helmrelease

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/render"
)

// Release is the last revision of one.
type Release struct {
	// Rendered is the revision at which helm rendered its objects, and Next that of its next upgrade.
	Rendered, Next render.Revision
	// Version is that of its chart.
	Version string

	namespace, name string
	// settled is false if that revision has failed, or has not been finished.
	settled bool
	objects []object
}

// stored is what is needed of helm's record.
type stored struct {
	Manifest string `json:"manifest"`
	Version  int    `json:"version"`
	Chart    struct {
		Metadata struct {
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
	Info struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
}

// Place says which release is meant.
type Place struct {
	// Storage is the namespace of its Secrets, if that is not its own.
	Storage, Namespace, Name string
}

func (p Place) storage() string { return cmp.Or(p.Storage, p.Namespace) }

func numberOf(secret *kube.Object) int {
	n, _ := strconv.Atoi(secret.Labels["version"]) // one without is no revision, and comes first
	return n
}

// lastRevision returns the whole Secret of the last that helm itself has stored, or nil.
func lastRevision(ctx context.Context, client *kube.Client, at Place) (*kube.Object, error) {
	selector := labels.Set{"owner": "helm", "name": at.Name}.String() + ",!" + marker.TakeoverLabel
	revisions, _, err := client.List(ctx, kube.Query{Kind: kinds.Secret, Namespace: at.storage(), Labels: selector})
	if len(revisions) == 0 || err != nil {
		return nil, err
	}
	last := slices.MaxFunc(revisions, func(a, b *kube.Object) int { return cmp.Compare(numberOf(a), numberOf(b)) })
	return client.Get(ctx, kube.Ref{Kind: kinds.Secret, Namespace: at.storage(), Name: last.Name})
}

// Read returns nil if helm has no such release, or if none of its objects is left.
func Read(ctx context.Context, client *kube.Client, at Place) (*Release, error) {
	secret, err := lastRevision(ctx, client, at)
	if secret == nil {
		return nil, err
	}
	release, err := decode(secret, at.Namespace, at.Name)
	if err != nil {
		return nil, fmt.Errorf("its Secret %s cannot be read, so mend or delete that: %w", secret.Name, err)
	}
	if runs, err := release.runs(ctx, client); !runs {
		return nil, err
	}
	return release, nil
}

func unpack[T any](object *kube.Object, into *T) error {
	var secret corev1.Secret
	if err := object.Into(&secret); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(unzipped, limit.AppBytes)).Decode(into)
}

func decode(object *kube.Object, namespace, name string) (*Release, error) {
	var record stored
	err := unpack(object, &record)
	if err != nil {
		return nil, err
	}
	// A rollback has the objects of the revision that it went back to.
	rendered := record.Version
	_, _ = fmt.Sscanf(record.Info.Description, "Rollback to %d", &rendered) // any other revision is its own
	release := &Release{
		Rendered:  render.Revision{Number: rendered, Upgrade: rendered > 1},
		Next:      render.Revision{Number: record.Version + 1, Upgrade: true},
		Version:   record.Chart.Metadata.Version,
		namespace: namespace,
		name:      name,
		settled:   record.Info.Status == "deployed",
	}
	if record.Info.Status != "uninstalled" {
		release.objects, err = objectsIn(record.Manifest, namespace)
	}
	return release, err
}

// runs reports whether any of the release's objects is in the cluster. Its Secrets outlast an App that has adopted it.
func (r *Release) runs(ctx context.Context, client *kube.Client) (bool, error) {
	for _, o := range r.objects {
		kind, err := client.Kind(ctx, o.key.GroupKind().WithVersion(""), time.Time{})
		if errors.Is(err, kinds.ErrNoKind) {
			continue
		}
		if err != nil {
			return false, err
		}
		ref := kube.Ref{Kind: kind, Name: o.key.Name}
		if kind.Namespaced {
			ref.Namespace = o.key.Namespace
		}
		found, err := client.Get(ctx, ref)
		if err != nil || found != nil && marker.Keep(found) == "" {
			return err == nil, err
		}
	}
	return false, nil
}
