package gitrepo

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Export writes what the last Fetch of a remote repository has made readable: a
// tar archive of its packs, in a folder that is named after the commit.
func (r *Repo) Export(w io.Writer) error {
	if r.cache.tip.Commit.IsZero() {
		return errors.New("nothing has been fetched")
	}
	dir := filepath.Join(r.cache.dir, "objects", "pack")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".pack") {
			continue
		}
		if err := addFile(archive, path.Join(r.cache.tip.Commit.String(), entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addFile(archive *tar.Writer, name, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: 0o600}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// Import is Fetch from what Export wrote after a Fetch of the same ref. Every
// object is hashed anew, so a commit ID gives that commit or an error.
func (r *Repo) Import(from io.Reader, ref string) (Tip, error) {
	r.cache.forget()
	archive := tar.NewReader(from)
	commit := ""
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && commit != "" {
			break
		}
		if err != nil {
			return Tip{}, err
		}
		if err := r.keep(archive, commit == ""); err != nil {
			return Tip{}, err
		}
		commit = path.Dir(header.Name)
	}
	if plumbing.IsHash(ref) {
		commit = ref
	}
	tip, err := r.peel(plumbing.NewHash(commit), "")
	if err != nil {
		return Tip{}, err
	}
	tip.Pinned = true
	r.cache.tip = tip
	if plumbing.IsHash(ref) {
		r.cache.pinned = ref
	}
	return tip, nil
}
