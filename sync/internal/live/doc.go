// Package live is the engine's view of a cluster. It reads, and never writes.
//
// A [View] has one watch for each kind of an origin's objects, which all sources in the
// cluster share. A pass reads it through a [Reader]. [Probes] watch why a workload is not
// healthy, with the [Events] that they share, and a [Search] finds objects by their labels after
// a record has been lost.
package live
