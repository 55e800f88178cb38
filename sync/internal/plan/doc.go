// Package plan decides what a pass does to each object. It is pure: it takes what is
// desired, what is live and what is recorded, and gives ordered steps and the hooks that are due.
//
// [Resolve] makes a [Step] for each object of a bundle, and [New] gives each its [Verb].
// [Accept] puts the plan in the App's draft. [Leaving] returns the entries that no
// step covers, and [FateOf] says what becomes of each. The package guard may then hold a
// step, and the package apply carries it out.
package plan
