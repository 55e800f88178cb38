// Package sync makes a cluster equal to a source: it plans, applies, prunes,
// and watches for drift. Import it as trimsync, beside the standard library's.
//
// [Connect] returns a [Cluster], and a [Job] says what to sync. [Cluster.Diff]
// tells what would change, [Cluster.Apply] syncs once, [Cluster.Run] keeps at it,
// and [Cluster.Teardown] deletes what Apps own. They share one engine, and so one plan.
//
// The rest serves Apps that no source declares. A [Host] runs those, and
// [Cluster.Review] compares a change that is not trusted.
//
// This package is the loop. The decisions and the requests are in the packages under internal,
// and pass.go has the order in which they work. docs/architecture.md maps them.
//
// A caller may rely on these:
//
//   - An App's failure is in its record or plan. An error is about the call as a whole.
//   - An object is recorded before it is applied, so a call may be cancelled, or
//     the program killed, at any time.
//   - Only what a record lists is deleted, and nothing while the source is in doubt.
//   - One writer at a time has a source, by a Lease in the cluster.
//
// Renders run in copies of the calling program, as the package render describes.
package sync
