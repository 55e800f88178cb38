package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
)

// mount is something remote, which a build sees as a folder of the source.
type mount struct {
	root  string
	files Files // nil for a single file
	// key tells mounts apart; label is what people are shown in place of root.
	key, label string
}

func (r *reader) mountOf(name string) *mount {
	for i, m := range r.mounts {
		if m.files != nil && (name == m.root || strings.HasPrefix(name, m.root+"/")) {
			return &r.mounts[i]
		}
	}
	return nil
}

// withURLs names the mounts in a text by where they are from.
func (r *reader) withURLs(text string) string {
	for _, m := range slices.Backward(r.mounts) {
		text = strings.ReplaceAll(text, m.root, m.label)
	}
	return text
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
	content, err := fetch(ctx, k.resolver, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.File == nil {
			return nil, errNoRemotes
		}
		return r.File(ctx, url)
	}, itself)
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

func (k *kustomizeFiles) remoteBase(ctx context.Context, base kustomize.Base) (string, error) {
	type repository struct {
		files  Files
		commit string
	}
	key := base.URL + " " + base.Ref
	i := slices.IndexFunc(k.reader.mounts, func(m mount) bool { return m.key == key })
	if i < 0 {
		found, err := fetch(ctx, k.resolver, func(ctx context.Context, r Resolver) (found repository, err error) {
			if r.Repository == nil {
				return found, errNoRemotes
			}
			found.files, found.commit, err = r.Repository(ctx, base.URL, base.Ref)
			return found, err
		}, func(found repository) []byte { return []byte(found.commit) })
		if err != nil {
			return "", err
		}
		i = len(k.reader.mounts)
		k.reader.mounts = append(k.reader.mounts, mount{k.reader.mountPoint("."), found.files, key, redact.URLs(base.URL) + "/"})
	}
	name, _, err := k.reader.follow(k.reader.mounts[i].root, base.Path)
	return name, err
}
