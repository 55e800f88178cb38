// Package parallel works through a list with a bounded number of goroutines.
package parallel

import "golang.org/x/sync/errgroup"

// Each runs do for all items, some at a time.
func Each[T any](concurrency int, items []T, do func(T)) {
	each(concurrency, len(items), func(i int) { do(items[i]) })
}

// Map is Each with a result and an error for every item, in their order.
func Map[T, R any](concurrency int, items []T, do func(T) (R, error)) ([]R, []error) {
	results := make([]R, len(items))
	failures := make([]error, len(items))
	each(concurrency, len(items), func(i int) { results[i], failures[i] = do(items[i]) })
	return results, failures
}

func each(concurrency, count int, do func(int)) {
	if count == 1 {
		do(0)
		return
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // nothing fails
}
