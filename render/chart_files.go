package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// chartReader gathers the files of one chart in the source, and of its dependencies.
// It takes those that Helm's loader would, which itself can only walk a disk.
type chartReader struct {
	reader    *reader
	decrypter *decrypter
	// loader fetches the dependencies.
	loader *chartLoader
	notes  *notes

	files []helm.File
	// extras lists the files that only .Files can reach.
	extras []func() error
}

// chartFolder is one chart among them.
type chartFolder struct {
	// dir is in the source, and prefix below the App's chart.
	dir, prefix string
	// ignored are the rules of the outermost chart, in which this one lies at within.
	ignored *ignore.Rules
	within  string
	// own are the rules of its own .helmignore.
	own *ignore.Rules

	// subcharts are the names of the charts that are folders in its charts folder.
	subcharts []string
	archives  []helm.File
}

var (
	// chartText matches the files that Helm itself reads.
	chartText = regexp.MustCompile(`^((Chart|requirements)\.(yaml|lock)|values\.yaml|values\.schema\.json|(templates|crds)(/.*)?|charts)$`)
	// editorsCopy matches what an editor keeps beside a file, and captures that file's name.
	editorsCopy = regexp.MustCompile(`^(?:(.+)~|#(.+)#|\.#(.+)|\.(.+)\.sw[a-p])$`)

	byteOrderMark = []byte("\ufeff")
)

// topChart adds a chart that lies in no other, and so has a .helmignore that counts.
func (c *chartReader) topChart(ctx context.Context, dir, prefix string) (chartMetadata, error) {
	rules, err := c.rules(ctx, dir)
	if err != nil {
		return chartMetadata{}, err
	}
	rules.AddDefaults()
	metadata, err := c.chart(ctx, &chartFolder{dir: dir, prefix: prefix, ignored: rules, own: rules})
	if err == nil && metadata == nil {
		err = notAChart(dir)
	}
	if err != nil {
		return chartMetadata{}, err
	}
	return *metadata, nil
}

func notAChart(dir string) error {
	return fmt.Errorf("%s is not a chart: it has no %s; check the path, and that no %s hides the file", dir, chartFile, ignore.HelmIgnore)
}

func (c *chartReader) rules(ctx context.Context, dir string) (*ignore.Rules, error) {
	name := path.Join(dir, ignore.HelmIgnore)
	text, _, err := c.decrypter.text(ctx, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ignore.Empty(), err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return ignore.Empty(), fmt.Errorf("%s: %w", name, err)
	}
	return rules, nil
}

// chart adds a chart. It returns nil if the folder has no file that counts.
func (c *chartReader) chart(ctx context.Context, folder *chartFolder) (*chartMetadata, error) {
	leave, err := c.reader.enter(folder.dir)
	if err != nil {
		return nil, err
	}
	defer leave()
	files, extras := len(c.files), len(c.extras)
	if err := c.folder(ctx, folder, folder.dir, "."); err != nil {
		return nil, err
	}
	if len(c.files) == files && len(c.extras) == extras {
		return nil, nil
	}
	if !slices.ContainsFunc(c.files[files:], func(f helm.File) bool { return f.Name == folder.prefix+chartFile }) {
		return nil, notAChart(folder.dir)
	}
	metadata, err := c.metadata(folder, chartFile, "requirements.yaml")
	if err != nil {
		return nil, err
	}
	return &metadata, c.addMissing(ctx, folder, metadata.Dependencies)
}

// subchart adds dir, which is inner within the charts folder of parent.
func (c *chartReader) subchart(ctx context.Context, parent *chartFolder, dir, inner string) error {
	own, _ := c.rules(ctx, dir) // Helm does not read them
	metadata, err := c.chart(ctx, &chartFolder{
		dir: dir, prefix: parent.prefix + inner + "/", ignored: parent.ignored, within: path.Join(parent.within, inner), own: own,
	})
	if metadata != nil {
		parent.subcharts = append(parent.subcharts, metadata.Name)
	}
	return err
}

