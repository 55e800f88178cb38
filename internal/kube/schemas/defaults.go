package schemas

// defaulted returns a custom object as the server validates it: with the defaults of its schema,
// and without the nulls that the schema does not allow. It copies what it changes.
func defaulted(value any, s *shape) any {
	if s == nil {
		return value
	}
	if value == nil && !s.nullable {
		value = s.fallback
	}
	switch value := value.(type) {
	case map[string]any:
		return defaultedMapping(value, s)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = defaulted(item, s.element)
		}
		return list
	}
	return value
}

func defaultedMapping(given map[string]any, s *shape) map[string]any {
	mapping := make(map[string]any, len(given))
	for key, value := range given {
		child := s.child(key)
		value = defaulted(value, child)
		allowsNull := (child == nil && !s.closed) || (child != nil && child.nullable)
		if value != nil || allowsNull {
			mapping[key] = value
		}
	}
	for key, field := range s.fields {
		_, present := mapping[key]
		if !present && field != nil && field.fallback != nil {
			mapping[key] = defaulted(field.fallback, field)
		}
	}
	return mapping
}
