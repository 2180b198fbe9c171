package worktrees

import (
	"context"
	"path/filepath"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/schemas"
)

// ResetTracked puts a worktree of ours back to commit, with its HEAD, its index
// and its submodules. Untracked and provided files stay.
func ResetTracked(ctx context.Context, t git.Tree, commit schemas.Commit) error {
	if err := t.MustBeOurs(); err != nil {
		return err
	}
	// A branch that was checked out in a scratch worktree is not ours to move.
	if !disk.Missing(filepath.Join(t.GitDir, scratchMark)) {
		if _, err := t.Git(ctx, "update-ref", "--no-deref", "HEAD", string(commit)); err != nil {
			return err
		}
	}
	if err := ResetHard(ctx, t, string(commit)); err != nil {
		return err
	}
	if err := dropSubmoduleEdits(ctx, t); err != nil {
		return err
	}
	return submodule.Update(ctx, t, t.Repo.Home, "", false)
}

// ResetHard is "git reset --hard" that also undoes hidden edits, and keeps provided files.
func ResetHard(ctx context.Context, t git.Tree, rev string) error {
	if err := t.RevealAll(ctx); err != nil {
		return err
	}
	if err := t.UnstageProvided(ctx, rev); err != nil {
		return err
	}
	_, err := t.Git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", rev, "--")
	return err
}

func dropSubmoduleEdits(ctx context.Context, t git.Tree) error {
	return submodule.Each(ctx, t, func(sub git.Tree) error { return ResetHard(ctx, sub, "HEAD") })
}
