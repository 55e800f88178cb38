// Package dryrun tells what a sync would do, with the same parts and so by the same plan. It writes nothing.
//
// A [Differ] compares one App with the cluster. A [Review] compares a change that is
// not trusted with its base, and shows of the cluster only what its author may see.
package dryrun
