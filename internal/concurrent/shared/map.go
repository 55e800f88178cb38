// Package shared has a map for several goroutines.
package shared

import "sync"

// Map is a sync.Map with types, in which what is absent reads as zero.
type Map[V any] struct{ m sync.Map }

// Get returns the value of a name.
func (m *Map[V]) Get(name string) V {
	found, _ := m.m.Load(name)
	value, _ := found.(V)
	return value
}

// Set gives a name a value.
func (m *Map[V]) Set(name string, value V) { m.m.Store(name, value) }

// Delete takes a name's value away.
func (m *Map[V]) Delete(name string) { m.m.Delete(name) }

// Keep takes away the values of all other names.
func (m *Map[V]) Keep(wanted func(name string) bool) {
	for name := range m.m.Range {
		if !wanted(name.(string)) {
			m.m.Delete(name)
		}
	}
}

// All yields each name with its value, in no order.
func (m *Map[V]) All(yield func(string, V) bool) {
	m.m.Range(func(name, value any) bool { return yield(name.(string), value.(V)) })
}
