// Package render turns the files of a source into Apps, and an App into
// Kubernetes objects. It has no client: what is not a file comes from a [Resolver].
//
// [Apps] lists the Apps that a folder declares; an [App] may also be written out
// in Go. [App.In] applies its overrides for one cluster. [New] returns a
// [Renderer], whose Render method reads an App's path as a kustomization, a Helm
// chart, or plain YAML and JSON, by what it holds. The files are any [Files],
// such as a Snapshot of the package source.
//
// A caller may rely on these:
//
//   - A render gives all of an App's objects or an error, never a part. The
//     exception is a ConfigMap, Secret or key that the Resolver does not supply:
//     see its Read and StandIn.
//   - While an App's spec, the files that it read and the Resolver's answers stay
//     the same, Render returns the same [Output] and does not render again.
//   - Nothing is read but through the Files and the Resolver. The zero Resolver
//     is enough for an App that needs only its own files.
//
// # Worker processes
//
// Kustomize and Helm, and so an App's patches and images, run in copies of the
// calling program, which bounds their time and memory. The program need not
// call anything for that, and needs neither tool installed: this package takes
// each copy over while it is initialised, so main never runs there. But the
// program must be able to start its own executable, and other packages may be
// initialised in the copy first, with no arguments, an empty environment and /
// as the working directory. They must not fail there, read standard input or
// write to standard output. [Renderer.Close] ends the workers.
package render
