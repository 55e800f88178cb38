// Package work has the values that the parts of one pass share. It is pure.
//
// A pass is one attempt to bring an [App] closer to its target. The parts read what is
// desired from the App, edit its [Draft], and note in its [Progress] how far they have come.
package work
