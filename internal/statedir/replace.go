package statedir

import (
	"bytes"
	"os"
	"path/filepath"
)

// Replace leaves a small file with either its old content or the new, and creates its folder if need be.
func Replace(file string, content []byte) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, content) {
		return nil
	}
	folder, name := filepath.Split(file)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft := filepath.Join(folder, "."+name+".new")
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, file)
}
