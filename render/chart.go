package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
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

// chartReader gathers the files of one chart in the source, and of its dependencies.
type chartReader struct {
	reader    *reader
	decrypter *decrypter
	// loader fetches the dependencies.
	loader *chartLoader

	files []helm.File
	// extras lists the files that only .Files can reach.
	extras []func() error
}

// chartFolder is one chart among them.
type chartFolder struct {
	// dir is in the source, and prefix below the top chart.
	dir, prefix string
	ignored     *ignore.Rules
	// present holds the names of the charts in its charts folder.
	present []string
}

// localChart gives a release the chart that is a folder or an archive of the source.
func (l *chartLoader) localChart(ctx context.Context, name string, r *release) (err error) {
	r.root = name
	if path.Ext(name) == ".tgz" {
		r.spec.Archive, err = l.reader.read(name)
		return err
	}
	c := &chartReader{reader: l.reader, decrypter: l.decrypter, loader: l}
	if _, err := c.chart(ctx, name, ""); err != nil {
		return err
	}
	// Values files of other Apps often lie in a chart's folder, and should not re-render this one.
	usesFiles := func(f helm.File) bool { return path.Ext(f.Name) == ".tgz" || bytes.Contains(f.Data, []byte("Files")) }
	if usesFiles(helm.File{Data: r.spec.Values}) || slices.ContainsFunc(c.files, usesFiles) {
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

// chartMetadata is the part of Chart.yaml, and of its older and locked forms, that says what to fetch.
type chartMetadata struct {
	Name         string       `json:"name"`
	Dependencies []dependency `json:"dependencies"`
}

type dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// chart adds a chart, and returns its name.
func (c *chartReader) chart(ctx context.Context, dir, prefix string) (string, error) {
	if _, _, err := c.reader.resolve(path.Join(dir, chartFile)); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is not a chart: it has no %s; check the path", dir, chartFile)
	}
	leave, err := c.reader.enter(dir)
	if err != nil {
		return "", err
	}
	defer leave()
	folder := &chartFolder{dir: dir, prefix: prefix}
	rules, _, err := c.decrypter.text(ctx, path.Join(dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	folder.ignored, err = ignore.Parse(bytes.NewReader(rules))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path.Join(dir, ignore.HelmIgnore), err)
	}
	if err := c.folder(ctx, folder, dir, "."); err != nil {
		return "", err
	}
	wanted, err := c.metadata(folder, chartFile, "requirements.yaml")
	if err != nil {
		return "", err
	}
	locked, err := c.metadata(folder, "Chart.lock", "requirements.lock")
	for i, d := range wanted.Dependencies {
		if err == nil && !slices.Contains(folder.present, d.Name) {
			err = c.dependency(ctx, folder, i, d, locked.Dependencies)
		}
	}
	return wanted.Name, err
}

func (c *chartReader) metadata(folder *chartFolder, names ...string) (metadata chartMetadata, err error) {
	for _, file := range c.files {
		if name, _ := strings.CutPrefix(file.Name, folder.prefix); slices.Contains(names, name) && folder.prefix+name == file.Name {
			if err := yaml.Unmarshal(file.Data, &metadata); err != nil {
				return metadata, fmt.Errorf("%s: %w", path.Join(folder.dir, name), err)
			}
		}
	}
	return metadata, nil
}

// dependency does what helm dependency build would.
func (c *chartReader) dependency(ctx context.Context, folder *chartFolder, i int, d dependency, locked []dependency) (err error) {
	name := fmt.Sprintf("%scharts/dependency-%d", folder.prefix, i)
	var archive []byte
	switch local, isLocal := strings.CutPrefix(d.Repository, "file://"); {
	case isLocal:
		local, _, err = c.reader.follow(folder.dir, local)
		if err == nil {
			_, err = c.chart(ctx, local, name+"/")
		}
	case !isChartRepository(d.Repository):
		err = errors.New("it is not in the charts folder, and its repository is not a URL; give it one with https://, oci:// or file://, or commit it there")
	default:
		d.Version, err = lockedVersion(d, locked)
		if err == nil {
			archive, err = c.loader.remoteChart(ctx, d.Repository, d.Name, d.Version)
			c.files = append(c.files, helm.File{Name: name + ".tgz", Data: archive})
		}
	}
	if err != nil {
		return fmt.Errorf("%s: the dependency %s: %w", path.Join(folder.dir, chartFile), d.Name, err)
	}
	return nil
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

var (
	// chartText matches the files that Helm itself reads.
	chartText    = regexp.MustCompile(`^((Chart|requirements)\.(yaml|lock)|values\.yaml|values\.schema\.json|(templates|crds)(/.*)?|charts)$`)
	chartArchive = regexp.MustCompile(`^charts/(.+?)(-v?\d+\.\d.*)?\.tgz$`)
)

// folder adds the files of dir, which is inner within the chart.
func (c *chartReader) folder(ctx context.Context, chart *chartFolder, dir, inner string) error {
	entries, err := c.reader.list(dir)
	if len(c.reader.inputs) > limit.SourceFiles {
		err = fmt.Errorf("%s: the chart is past the limit of %d files; list what it does not need in %s", dir, limit.SourceFiles, ignore.HelmIgnore)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		inner := path.Join(inner, entry.Name())
		info, _ := entry.Info() // a snapshot has it at hand
		switch needed := chartText.MatchString(inner) || path.Dir(inner) == "charts"; {
		case err != nil:
		case chart.ignored.Ignore(inner, info), needed && leftOver.MatchString(entry.Name()):
		case needed || path.Dir(inner) != ".":
			err = c.entry(ctx, chart, name, inner)
		default:
			c.extras = append(c.extras, func() error { return c.entry(ctx, chart, name, inner) })
		}
	}
	return err
}

func (c *chartReader) entry(ctx context.Context, chart *chartFolder, name, inner string) error {
	resolved, isDir, err := c.reader.resolve(name)
	switch {
	case err != nil:
		return err
	case isDir && path.Dir(inner) == "charts":
		if strings.HasPrefix(path.Base(inner), "_") {
			return nil
		}
		name, err := c.chart(ctx, resolved, chart.prefix+inner+"/")
		chart.present = append(chart.present, name)
		return err
	case isDir:
		leave, err := c.reader.enter(resolved)
		if err != nil {
			return err
		}
		defer leave()
		return c.folder(ctx, chart, resolved, inner)
	}
	content, err := c.reader.read(name)
	if archive := chartArchive.FindStringSubmatch(inner); archive != nil {
		chart.present = append(chart.present, archive[1])
	} else if path.Dir(inner) == "charts" {
		return nil
	}
	if err == nil && chartText.MatchString(inner) {
		content, _, err = c.decrypter.plainText(ctx, name, content)
		if err == nil && path.Dir(inner) == "." {
			_, err = manifest.DecodeGenerated(name, content) // Helm's error would name neither file nor line
		}
	}
	c.files = append(c.files, helm.File{Name: chart.prefix + inner, Data: content})
	return err
}
