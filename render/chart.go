package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

const chartFile = "Chart.yaml"

// chartLoader finds charts in the source and in repositories.
type chartLoader struct {
	reader    *reader
	decrypter *decrypter
	resolver  *trackedResolver
	notes     *notes
}

// localChart gives a release the chart that is a folder or an archive of the source.
func (l *chartLoader) localChart(ctx context.Context, name string, r *release) error {
	r.root = name
	_, isDir, err := l.reader.resolve(name)
	if err != nil {
		return err
	}
	if !isDir {
		r.spec.Archive, err = l.reader.read(name)
		return err
	}
	c := &chartReader{reader: l.reader, decrypter: l.decrypter, loader: l, notes: l.notes}
	if _, err := c.topChart(ctx, name, ""); err != nil {
		return err
	}
	// Values files of other Apps often lie in a chart's folder, and should not re-render this one.
	usesFiles := func(f helm.File) bool { return path.Ext(f.Name) == ".tgz" || bytes.Contains(f.Data, []byte("Files")) }
	if usesFiles(helm.File{Data: slices.Concat(r.spec.Values, r.spec.Fallback)}) || slices.ContainsFunc(c.files, usesFiles) {
		for _, add := range c.extras {
			if err := add(); err != nil {
				return err
			}
		}
	}
	r.spec.Files = c.files
	return nil
}

func (l *chartLoader) remoteChart(ctx context.Context, repository, name, version string) ([]byte, error) {
	l.notes.usesEdition(1, strings.ContainsAny(name, ":@"))
	archive, err := fetch(ctx, l.resolver, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.Chart == nil {
			return nil, errNoRemotes
		}
		return r.Chart(ctx, repository, name, version)
	}, itself)
	if err != nil {
		return nil, errors.New(redact.URLs(fmt.Sprintf("the chart %s in %s: %v", name, repository, err)))
	}
	return archive, nil
}
