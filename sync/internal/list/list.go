// Package list has the two operations on slices that the engine's parts need, and the standard library lacks.
package list

// Filter returns the items that keep accepts, in a new slice, which is nil if there are none.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Batches splits sorted items into runs that have the same key.
func Batches[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var all [][]T
	start := 0
	for i := 1; i <= len(items); i++ {
		if i == len(items) || keyOf(items[i]) != keyOf(items[start]) {
			all = append(all, items[start:i])
			start = i
		}
	}
	return all
}
