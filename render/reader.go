package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// question is something that a render asked of the files.
type question struct {
	name string
	// content is true for a read or a listing, false for what name is.
	content bool
}

func (q question) ask(files Files) string {
	if q.content {
		return files.Digest(q.name)
	}
	resolved, isDir, err := resolve(files, q.name)
	switch {
	case err != nil:
		return "!" + err.Error()
	case isDir:
		return "/" + resolved
	}
	return " " + resolved
}

// inputs are a render's questions with their answers: its cache key.
type inputs map[question]string

func (in inputs) holdFor(files Files) bool {
	for q, answer := range in {
		if q.ask(files) != answer {
			return false
		}
	}
	return true
}

// reader is the only way a render reaches the files.
type reader struct {
	files  Files
	inputs inputs
	bytes  int
	// unreliable is set once a read fails that the same files might answer
	// another time.
	unreliable bool
	// mounts are remote repositories, which their commits stand for in the cache key.
	mounts []mount
	// within holds the folders being walked, with links followed.
	within []string
}

func newReader(files Files) *reader { return &reader{files: files, inputs: inputs{}} }

// record notes a question, and returns the files that can answer it with its name in them.
func (r *reader) record(q question) (files Files, root, name string, err error) {
	if q.name == ".." || strings.HasPrefix(q.name, "../") {
		return nil, "", "", fmt.Errorf("%s is outside the source; give a folder that holds it as the source, and this one as --path", q.name)
	}
	if m := r.mountOf(q.name); m != nil {
		return m.files, m.root, m.inner(q.name), nil
	}
	if _, asked := r.inputs[q]; !asked {
		r.inputs[q] = q.ask(r.files)
	}
	return r.files, ".", q.name, nil
}

func resolve(files Files, name string) (resolved string, isDir bool, err error) {
	resolved, err = files.Resolve(name)
	if err != nil {
		return "", false, err
	}
	info, err := fs.Stat(files, resolved)
	return resolved, err == nil && info.IsDir(), err
}

func (r *reader) resolve(name string) (resolved string, isDir bool, err error) {
	if m := r.mountOf(name); m != nil && m.view != nil {
		isDir, err = m.view.resolve(m.inner(name))
		return name, isDir, r.failed(m.root, err)
	}
	files, root, name, err := r.record(question{name, false})
	if err != nil {
		return "", false, err
	}
	resolved, isDir, err = resolve(files, name)
	return path.Join(root, resolved), isDir, r.failed(root, err)
}

// follow resolves a path that a file in dir names.
func (r *reader) follow(dir, reference string) (resolved string, isDir bool, err error) {
	name := path.Join(dir, reference)
	switch {
	case path.IsAbs(reference):
		return "", false, fmt.Errorf("%s is outside the source; use a relative path", reference)
	case r.mountOf(dir) != r.mountOf(name):
		return "", false, fmt.Errorf("%s is outside its own repository", reference)
	}
	resolved, isDir, err = r.resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = displayError{fmt.Sprintf("it names %s, which does not exist", reference), err}
	}
	return resolved, isDir, err
}

func (r *reader) list(name string) ([]fs.DirEntry, error) {
	if m := r.mountOf(name); m != nil && m.view != nil {
		entries, err := m.view.list(m.inner(name))
		return entries, r.failed(m.root, err)
	}
	files, root, name, err := r.record(question{name, true})
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(files, name)
	return entries, r.failed(root, err)
}

var errTooBig = fmt.Errorf("the App is past the limit of %d MiB; split it into several", limit.AppBytes>>20)

func (r *reader) read(name string) ([]byte, error) {
	if m := r.mountOf(name); m != nil && m.view != nil {
		content, err := m.view.read(r, m.inner(name))
		return content, r.failed(m.root, err)
	}
	files, root, inner, err := r.record(question{name, true})
	if err != nil {
		return nil, err
	}
	content, err := fs.ReadFile(files, inner)
	r.bytes += len(content)
	if r.bytes > limit.AppBytes {
		return nil, fmt.Errorf("%s: %w", name, errTooBig)
	}
	return content, r.failed(root, err)
}

// failed puts a file system's error in the form "name: cause".
func (r *reader) failed(root string, err error) error {
	r.unreliable = r.unreliable || err != nil && !errors.Is(err, fs.ErrNotExist)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", path.Join(root, pathErr.Path), pathErr.Err)
	}
	return err
}

// enter guards a walk against links that lead back into it.
func (r *reader) enter(dir string) (leave func(), err error) {
	if slices.Contains(r.within, dir) {
		return nil, fmt.Errorf("a link in %s leads back to %s; remove it, or list it in %s", r.within[len(r.within)-1], dir, ignoreFile)
	}
	depth := len(r.within)
	r.within = append(r.within, dir)
	return func() { r.within = r.within[:depth] }, nil
}

// walk visits what lies below a folder, by its path within that. file is what that leads
// to, or "" for a folder, which is entered if visit says so.
func (r *reader) walk(dir string, visit func(inner, file string) (enters bool, err error)) error {
	leave, err := r.enter(dir)
	if err != nil {
		return err
	}
	defer leave()
	entries, err := r.list(dir)
	if len(r.inputs) > limit.SourceFiles {
		return fmt.Errorf("%s: the App is past the limit of %d files; split it", dir, limit.SourceFiles)
	}
	for _, entry := range entries {
		if err := r.visit(path.Join(dir, entry.Name()), entry, visit); err != nil {
			return err
		}
	}
	return err
}

func (r *reader) visit(name string, entry fs.DirEntry, visit func(inner, file string) (bool, error)) error {
	isDir := entry.IsDir()
	// A link that leads nowhere counts as a file, which fails once it is read.
	if !entry.Type().IsRegular() {
		if resolved, leadsToFolder, err := r.resolve(name); err == nil {
			name, isDir = resolved, leadsToFolder
		}
	}
	if !isDir {
		_, err := visit(entry.Name(), name)
		return err
	}
	enters, err := visit(entry.Name(), "")
	if !enters || err != nil {
		return err
	}
	return r.walk(name, func(inner, file string) (bool, error) { return visit(path.Join(entry.Name(), inner), file) })
}
