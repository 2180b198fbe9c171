package merge

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/schemas"
)

// BeyondConflict lists the staged files that differ from Git's own merge of the
// conflict's two sides, though they were in no conflict. It also returns the tree
// of that merge. With picked, the conflict's commit is applied and not merged.
func BeyondConflict(ctx context.Context, t git.Tree, conflict schemas.Conflict, picked bool) (paths []string, merged string, err error) {
	ours := conflict.Onto
	if picked {
		if ours, err = withBase(ctx, t.Client, ours, conflict.Commit+"^"); err != nil {
			return nil, "", err
		}
	}
	merged, conflicts, _, err := mergeTree(ctx, t, ours, conflict.Commit)
	if err != nil {
		return nil, "", err
	}
	open := pathset.New(slices.Concat(conflicts, conflict.Paths))
	for _, path := range open.Outermost() {
		// Where a file meets a folder or a link, Git moves it aside to NAME~SIDE.
		if end := strings.LastIndexByte(path, '~'); end > 0 {
			open[path[:end]] = true
		}
	}
	staged, err := t.StagedPaths(ctx, merged)
	return slices.DeleteFunc(staged, open.Covers), merged, err
}

// conflictsOr turns the failure of a merge or pick into its conflicts, if it has any.
func conflictsOr(ctx context.Context, t git.Tree, failure error) ([]string, error) {
	if failure == nil {
		return nil, unversioned.DropRemovedSubmodules(ctx, t)
	}
	if status, err := t.Status(ctx); err == nil && status.Unmerged() != nil {
		// A submodule left behind would be staged with the resolution, undoing its
		// move. If one cannot follow, the conflict is still what has to be told.
		_ = unversioned.DropRemovedSubmodules(ctx, t)
		_ = submodule.Update(ctx, t, t.Repo.Home, "", false)
		return status.Unmerged(), nil
	}
	return nil, failure
}

// Conclude commits an unfinished merge or pick. If paths are still in conflict,
// or are staged with their conflict markers, it returns those instead.
func Conclude(ctx context.Context, t git.Tree) ([]string, error) {
	status, err := t.Status(ctx)
	if err != nil || status.Unmerged() != nil {
		return status.Unmerged(), err
	}
	theirs := schemas.Commit("MERGE_HEAD")
	if disk.Missing(filepath.Join(t.GitDir, "MERGE_HEAD")) {
		theirs = "CHERRY_PICK_HEAD"
	}
	if marked := mistakes.MarkedPaths(ctx, t, "HEAD", theirs); marked != nil {
		return marked, nil
	}
	message, err := t.PreparedMessage(ctx)
	if err != nil {
		return nil, err
	}
	return nil, t.CommitIndex(ctx, message)
}
