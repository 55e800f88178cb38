// Package restore notices that a restore of etcd has taken the cluster back in time, and
// writes to the records what it has undone.
//
// Whatever must not be undone unseen is copied outside the cluster, in one of three ways.
// A run, a suspension, a rollback or a new protection passes a milestone, whose copy is
// a trace. A request, and the deploy of an ad-hoc App, is copied on the machine that made it.
// And a daemon keeps the records of an engine that has ended in its [Memory].
//
// A [Detector] keeps the first two kinds of copy up to date, and compares the records with them.
// The package recovery then takes an App whose record is marked as lost.
package restore
