// Package rendering turns the snapshots of a source into statements of what is desired.
//
// The [Loop] renders a snapshot's Apps side by side, and publishes them together. The [Lister]
// says which Apps those are, the [Renderer] makes the target of each, and the [Resolver]
// answers what a render asks of the cluster.
package rendering
