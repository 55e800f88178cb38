package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/secretfile"
)

// ociSource is an artifact in a registry.
type ociSource struct {
	reference download.Reference
	verifier  verifier
	artifacts artifactReader
	remotes   *Remotes
	options   Options
	refresh   await.Signal
}

func openOCI(url string, options Options) (Source, error) {
	reference, err := download.ParseReference(url, options.Ref)
	if err != nil {
		return nil, err
	}
	remotes := newRemotes(reference.URL, options)
	registry := download.Registry{Policy: remotes.policy, URL: reference.URL}
	return &ociSource{
		reference: reference,
		verifier:  verifier{registry: registry},
		artifacts: artifactReader{registry: registry, cacheDir: options.CacheDir},
		remotes:   remotes,
		options:   options,
		refresh:   await.NewSignal(),
	}, nil
}

func (o *ociSource) Location() string  { return o.reference.Location() }
func (o *ociSource) Remotes() *Remotes { return o.remotes }
func (o *ociSource) Refresh()          { o.refresh.Send() }

func (o *ociSource) Close() error {
	o.remotes.close()
	o.artifacts.close()
	return nil
}

func (o *ociSource) Snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot, err := o.read(ctx)
	if errors.Is(err, download.ErrNoArtifact) {
		err = fmt.Errorf("%w; push it, or name another with --ref (if it is gone on purpose, trimtab teardown deletes its Apps)", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Location(), o.remotes.policy.Mask(download.Explain(err)))
	}
	return snapshot, nil
}

// read downloads nothing of an artifact before its signature has been checked.
func (o *ociSource) read(ctx context.Context) (*Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, limit.GitTimeout)
	defer cancel()
	keys, err := readPublicKeys(o.options.KeyFiles)
	if err != nil {
		return nil, err
	}
	digest, err := o.artifacts.registry.Resolve(ctx, o.reference)
	if err != nil {
		return nil, err
	}
	if len(o.options.KeyFiles) > 0 {
		if err := o.verifier.verify(ctx, digest, keys); err != nil {
			return nil, err
		}
	}
	return o.artifacts.read(ctx, digest)
}

func readPublicKeys(files []string) (keys publicKeys, err error) {
	for _, file := range files {
		text, err := secretfile.Read(file)
		if err != nil {
			return keys, fmt.Errorf("the public keys: %w", err)
		}
		if err := keys.add(text); err != nil {
			return keys, fmt.Errorf("%s: %w", file, err)
		}
	}
	return keys, nil
}

func (o *ociSource) Watch(ctx context.Context, found func(*Snapshot, error)) {
	changes := changeFilter{found: found}
	var delay pollDelay
	for {
		snapshot, err := o.Snapshot(ctx)
		changes.report(ctx, snapshot, err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay.next(o.options.Interval, err != nil && !errors.Is(err, ErrUntrusted))):
		case <-o.refresh:
		}
	}
}
