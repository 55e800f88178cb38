// Package storage reads and writes what is stored of one App: its record, through a
// [Record], and the outputs that it has run, through [Outputs]. It also notes the revision of a source.
package storage
