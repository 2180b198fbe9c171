// Package lists has what package slices lacks.
package lists

// Map lists what f makes of each item. With no items, that is nil.
func Map[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// Filter lists the items that keep accepts, and leaves items as it is. With none, that is nil.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
