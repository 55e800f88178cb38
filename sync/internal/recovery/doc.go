// Package recovery deals with an App whose record has been lost, or taken back by a restore.
// Each of its types serves one pass.
//
// A [Detector] notices the loss from the App's objects, and [Strays] finds those that the App
// no longer declares. A [Recovery] then lets the App go on if it agrees with the cluster.
// One that differs may have been rolled back or suspended, so its changes wait for a person.
package recovery
