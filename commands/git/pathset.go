package git

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// pathSet holds paths relative to the top of a tree, with no final slash.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, path := range paths {
		set[strings.TrimSuffix(path, "/")] = true
	}
	return set
}

// covers reports whether the set holds path or a folder above it.
func (s pathSet) covers(path string) bool {
	return len(s) > 0 && (s[strings.TrimSuffix(path, "/")] || s.holdsFolderOf(path))
}

func (s pathSet) holdsFolderOf(path string) bool {
	for folder := range foldersOf(path) {
		if s[folder] {
			return true
		}
	}
	return false
}

// within returns those of paths that the set covers.
func (s pathSet) within(paths []string) []string {
	var covered []string
	for _, path := range paths {
		if s.covers(path) {
			covered = append(covered, path)
		}
	}
	return covered
}

// folders returns all the folders above the set's paths.
func (s pathSet) folders() pathSet {
	folders := pathSet{}
	for path := range s {
		for folder := range foldersOf(path) {
			folders[folder] = true
		}
	}
	return folders
}

// outermost lists, in order, the paths that lie below no other.
func (s pathSet) outermost() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), s.holdsFolderOf)
}

// foldersOf yields the folders above path, from the top down.
func foldersOf(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) - 1 {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
	}
}
