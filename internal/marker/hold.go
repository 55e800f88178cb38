package marker

// InUse ends the reason of a hold on what a pod still needs. It is all that
// tells such a hold from others in a record.
const InUse = " still uses it; it goes by itself when no pod does"
