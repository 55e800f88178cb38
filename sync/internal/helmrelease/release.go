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

	namespace, name string
	// settled is false if that revision has failed, or has not been finished.
	settled bool
	objects []object
}

// stored is what is needed of helm's record.
type stored struct {
	Manifest string `json:"manifest"`
	Version  int    `json:"version"`
	Info     struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
}

// Read returns nil if helm has no such release, or if none of its objects is left.
func Read(ctx context.Context, client *kube.Client, namespace, name string) (*Release, error) {
	selector := labels.Set{"owner": "helm", "name": name}.String()
	revisions, _, err := client.List(ctx, kube.Query{Kind: kinds.Secret, Namespace: namespace, Labels: selector})
	if len(revisions) == 0 || err != nil {
		return nil, err
	}
	number := func(secret *kube.Object) int {
		n, _ := strconv.Atoi(secret.Labels["version"]) // one without is no revision, and comes first
		return n
	}
	last := slices.MaxFunc(revisions, func(a, b *kube.Object) int { return cmp.Compare(number(a), number(b)) })
	secret, err := client.Get(ctx, kube.Ref{Kind: kinds.Secret, Namespace: namespace, Name: last.Name})
	if secret == nil {
		return nil, err
	}
	release, err := decode(secret, namespace, name)
	if err != nil {
		return nil, fmt.Errorf("its Secret %s cannot be read, so mend or delete that: %w", last.Name, err)
	}
	if runs, err := release.runs(ctx, client); !runs {
		return nil, err
	}
	return release, nil
}

func decode(object *kube.Object, namespace, name string) (*Release, error) {
	var secret corev1.Secret
	if err := object.Into(&secret); err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err != nil {
		return nil, err
	}
	var record stored
	if err := json.NewDecoder(io.LimitReader(unzipped, limit.AppBytes)).Decode(&record); err != nil {
		return nil, err
	}
	// A rollback has the objects of the revision that it went back to.
	rendered := record.Version
	_, _ = fmt.Sscanf(record.Info.Description, "Rollback to %d", &rendered) // any other revision is its own
	release := &Release{
		Rendered:  render.Revision{Number: rendered, Upgrade: rendered > 1},
		Next:      render.Revision{Number: record.Version + 1, Upgrade: true},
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
