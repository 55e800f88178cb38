package render

import (
	"errors"
	"fmt"
	"io/fs"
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
}

func newReader(files Files) *reader { return &reader{files: files, inputs: inputs{}} }

func (r *reader) record(q question) error {
	if q.name == ".." || strings.HasPrefix(q.name, "../") {
		return fmt.Errorf("%s is outside the source; give a folder that holds it as the source, and this one as --path", q.name)
	}
	if _, asked := r.inputs[q]; !asked {
		r.inputs[q] = q.ask(r.files)
	}
	return nil
}

func resolve(files Files, name string) (resolved string, isDir bool, err error) {
	if resolved, err = files.Resolve(name); err != nil {
		return "", false, err
	}
	info, err := fs.Stat(files, resolved)
	return resolved, err == nil && info.IsDir(), err
}

func (r *reader) resolve(name string) (resolved string, isDir bool, err error) {
	if err := r.record(question{name, false}); err != nil {
		return "", false, err
	}
	resolved, isDir, err = resolve(r.files, name)
	return resolved, isDir, r.failed(err)
}

func (r *reader) list(name string) ([]fs.DirEntry, error) {
	if err := r.record(question{name, true}); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(r.files, name)
	return entries, r.failed(err)
}

var errTooBig = fmt.Errorf("the App is past the limit of %d MiB; split it into several", limit.AppBytes>>20)

func (r *reader) read(name string) ([]byte, error) {
	if err := r.record(question{name, true}); err != nil {
		return nil, err
	}
	content, err := fs.ReadFile(r.files, name)
	if r.bytes += len(content); r.bytes > limit.AppBytes {
		return nil, fmt.Errorf("%s: %w", name, errTooBig)
	}
	return content, r.failed(err)
}

// failed puts a file system's error in the form "name: cause".
func (r *reader) failed(err error) error {
	r.unreliable = r.unreliable || err != nil && !errors.Is(err, fs.ErrNotExist)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}
