// Package pathset holds sets of paths in a working tree, in which a folder covers all below it.
package pathset

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/schemas/lists"
)

// Set holds paths relative to the top of a tree, with no final slash.
type Set map[string]bool

// New makes a set of paths, which may end in a slash.
func New(paths []string) Set {
	set := make(Set, len(paths))
	for _, path := range paths {
		set[strings.TrimSuffix(path, "/")] = true
	}
	return set
}

// Covers reports whether the set holds path or a folder above it.
func (s Set) Covers(path string) bool {
	return len(s) > 0 && (s[strings.TrimSuffix(path, "/")] || s.holdsFolderOf(path))
}

func (s Set) holdsFolderOf(path string) bool {
	for folder := range FoldersOf(path) {
		if s[folder] {
			return true
		}
	}
	return false
}

// Within returns those of paths that the set covers.
func (s Set) Within(paths []string) []string { return lists.Filter(paths, s.Covers) }

// Folders returns all the folders above the set's paths.
func (s Set) Folders() Set {
	folders := Set{}
	for path := range s {
		for folder := range FoldersOf(path) {
			folders[folder] = true
		}
	}
	return folders
}

// Outermost lists, in order, the paths that lie below no other.
func (s Set) Outermost() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), s.holdsFolderOf)
}

// FoldersOf yields the folders above path, from the top down.
func FoldersOf(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) - 1 {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
	}
}

// ParentOf is the folder that holds path, or "" at the top.
func ParentOf(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
