// Package source turns a git repository, an OCI artifact or a directory into immutable
// snapshots, once or whenever it changes. It does not need the git program.
//
// [Open] returns a [Source]. Its Snapshot method reads it once, and Watch
// follows it. A [Snapshot] is an [io/fs.FS] with a revision and a digest for
// each file, which is what the package render takes. [Remotes] fetches the
// repositories, artifacts, files and charts that those files refer to, and
// [Snapshot.Propose] reads a pull request as it would be merged.
//
// A caller may rely on these:
//
//   - A file of a Snapshot never reads as two different things. Content is read
//     when it is wanted, and fails with [ErrStale] if it is no longer as it was.
//     A directory may be caught half-way through a change: see [Snapshot.Settled].
//   - [io/fs.ErrNotExist] means that a name is absent. Something that is there
//     and cannot be read gives another error.
//   - No path or link leads out of a Snapshot.
//   - Remotes reaches only the source's own host and those that [Options] allow.
//     A pull request gets credentials only for what the source itself uses.
//   - Snapshots and Remotes are safe for concurrent use, until their Source is closed.
//
// # Adding a kind of source
//
// A kind is a file such as git.go, and a line in the table kinds in kinds.go,
// which [Open] goes by. Its type implements [Source], and must provide:
//
//   - A Location that stays the same and holds no credential. It is stored with
//     each App, and shown.
//   - Snapshots that each have a tree of nodes, a revision, a time, and settled set
//     unless the content may be half-written. newFolder in node.go makes a folder.
//     A file's node needs read, and a content that changes whenever the file does,
//     since renders are cached by it.
//   - A Watch that reports through a changeFilter, spaces its polls with a
//     pollDelay, and polls immediately when Refresh is called.
//   - Remotes from newRemotes, closed in Close. Its own requests go through their
//     policy, which has the credentials and the allowed hosts.
//
// The commands accept the schemes in that table wherever they take a source's URL.
// In the Configuration a kind has a section of its own beside git, oci and directory,
// which internal/setup turns into [Options].
package source
