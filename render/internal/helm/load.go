package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// load does what helm install does with a chart and its values before it renders them.
func load(r Release) (c *chart.Chart, values map[string]any, err error) {
	c, err = loadChart(r)
	if err != nil {
		return nil, nil, err
	}
	if err := checkInstallable(c); err != nil {
		return nil, nil, err
	}
	sortDependencies(c)
	if r.Defaults != nil {
		c.Values = nil
		if err := json.Unmarshal(r.Defaults, &c.Values); err != nil {
			return nil, nil, err
		}
	}
	if r.Fallback != nil {
		var fallback map[string]any
		if err := json.Unmarshal(r.Fallback, &fallback); err != nil {
			return nil, nil, err
		}
		c.Values = Merge(fallback, c.Values)
	}
	if err := json.Unmarshal(r.Values, &values); err != nil {
		return nil, nil, err
	}
	restoreIntegers(values, r.Integers)
	return c, values, chartutil.ProcessDependencies(c, values)
}

func loadChart(r Release) (*chart.Chart, error) {
	if r.Archive != nil {
		return loader.LoadArchive(bytes.NewReader(r.Archive))
	}
	files := make([]*archive.BufferedFile, len(r.Files))
	for i, file := range r.Files {
		// An empty file has become nil on its way to the worker, which Helm takes for no file.
		files[i] = &archive.BufferedFile{Name: file.Name, Data: append([]byte{}, file.Data...)}
	}
	return loader.LoadFiles(files)
}

func checkInstallable(c *chart.Chart) error {
	if format := c.Metadata.APIVersion; format != chart.APIVersionV1 && format != chart.APIVersionV2 {
		return fmt.Errorf("its Chart.yaml has the apiVersion %s, which helm does not install; use v2", format)
	}
	if c.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which has no objects; make it a dependency of another", c.Name())
	}
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(have *chart.Chart) bool { return have.Name() == wanted.Name }) {
			return fmt.Errorf("the dependency %s is missing from its charts folder; run helm dependency build, and package it again", wanted.Name)
		}
	}
	return nil
}

// sortDependencies puts the newest copy of each subchart first. Helm loads them in
// a random order and takes the first that fits, so the output could differ each time.
func sortDependencies(root *chart.Chart) {
	version := func(c *chart.Chart) *semver.Version { return semver.MustParse(c.Metadata.Version) } // the loader has checked it
	compareFiles := func(a, b *common.File) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), bytes.Compare(a.Data, b.Data))
	}
	for _, c := range family(root) {
		c.SetDependencies(slices.SortedFunc(slices.Values(c.Dependencies()), func(a, b *chart.Chart) int {
			return cmp.Or(strings.Compare(a.Name(), b.Name()), version(b).Compare(version(a)), slices.CompareFunc(a.Raw, b.Raw, compareFiles))
		})...)
	}
}

// manifests returns what the templates have printed, with its documents apart as Helm
// parts them. That mends what is no YAML, such as the ---kind that a -}} leaves.
func manifests(rendered map[string]string) (files []File) {
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		byKey := releaseutil.SplitManifests(rendered[name])
		if strings.HasSuffix(name, "NOTES.txt") || len(byKey) == 0 {
			continue
		}
		keys := slices.Collect(maps.Keys(byKey))
		sort.Sort(releaseutil.BySplitManifestsOrder(keys))
		var documents []string
		for _, key := range keys {
			documents = append(documents, byKey[key])
		}
		files = append(files, File{fromRoot(name), []byte(strings.Join(documents, "---\n"))})
	}
	return files
}

func fromRoot(name string) string {
	_, name, _ = strings.Cut(name, "/")
	return name
}

// crds lists the files of crds folders, once each: a chart may be a dependency under several aliases.
func crds(c *chart.Chart) (files []File) {
	all := c.CRDObjects()
	slices.SortFunc(all, func(a, b chart.CRD) int { return strings.Compare(a.Filename, b.Filename) })
	for _, crd := range all {
		if !slices.ContainsFunc(files, func(f File) bool { return bytes.Equal(f.Data, crd.File.Data) }) {
			files = append(files, File{fromRoot(crd.Filename), crd.File.Data})
		}
	}
	return files
}

// family lists a chart and all below it.
func family(c *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{c}
	for _, dependency := range c.Dependencies() {
		all = append(all, family(dependency)...)
	}
	return all
}

// sameButForBuild compares two versions up to their +.
func sameButForBuild(a, b string) bool {
	one, errA := semver.NewVersion(a)
	other, errB := semver.NewVersion(b)
	return errA == nil && errB == nil && one.Equal(other)
}

// FileOf returns a file of a packaged chart.
func FileOf(packaged []byte, name string) ([]byte, error) {
	files, err := archive.LoadArchiveFiles(bytes.NewReader(packaged))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Name == name {
			return file.Data, nil
		}
	}
	return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}
