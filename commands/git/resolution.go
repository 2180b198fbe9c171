package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// BeyondConflict lists the staged files that differ from Git's own merge of the
// conflict's two sides, though they were in no conflict. It also returns the tree
// of that merge. With picked, the conflict's commit is applied and not merged.
func (t Tree) BeyondConflict(ctx context.Context, conflict schemas.Conflict, picked bool) (paths []string, merged string, err error) {
	ours := conflict.Onto
	if picked {
		if ours, err = t.withBase(ctx, ours, conflict.Commit+"^"); err != nil {
			return nil, "", err
		}
	}
	merged, conflicts, _, err := t.mergeTree(ctx, ours, conflict.Commit)
	if err != nil {
		return nil, "", err
	}
	open := newPathSet(slices.Concat(conflicts, conflict.Paths))
	for _, path := range open.outermost() {
		// Where a file meets a folder or a link, Git moves it aside to NAME~SIDE.
		if end := strings.LastIndexByte(path, '~'); end > 0 {
			open[path[:end]] = true
		}
	}
	staged, err := t.stagedPaths(ctx, merged)
	return slices.DeleteFunc(staged, open.covers), merged, err
}
