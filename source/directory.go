package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

type directory struct {
	path    string
	options Options
	remotes *Remotes
	refresh await.Signal
	// quiet is how long the files must stay the same to be settled.
	quiet time.Duration

	root   string // path with links followed, as of the last scan
	last   *node
	newest time.Time
}

func openDirectory(path string, options Options) (Source, error) {
	if path == "" {
		return nil, errors.New("the source is an empty string; give a directory or a URL")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &directory{refresh: await.NewSignal(), path: path, options: options, remotes: newRemotes(path, options), quiet: 5 * time.Second, last: &node{}}, nil
}

func (d *directory) Location() string  { return d.path }
func (d *directory) Remotes() *Remotes { return d.remotes }
func (d *directory) Refresh()          { d.refresh.Send() }

func (d *directory) Close() error {
	d.remotes.close()
	return nil
}

func (d *directory) Snapshot(context.Context) (*Snapshot, error) {
	return d.read(&scan{enter: func(string) {}})
}

func (d *directory) read(s *scan) (*Snapshot, error) {
	info, err := os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the directory %s does not exist; check the path, or start a URL with https://, ssh:// or oci://", d.path)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file; give the folder that holds it, and the file as --path", d.path)
	}
	s.root, err = filepath.EvalSymlinks(d.path)
	if err != nil {
		return nil, err
	}
	s.started = time.Now()
	s.partial = s.partial && s.root == d.root
	if s.partial {
		s.newest = d.newest
	}
	s.saw(info)
	root, err := s.folder(".", d.last, 0)
	if err == nil {
		err = root.err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	if root.content != d.last.content {
		d.newest = s.newest
	}
	d.root = s.root
	d.last = root
	return &Snapshot{
		root:     root,
		revision: d.newest.UTC().Format("2006-01-02T15:04:05.000Z"),
		time:     d.newest,
		settled:  !gitIsBusy(s.root),
	}, nil
}

// gitIsBusy reports whether git is rewriting, or has stopped half-way through
// rewriting, the work tree that holds dir.
func gitIsBusy(dir string) bool {
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Stat(gitDir); err != nil {
		return dir != filepath.Dir(dir) && gitIsBusy(filepath.Dir(dir))
	}
	// In a linked work tree, .git is a file that names the real folder.
	if pointer, err := os.ReadFile(gitDir); err == nil {
		gitDir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
		if !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(dir, gitDir)
		}
	}
	for _, name := range []string{"index.lock", "rebase-merge", "rebase-apply"} {
		if _, err := os.Stat(filepath.Join(gitDir, name)); err == nil {
			return true
		}
	}
	return false
}
