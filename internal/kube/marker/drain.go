package marker

// DrainAnnotation is on an object for as long as it is drained. It has the field's
// earlier value, which so outlasts a move to another App and the loss of a record.
const DrainAnnotation = "trimtab.dev/drained"
