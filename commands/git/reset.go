package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// ResetTracked puts a worktree of ours back to commit, with its HEAD, its index
// and its submodules. Untracked and provided files stay.
func (t Tree) ResetTracked(ctx context.Context, commit schemas.Commit) error {
	if err := t.mustBeOurs(); err != nil {
		return err
	}
	// A branch that was checked out in a scratch worktree is not ours to move.
	if !Missing(filepath.Join(t.gitDir, scratchMark)) {
		if _, err := t.git(ctx, "update-ref", "--no-deref", "HEAD", string(commit)); err != nil {
			return err
		}
	}
	if err := t.resetHard(ctx, string(commit)); err != nil {
		return err
	}
	if err := t.dropSubmoduleEdits(ctx); err != nil {
		return err
	}
	return t.updateSubmodules(ctx, t.repo.Home, "", false)
}

func (t Tree) resetHard(ctx context.Context, rev string) error {
	if err := t.revealAll(ctx); err != nil {
		return err
	}
	if err := t.unstageProvided(ctx, rev); err != nil {
		return err
	}
	_, err := t.git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", rev, "--")
	return err
}

// eachSubmodule visits the checked-out submodules at every depth, outer ones first.
func (t Tree) eachSubmodule(ctx context.Context, visit func(Tree) error) error {
	if Missing(filepath.Join(t.Dir, ".gitmodules")) {
		return nil
	}
	links, err := t.gitlinks(ctx)
	for _, link := range links {
		if sub := t.Checkout(filepath.Join(t.Dir, link.path)); err == nil && isFolder(sub.Dir) && populated(sub.Dir) {
			err = visit(sub)
			if err == nil {
				err = sub.eachSubmodule(ctx, visit)
			}
		}
	}
	return err
}

func (t Tree) dropSubmoduleEdits(ctx context.Context) error {
	return t.eachSubmodule(ctx, func(sub Tree) error { return sub.resetHard(ctx, "HEAD") })
}

// StartOver puts a worktree of ours on branch at commit, clean and with nothing
// in progress. Ignored and provided files stay. Whatever else would be lost is
// first saved under the ref saveTo, on top of what that already holds, so it can
// be repeated after a crash. It refuses work that no ref can hold.
func (t Tree) StartOver(ctx context.Context, branch string, commit schemas.Commit, checkout, saveTo string) error {
	if err := t.mustBeOurs(); err != nil {
		return err
	}
	if err := t.checkOnlyHere(ctx, branch); err != nil {
		return err
	}
	if err := t.revealAll(ctx); err != nil {
		return err
	}
	if err := t.saveBeyond(ctx, branch, commit, saveTo); err != nil {
		return err
	}
	if err := t.SaveIgnoredInTheWay(ctx, commit, checkout, saveTo); err != nil {
		return err
	}
	if err := t.keepSubmoduleCommits(ctx, t.orHome(checkout)); err != nil {
		return err
	}
	ignored, err := t.Ignored(ctx)
	if err != nil {
		return err
	}
	// Once staged, exactly the files that were saved go with the reset.
	if err := t.StageAll(ctx, anyLineEndings); err != nil {
		return err
	}
	if _, err := t.git(ctx, "symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
		return err
	}
	if err := t.resetHard(ctx, string(commit)); err != nil {
		return err
	}
	for _, name := range []string{"sequencer", "rebase-merge", "rebase-apply", "REBASE_HEAD"} {
		if err := os.RemoveAll(filepath.Join(t.gitDir, name)); err != nil {
			return err
		}
	}
	if err := t.dropRemovedSubmodules(ctx); err != nil {
		return err
	}
	if err := t.UpdateSubmodules(ctx, checkout); err != nil {
		return err
	}
	return t.keepOutOfCommits(ctx, ignored)
}

func (t Tree) checkOnlyHere(ctx context.Context, branch string) error {
	holders, err := t.holders(ctx, branch)
	for _, dir := range holders {
		if !platform.SameFile(dir, t.Dir) {
			return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s is checked out in %s", branch, dir).
				WithHint("switch to another branch there, then run the command again")
		}
	}
	return err
}

// saveBeyond saves what the tree and branch hold that commit does not, if anything.
func (t Tree) saveBeyond(ctx context.Context, branch string, commit schemas.Commit, saveTo string) error {
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	if inner := Paths(status.Entries, func(e Entry) bool { return e.InnerChanges || e.NestedRepository() }); inner != nil {
		return unsaved(filepath.Join(t.Dir, inner[0]), "is a Git repository with work of its own").
			WithHint("commit, move or delete that work, then run the command again")
	}
	var lost []schemas.Commit
	for _, rev := range append([]string{"refs/heads/" + branch}, parentRevs...) {
		tip, err := t.Resolve(ctx, rev)
		kept := tip == ""
		if err == nil && !kept {
			kept, err = t.IsAncestor(ctx, tip, commit)
		}
		if err != nil {
			return err
		}
		if !kept {
			lost = append(lost, tip)
		}
	}
	if lost == nil && status.Entries == nil {
		return nil
	}
	return t.saveRound(ctx, status, ignoredWork{files: t.IgnoredSources(status)}, saveTo, lost)
}

// saveRound saves the tree and the commits in lost, on top of what saveTo already holds.
func (t Tree) saveRound(ctx context.Context, status Status, work ignoredWork, saveTo string, lost []schemas.Commit) error {
	if earlier, err := t.Ref(ctx, saveTo); err != nil {
		return err
	} else if earlier != "" {
		lost = append(lost, earlier)
	}
	return t.save(ctx, status, work, savedRound, saveTo, lost...)
}

// keepSubmoduleCommits gives a branch to each submodule's commit that the user's
// copy lacks, so that cleaning up still finds it once the submodule has moved.
func (t Tree) keepSubmoduleCommits(ctx context.Context, checkout string) error {
	return t.eachSubmodule(ctx, func(sub Tree) error {
		place, _ := filepath.Rel(t.Dir, sub.Dir)
		head, err := sub.Resolve(ctx, "HEAD")
		if users := t.Checkout(filepath.Join(checkout, place)); err != nil || head == "" || users.has(ctx, string(head)) {
			return err
		}
		_, err = sub.git(ctx, "update-ref", "refs/heads/saved-"+head.Short(), string(head))
		return err
	})
}

// keepOutOfCommits treats as provided those of ignored whose rule has gone.
func (t Tree) keepOutOfCommits(ctx context.Context, ignored []string) error {
	if len(ignored) == 0 {
		return nil
	}
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	untracked := newPathSet(Paths(status.Entries, nil))
	folders := untracked.folders()
	return t.addProvided(slices.DeleteFunc(newPathSet(ignored).outermost(), func(path string) bool { return !untracked[path] && !folders[path] }))
}
