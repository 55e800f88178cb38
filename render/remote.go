package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
)

// mount is something remote, which a build sees as a folder of the source.
type mount struct {
	root string
	// A repository has files and a commit, an artifact of copies has a view, and a single file has neither.
	files  Files
	commit string
	view   *view
	// key tells mounts apart; label is what people are shown in place of root.
	key, label string
}

// inner returns the name within the mount.
func (m *mount) inner(name string) string { return path.Join(".", strings.TrimPrefix(name, m.root)) }

func (r *reader) mountOf(name string) *mount {
	for i, m := range r.mounts {
		if (m.files != nil || m.view != nil) && (name == m.root || strings.HasPrefix(name, m.root+"/")) {
			return &r.mounts[i]
		}
	}
	return nil
}

// withURLs names the mounts in a text by where they are from.
func (r *reader) withURLs(text string) string {
	for _, m := range slices.Backward(r.mounts) {
		if m.view != nil && strings.Contains(text, m.root) {
			text = mounted.ReplaceAllStringFunc(text, m.original)
		}
		text = strings.ReplaceAll(text, m.root, m.label)
	}
	return text
}

var mounted = regexp.MustCompile(`\.trimtab-remote-\d+/[^\s:'"),]+`)

// original returns the file that one of a view is a copy of, and any other name as it is.
func (m *mount) original(name string) string {
	if files := m.view.files[m.inner(name)]; files != nil && strings.HasPrefix(name, m.root) {
		return files[len(files)-1]
	}
	return name
}

func (r *reader) mountPoint(dir string) string {
	return path.Join(dir, fmt.Sprintf(".trimtab-remote-%03d", len(r.mounts)))
}

var errNoRemotes = errors.New("remote content is not fetched here; copy it into the source")

// fetch is consult for something remote.
func fetch[T any](ctx context.Context, tracked *trackedResolver, ask func(context.Context, Resolver) (T, error), identify func(T) []byte) (value T, err error) {
	tracked.fetched++
	if tracked.fetched > limit.Remotes {
		return value, fmt.Errorf("the App is past the limit of %d remote bases, files and charts; split it into several", limit.Remotes)
	}
	return consult(ctx, tracked, ask, identify)
}

// remote makes a remote reference of the kustomization in dir readable, and returns its name.
func (k *kustomizeFiles) remote(ctx context.Context, dir, reference string, use role) (name string, err error) {
	base, notGit := kustomize.ParseBase(reference)
	address, _, _ := strings.Cut(reference, "?")
	isFile := use < roleYAML || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address))
	if strings.HasPrefix(reference, "http") && (isFile || !base.Marked) {
		// Like kustomize, take it for a repository only if it is no file of manifests.
		name, err = k.remoteFile(ctx, dir, reference)
		if isFile || notGit != nil || err == nil && holdsObjects(k.virtual[name]) {
			return name, withoutCredentials(address, err)
		}
	}
	if notGit != nil {
		return "", withoutCredentials(address, notGit)
	}
	name, err = k.remoteBase(ctx, base)
	return name, withoutCredentials(address, err)
}

func withoutCredentials(address string, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(redact.URLs(address + ": " + err.Error()))
}

func holdsObjects(content []byte) bool {
	documents, _ := manifest.Decode("", content) // with an error there are none
	return slices.ContainsFunc(documents, func(d manifest.Document) bool { return looksLikeObject(d.Value) })
}

// remoteFile puts the file below dir, since kustomize reads no file from elsewhere.
func (k *kustomizeFiles) remoteFile(ctx context.Context, dir, url string) (string, error) {
	content, err := fetchFile(ctx, k.resolver, url)
	k.reader.bytes += len(content)
	if k.reader.bytes > limit.AppBytes {
		err = errTooBig
	}
	address, _, _ := strings.Cut(redact.URLs(url), "?")
	folder, file := path.Split(address)
	m := mount{root: k.reader.mountPoint(dir), label: strings.TrimSuffix(folder, "/")}
	name := path.Join(m.root, file)
	k.reader.mounts = append(k.reader.mounts, m)
	k.virtual[name] = content
	return name, err
}

func fetchFile(ctx context.Context, resolver *trackedResolver, url string) ([]byte, error) {
	return fetch(ctx, resolver, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.File == nil {
			return nil, errNoRemotes
		}
		return r.File(ctx, url)
	}, itself)
}

func (k *kustomizeFiles) remoteBase(ctx context.Context, base kustomize.Base) (string, error) {
	root, err := mountRepository(ctx, k.reader, k.resolver, base.URL, base.Ref)
	if err != nil {
		return "", err
	}
	name, _, err := k.reader.follow(root, base.Path)
	return name, err
}

// mountRepository returns the folder as which a repository is read.
func mountRepository(ctx context.Context, into *reader, resolver *trackedResolver, url, ref string) (string, error) {
	key := url + " " + ref
	if i := slices.IndexFunc(into.mounts, func(m mount) bool { return m.key == key }); i >= 0 {
		return into.mounts[i].root, nil
	}
	m, err := fetch(ctx, resolver, func(ctx context.Context, r Resolver) (m mount, err error) {
		if r.Repository == nil {
			return m, errNoRemotes
		}
		m.files, m.commit, err = r.Repository(ctx, url, ref)
		return m, err
	}, func(m mount) []byte { return []byte(m.commit) })
	if err != nil {
		return "", err
	}
	m.root = into.mountPoint(".")
	m.key = key
	m.label = redact.URLs(url) + "/"
	into.mounts = append(into.mounts, m)
	return m.root, nil
}
