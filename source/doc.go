// Package source turns a git repository or a directory into immutable
// snapshots, once or whenever it changes. It does not need the git program.
//
// [Open] returns a [Source]. Its Snapshot method reads it once, and Watch
// follows it. A [Snapshot] is an [io/fs.FS] with a revision and a digest for
// each file, which is what the package render takes. [Remotes] fetches the
// repositories, files and charts that those files refer to, and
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
package source
