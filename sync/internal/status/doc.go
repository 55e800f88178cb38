// Package status says how an App stands: its phase, its health, its revision and its history. It is pure.
//
// [Problems] and [Health] judge the App's objects, [Conclude] decides the phase at the end
// of a pass, and [Set] puts a status in the draft with all that follows from it.
// The rules for the health of each kind of object are in the package health.
package status