// folder adds the files of dir, which is inner within the chart.
func (c *chartReader) folder(ctx context.Context, chart *chartFolder, dir, inner string) error {
	entries, err := c.reader.list(dir)
	if err != nil {
		return err
	}
	if len(c.reader.inputs) > limit.SourceFiles {
		return fmt.Errorf("%s: the chart is past the limit of %d files; list what it does not need in %s", dir, limit.SourceFiles, ignore.HelmIgnore)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		inner := path.Join(inner, entry.Name())
		needed := chartText.MatchString(inner) || path.Dir(inner) == "charts"
		if needed && isPassedOver(inner, entries) || c.isIgnored(chart, name, inner, entry) {
			continue
		}
		c.notes.usesEdition(2, needed && leftOver.MatchString(entry.Name()))
		if !needed && path.Dir(inner) == "." {
			c.extras = append(c.extras, func() error { return c.entry(ctx, chart, name, inner) })
		} else if err := c.entry(ctx, chart, name, inner); err != nil {
			return err
		}
	}
	return nil
}

// isPassedOver is true for a subchart that is turned off by its name, and for an editor's copy
// of a file. Helm would render such a copy, but it does not read a chart each time that one is saved.
func isPassedOver(inner string, siblings []fs.DirEntry) bool {
	base := path.Base(inner)
	if path.Dir(inner) == "charts" && strings.IndexAny(base, "_.") == 0 {
		return true
	}
	match := editorsCopy.FindStringSubmatch(base)
	return match != nil && slices.ContainsFunc(siblings, func(sibling fs.DirEntry) bool { return slices.Contains(match[1:], sibling.Name()) })
}

func (c *chartReader) isIgnored(chart *chartFolder, name, inner string, entry fs.DirEntry) bool {
	written, _ := entry.Info() // a snapshot has it at hand
	followed := written
	if entry.Type()&fs.ModeSymlink != 0 {
		_, isDir, _ := c.reader.resolve(name) // reading it reports the error
		followed = linkInfo{written, isDir}
	}
	ignored := chart.ignored.Ignore(path.Join(chart.within, inner), followed)
	c.notes.usesEdition(2, chartText.MatchString(inner) && ignored != chart.own.Ignore(inner, written))
	return ignored
}

// linkInfo describes a link as what it leads to.
type linkInfo struct {
	fs.FileInfo
	isDir bool
}

func (l linkInfo) IsDir() bool { return l.isDir }

func (c *chartReader) entry(ctx context.Context, chart *chartFolder, name, inner string) error {
	resolved, isDir, err := c.reader.resolve(name)
	switch {
	case err != nil:
		return err
	case !isDir:
		return c.file(ctx, chart, name, inner)
	case path.Dir(inner) == "charts":
		return c.subchart(ctx, chart, resolved, inner)
	}
	leave, err := c.reader.enter(resolved)
	if err != nil {
		return err
	}
	defer leave()
	return c.folder(ctx, chart, resolved, inner)
}

func (c *chartReader) file(ctx context.Context, chart *chartFolder, name, inner string) error {
	content, err := c.reader.read(name)
	if err != nil {
		return err
	}
	inCharts := path.Dir(inner) == "charts"
	switch {
	case inCharts && path.Ext(inner) == ".tgz":
		chart.archives = append(chart.archives, helm.File{Name: inner, Data: content})
	case inCharts && path.Ext(inner) != ".prov":
		return nil
	case chartText.MatchString(inner):
		content, err = c.text(ctx, name, content)
		if err == nil && path.Dir(inner) == "." && path.Ext(inner) != ".json" {
			_, err = manifest.DecodeGenerated(name, content) // Helm's error would name neither file nor line
		}
	default:
		c.notes.usesEdition(2, bytes.HasPrefix(content, byteOrderMark))
	}
	c.files = append(c.files, helm.File{Name: chart.prefix + inner, Data: bytes.TrimPrefix(content, byteOrderMark)})
	return err
}

// text decrypts a file, and converts one from UTF-16. Any other keeps its bytes, line ends
// included, because a checksum of a template must be the one that helm gets.
func (c *chartReader) text(ctx context.Context, name string, content []byte) ([]byte, error) {
	isUTF16 := bytes.HasPrefix(content, []byte{0xff, 0xfe}) || bytes.HasPrefix(content, []byte{0xfe, 0xff})
	if !isUTF16 && !isEncrypted(name, content) {
		c.notes.usesEdition(2, bytes.ContainsRune(content, '\r'))
		return content, nil
	}
	text, _, err := c.decrypter.plainText(ctx, name, content)
	return text, err
}
