// Package limit states how much input trimtab takes. docs/limits.md repeats
// these figures for operators.
package limit

import "time"

// Limits of a source.
const (
	// FileBytes bounds one file that is read. Larger files may lie unread.
	FileBytes = 32 << 20
	// SourceFiles bounds the files and folders of a source.
	SourceFiles = 500_000
	// FolderDepth bounds how deeply folders nest.
	FolderDepth = 64
	// FetchBytes bounds one download from a git server.
	FetchBytes = 1 << 30
	// GitTimeout bounds one exchange with a git server.
	GitTimeout = 3 * time.Minute
)

// Limits of one App's render.
const (
	// AppBytes bounds both the files that an App reads and its output.
	AppBytes = 128 << 20
	// Nesting bounds how deeply the values of a document nest.
	Nesting = 200
	// AliasBytes bounds what YAML aliases may add to one file.
	AliasBytes = 16 << 20
	// RenderTimeout is the default bound on an App's render time.
	RenderTimeout = time.Minute
	// RenderMemory is the default bound on a kustomize build's memory.
	RenderMemory = 1 << 30
)
