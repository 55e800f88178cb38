// Package rollout decides when an App's change may go ahead, and when it is taken back.
// Each of its types serves one pass.
//
// [Suspensions] stop an App on a person's word. [Gates] make a change wait for dependencies, for
// other clusters and for a window. A [DrainRequest] has dependants stopped for a change, and each
// of those answers through its [Drain]. A [Rollback] puts a stored output in the place of the
// rendered one, and a [Rename] carries all of that over to an App's new name.
//
// Apps learn of each other only from their records, so a restart loses nothing.
package rollout
