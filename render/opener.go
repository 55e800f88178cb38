package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// opener makes other repositories, and artifacts, readable as folders of the source.
type opener struct {
	reader   *reader
	resolver *trackedResolver
	cluster  *clusterReader
}

// open returns the folder as which a source is read.
func (o opener) open(ctx context.Context, from recipe.Source) (root string, err error) {
	switch {
	case from.Copies != nil:
		return o.compose(ctx, from)
	case from.URL == "":
		return ".", nil
	}
	ref, err := o.signed(ctx, from.URL, from.Ref, from.Keys)
	if err == nil {
		root, err = mountRepository(ctx, o.reader, o.resolver, from.URL, ref)
	}
	return root, withoutCredentials(from.URL, err)
}

// find returns a path of a source, with its links followed.
func (o opener) find(ctx context.Context, from recipe.Source, name string) (root string, found appPath, err error) {
	root, err = o.open(ctx, from)
	if err != nil {
		return "", found, err
	}
	found.name, found.isDir, err = o.reader.follow(root, path.Join(".", name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the path %s is not in %s; correct it, or remove what names it", name, describeSource(from))
	}
	found.written = found.name
	return root, found, err
}

func describeSource(from recipe.Source) string {
	switch {
	case from.Label != "":
		return from.Label
	case from.URL != "":
		return redact.URLs(from.URL)
	}
	return "the source"
}

// signed returns the digest of what a ref names, if one of some keys has signed that. With no keys, it returns the ref.
func (o opener) signed(ctx context.Context, url, ref string, keysIn *recipe.Name) (string, error) {
	if keysIn == nil {
		return ref, nil
	}
	data, err := o.cluster.data(ctx, "verify.secretRef", Reference{Kind: "Secret", Namespace: keysIn.Namespace, Name: keysIn.Name})
	if err != nil || data == nil { // with no cluster, nothing is applied either
		return ref, err
	}
	var keys []string
	for _, name := range slices.Sorted(maps.Keys(data)) {
		if strings.HasSuffix(name, ".pub") {
			keys = append(keys, data[name])
		}
	}
	if keys == nil {
		return "", fmt.Errorf("verify.secretRef: the Secret %s/%s has no key that ends in .pub", keysIn.Namespace, keysIn.Name)
	}
	return fetch(ctx, o.resolver, func(ctx context.Context, r Resolver) (string, error) {
		if r.Signed == nil {
			return "", errNoRemotes
		}
		return r.Signed(ctx, url, ref, keys)
	}, printed)
}
