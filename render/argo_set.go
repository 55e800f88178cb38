package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/appset"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// setExpander renders an ApplicationSet to its Applications.
type setExpander struct {
	set    *recipe.Set
	pool   *worker.Pool
	opener opener
	drafts *drafts
}

func (e setExpander) expand(ctx context.Context) error {
	var clusters []appset.Cluster
	for _, c := range e.set.Clusters {
		clusters = append(clusters, appset.Cluster(c))
	}
	open := func(url, revision string) (string, error) { return e.opener.open(ctx, e.set.Own.Source(url, revision)) }
	applications, err := appset.Expand(ctx, e.pool, e.set.JSON, clusters, generatorFiles{e.opener.reader, open})
	if err != nil {
		return err
	}
	for _, encoded := range applications {
		var u unstructured.Unstructured
		if err := errors.Join(kubejson.Unmarshal(encoded, &u.Object), e.drafts.add(draft{origin: origin{position: "its template"}}, u)); err != nil {
			return err
		}
	}
	return nil
}

// generatorFiles serves git generators.
type generatorFiles struct {
	reader *reader
	open   func(url, revision string) (root string, err error)
}

func (g generatorFiles) find(url, revision, name string) (string, error) {
	root, err := g.open(url, revision)
	if err != nil {
		return "", errors.New(err.Error()) // it must not read as a folder that is absent
	}
	name, _, err = g.reader.follow(root, name)
	return name, err
}

func (g generatorFiles) List(url, revision, dir string) (listed []appset.Entry, err error) {
	dir, err = g.find(url, revision, dir)
	if err != nil {
		return nil, err
	}
	entries, err := g.reader.list(dir)
	for _, entry := range entries {
		// As for Argo CD, a link is no folder.
		listed = append(listed, appset.Entry{Name: entry.Name(), IsDir: entry.Type() == fs.ModeDir})
	}
	return listed, err
}

func (g generatorFiles) Read(url, revision, name string) ([]byte, error) {
	found, err := g.find(url, revision, path.Clean(name))
	if err != nil {
		return nil, err
	}
	content, err := g.reader.read(found)
	if err != nil {
		return nil, err
	}
	if isEncrypted(found, content) {
		return nil, fmt.Errorf("%s is encrypted with SOPS, and a generator is given no such file", name)
	}
	return manifest.Text(found, content)
}
