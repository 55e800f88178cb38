// Package desired says who declares what. It is pure, and its values never change.
//
// A [Bundle] is one App's rendered objects, made ready to apply. A [Target] is a
// bundle, or the reason why there is none. A [Statement] has the targets of a source
// at one revision, and a [State] adds all that follows from them: which App has
// which object, what moves between Apps, the dependency graph, and which removals
// look like an accident.
package desired
