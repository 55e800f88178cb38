// Package kustomize runs kustomize builds in child processes.
//
// A build cannot be cancelled, may exit or use any amount of memory, keeps
// global state, and fetches URLs whatever file system it is given. So it runs
// in a copy of this program that has no environment, whose HTTP transport
// refuses, and that reads every file through its parent.
package kustomize

// Files is what a build may read. Names are slash-separated and relative to
// the source, and start with "../" where a build reaches outside it.
//
// An error that wraps fs.ErrNotExist goes to kustomize. Any other ends the
// build, because kustomize would swallow it.
type Files interface {
	// Resolve follows links, and reports whether name is a folder.
	Resolve(name string) (resolved string, isDir bool, err error)
	Read(name string) ([]byte, error)
}

// mountPoint is where kustomize sees the source. At "/" a path with too many
// ".." would silently land inside the source.
const mountPoint = "/.trimtab-source"

// job is sent to a worker to start a build.
type job struct {
	Dir    string
	Memory int64
}

// message is sent by a worker: a question about a file, or the build's end.
type message struct {
	Resolve, Read string

	Done    bool
	Objects [][]byte
	Err     string
}

// answer is sent to a worker for each question.
type answer struct {
	Missing, IsDir bool
	Resolved       string
	Content        []byte
}

// exitMemory is a worker's exit code once it is past its memory limit.
const exitMemory = 86
