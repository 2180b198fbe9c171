package projections

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/schemas"
)

// foldMove replaces every path that later work goes by. A session keeps the one that it ran in.
func (s *State) foldMove(d schemas.RepositoryMoved) {
	move := func(paths ...*string) {
		for _, path := range paths {
			*path = cmp.Or(d.Paths[*path], *path)
		}
	}
	for _, t := range s.Tasks.holdAll() {
		move(&t.Checkout, &t.Directory, &t.Worktree.Path)
	}
	for _, g := range s.Graphs.holdAll() {
		move(&g.Checkout)
		for w := range g.AllWork() {
			move(&w.Directory, &w.Worktree.Path)
		}
		for _, w := range g.OtherWorktrees {
			move(&w.Path)
		}
	}
	for _, w := range s.Workspaces.holdAll() {
		move(&w.Checkout)
	}
	s.CheckoutHolders, s.CheckDirs = withKeysMoved(s.CheckoutHolders, d), withKeysMoved(s.CheckDirs, d)
}

func withKeysMoved[T any](byPath map[string]T, d schemas.RepositoryMoved) map[string]T {
	moved := map[string]T{}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		moved[cmp.Or(d.Paths[path], path)] = byPath[path]
	}
	return moved
}
