// Package lists has what package slices lacks.
package lists

// Map lists what f makes of each item. With no items, that is nil.
func Map[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}
