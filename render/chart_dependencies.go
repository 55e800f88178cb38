package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// chartMetadata is the part of Chart.yaml, and of its older and locked forms, that says what to fetch.
type chartMetadata struct {
	Name         string       `json:"name"`
	Version      string       `json:"version"`
	Dependencies []dependency `json:"dependencies"`
}

type dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Alias      string `json:"alias"`
	Repository string `json:"repository"`
}

func (c *chartReader) metadata(folder *chartFolder, names ...string) (metadata chartMetadata, err error) {
	for _, file := range c.files {
		name, within := strings.CutPrefix(file.Name, folder.prefix)
		if !within || !slices.Contains(names, name) {
			continue
		}
		if err := yaml.Unmarshal(file.Data, &metadata); err != nil {
			return metadata, fmt.Errorf("%s: %w", path.Join(folder.dir, name), err)
		}
	}
	return metadata, nil
}

// addMissing adds those of a chart's dependencies that are not in its charts folder.
func (c *chartReader) addMissing(ctx context.Context, folder *chartFolder, wanted []dependency) error {
	if len(wanted) == 0 {
		return nil
	}
	locked, err := c.metadata(folder, "Chart.lock", "requirements.lock")
	if err != nil {
		return err
	}
	present := slices.Clone(folder.subcharts)
	for _, file := range folder.archives {
		name, err := archivedName(file.Data)
		if err != nil {
			return fmt.Errorf("%s: it is not a chart's archive: %w", path.Join(folder.dir, file.Name), err)
		}
		present = append(present, name)
	}
	for i, d := range wanted {
		if slices.Contains(present, d.Name) {
			continue
		}
		err := c.dependency(ctx, folder, fmt.Sprintf("%scharts/dependency-%d", folder.prefix, i), d, locked.Dependencies)
		if err != nil {
			return fmt.Errorf("%s: the dependency %s: %w", path.Join(folder.dir, chartFile), d.Name, err)
		}
	}
	return nil
}

// archivedName returns the name of the chart in an archive. That of the file does not count.
func archivedName(content []byte) (string, error) {
	files, err := archive.LoadArchiveFiles(bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(files, func(file *archive.BufferedFile) bool { return file.Name == chartFile })
	if i < 0 {
		return "", errors.New("it has no " + chartFile)
	}
	var metadata chartMetadata
	err = yaml.Unmarshal(files[i].Data, &metadata)
	return metadata.Name, err
}

// dependency does what helm dependency build would. name is where it goes among the files.
func (c *chartReader) dependency(ctx context.Context, folder *chartFolder, name string, d dependency, locked []dependency) error {
	local, isLocal := strings.CutPrefix(d.Repository, "file://")
	switch {
	case isLocal:
		return c.localDependency(ctx, folder.dir, local, name, d)
	case !isChartRepository(d.Repository) && folder.prefix != "":
		return nil // Helm asks only for those of the top chart
	case !isChartRepository(d.Repository):
		return errors.New("it is not in the charts folder, and its repository is not a URL; give it one with https://, oci:// or file://, or commit it there")
	}
	version, err := lockedVersion(d, locked)
	if err != nil {
		return err
	}
	content, err := c.loader.remoteChart(ctx, d.Repository, d.Name, version)
	c.files = append(c.files, helm.File{Name: name + ".tgz", Data: content})
	return err
}

func (c *chartReader) localDependency(ctx context.Context, dir, reference, name string, d dependency) error {
	resolved, _, err := c.reader.follow(dir, reference)
	if err != nil {
		return err
	}
	found, err := c.topChart(ctx, resolved, name+"/")
	// Helm would render it under its own name, with none of the values that are meant for it.
	if err == nil && d.Alias != "" && d.Version != "" && !chartutil.IsCompatibleRange(d.Version, found.Version) {
		return fmt.Errorf("%s is at %s, which is not %s; correct one of the versions", resolved, found.Version, d.Version)
	}
	return err
}

func lockedVersion(d dependency, locked []dependency) (string, error) {
	var pinned []string
	for _, l := range locked {
		if l.Name == d.Name {
			pinned = append(pinned, l.Version)
		}
	}
	version, err := versions.Newest(pinned, d.Version)
	if err == nil && version == "" && pinned != nil {
		err = fmt.Errorf("Chart.lock has %s, which is not %s; run helm dependency update", pinned[0], d.Version) //nolint:staticcheck // a file's name
	}
	return cmp.Or(version, d.Version), err
}
