package render

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// view is a tree whose files are others of a reader's.
type view struct {
	// files has, for each name, the file that it stands for, or those that are merged into it.
	files   map[string][]string
	folders map[string]map[string]bool
}

func newView() *view {
	return &view{files: map[string][]string{}, folders: map[string]map[string]bool{".": {}}}
}

func (v *view) isFolder(name string) bool { return v.folders[name] != nil }

func (v *view) add(name, file string, merges bool) error {
	if v.isFolder(name) {
		return fmt.Errorf("%s would be both a file and a folder", name)
	}
	if !merges {
		v.files[name] = nil
	}
	v.files[name] = append(v.files[name], file)
	for ; name != "."; name = path.Dir(name) {
		dir := path.Dir(name)
		if v.files[dir] != nil {
			return fmt.Errorf("%s would be both a file and a folder", dir)
		}
		if !v.isFolder(dir) {
			v.folders[dir] = map[string]bool{}
		}
		v.folders[dir][path.Base(name)] = true
	}
	return nil
}

func absent(op, name string) error { return &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist} }

func (v *view) resolve(name string) (isDir bool, err error) {
	if v.files[name] == nil && !v.isFolder(name) {
		return false, absent("resolve", name)
	}
	return v.isFolder(name), nil
}

func (v *view) list(name string) (entries []fs.DirEntry, err error) {
	if !v.isFolder(name) {
		return nil, absent("list", name)
	}
	for _, child := range slices.Sorted(maps.Keys(v.folders[name])) {
		entries = append(entries, fs.FileInfoToDirEntry(viewInfo{child, v.isFolder(path.Join(name, child))}))
	}
	return entries, nil
}

func (v *view) read(r *reader, name string) ([]byte, error) {
	switch files := v.files[name]; len(files) {
	case 0:
		return nil, absent("read", name)
	case 1:
		return r.read(files[0])
	default:
		return mergeFiles(r, files)
	}
}

// viewInfo is an entry of a view as fs.FileInfo.
type viewInfo struct {
	name  string
	isDir bool
}

func (i viewInfo) Name() string     { return i.name }
func (i viewInfo) IsDir() bool      { return i.isDir }
func (viewInfo) Size() int64        { return 0 }
func (viewInfo) ModTime() time.Time { return time.Time{} }
func (viewInfo) Sys() any           { return nil }

func (i viewInfo) Mode() fs.FileMode {
	if i.isDir {
		return fs.ModeDir
	}
	return 0
}
