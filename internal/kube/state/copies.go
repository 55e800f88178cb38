package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// copiesLast is how long one is kept.
const copiesLast = 30 * 24 * time.Hour

// Copies keeps on one machine what has been asked of one cluster, where a restore of etcd does not
// reach. Each has a name, and goes with a source's requests. The cluster has all of it too, so
// a machine with no folder to write in does without.
type Copies struct {
	// Folder is "" if there is none.
	Folder string
	// Server tells a cluster from one that was made from its snapshot.
	Server string
}

func (c Copies) folderOf(r Requests) string {
	return filepath.Join(c.Folder, fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Server+"\n"+string(r.uid)))))
}

// Keep takes the place of any with that name.
func (c Copies) Keep(r Requests, name, text string) {
	if c.Folder != "" {
		_ = statedir.Replace(filepath.Join(c.folderOf(r), name), []byte(text))
	}
}

// Drop removes one, if it is there.
func (c Copies) Drop(r Requests, name string) {
	if c.Folder != "" {
		_ = os.Remove(filepath.Join(c.folderOf(r), name))
	}
}

// Read returns "" if there is none.
func (c Copies) Read(r Requests, name string) string {
	if c.Folder == "" {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(c.folderOf(r), name))
	return string(text)
}

// sweep drops those that have had their time, and returns the names of the others.
func (c Copies) sweep(r Requests) (names []string) {
	if c.Folder == "" {
		return nil
	}
	files, _ := os.ReadDir(c.folderOf(r))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > copiesLast {
			c.Drop(r, file.Name())
		} else {
			names = append(names, file.Name())
		}
	}
	return names
}
