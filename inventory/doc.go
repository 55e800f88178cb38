// Package inventory stores, in the cluster, what each App owns and how its last
// sync ended. docs/reliability.md describes the stored format.
//
// [NewStore] returns the [Store] of one installation. [Store.Records] and
// [Store.WatchRecords] read a [Record] for each App, with no need of a daemon. A
// record that cannot be read is returned with its Err set, never left out.
//
// Suspend, Resume, Approve, RollBack and Sync store a request, which the App's
// writer carries out. The methods that save or delete are for that writer, the
// package sync: a record says what may be deleted, so write none beside it.
package inventory
