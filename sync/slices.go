package sync

import (
	"golang.org/x/sync/errgroup"
)

// each runs do for all items, some at a time.
func each[T any](concurrency int, items []T, do func(T)) {
	if len(items) == 1 {
		do(items[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // nothing fails
}

// mapEach is each with a result for every item, in their order.
func mapEach[T, R any](concurrency int, items []T, do func(T) (R, error)) ([]R, []error) {
	results := make([]R, len(items))
	failures := make([]error, len(items))
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	each(concurrency, places, func(i int) { results[i], failures[i] = do(items[i]) })
	return results, failures
}

// filter returns the items that keep accepts, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// batches splits sorted items into runs that share an order.
func batches[T any](items []T, orderOf func(T) [3]int) [][]T {
	var all [][]T
	for start, i := 0, 1; i <= len(items); i++ {
		if i == len(items) || orderOf(items[i]) != orderOf(items[start]) {
			all = append(all, items[start:i])
			start = i
		}
	}
	return all
}
