package fields

// DropNulls removes every field whose value is null, as kubectl apply does, and reports whether there was one.
func DropNulls(node any) (dropped bool) {
	switch node := node.(type) {
	case map[string]any:
		for name, value := range node {
			if value == nil {
				delete(node, name)
			}
			dropped = DropNulls(value) || value == nil || dropped
		}
	case []any:
		for _, item := range node {
			dropped = DropNulls(item) || dropped
		}
	}
	return dropped
}
