package saving

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

// StartOver puts a worktree of ours on branch at commit, clean and with nothing
// in progress. Ignored and provided files stay. Whatever else would be lost is
// first saved under the ref saveTo, on top of what that already holds, so it can
// be repeated after a crash. It refuses work that no ref can hold.
func StartOver(ctx context.Context, t git.Tree, branch string, commit schemas.Commit, checkout, saveTo string) error {
	if err := t.MustBeOurs(); err != nil {
		return err
	}
	if err := checkOnlyHere(ctx, t, branch); err != nil {
		return err
	}
	if err := t.RevealAll(ctx); err != nil {
		return err
	}
	if err := saveBeyond(ctx, t, branch, commit, saveTo); err != nil {
		return err
	}
	if err := SaveIgnoredInTheWay(ctx, t, commit, checkout, saveTo); err != nil {
		return err
	}
	if err := keepSubmoduleCommits(ctx, t, t.CheckoutOrHome(checkout)); err != nil {
		return err
	}
	ignored, err := t.Ignored(ctx)
	if err != nil {
		return err
	}
	// Once staged, exactly the files that were saved go with the reset.
	if err := t.WithConfig(anyLineEndings).StageAll(ctx); err != nil {
		return err
	}
	if _, err := t.Git(ctx, "symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
		return err
	}
	if err := worktrees.ResetHard(ctx, t, string(commit)); err != nil {
		return err
	}
	for _, name := range []string{"sequencer", "rebase-merge", "rebase-apply", "REBASE_HEAD"} {
		if err := os.RemoveAll(filepath.Join(t.GitDir, name)); err != nil {
			return err
		}
	}
	if err := unversioned.DropRemovedSubmodules(ctx, t); err != nil {
		return err
	}
	if err := submodule.CheckOut(ctx, t, checkout); err != nil {
		return err
	}
	return keepOutOfCommits(ctx, t, ignored)
}

func checkOnlyHere(ctx context.Context, t git.Tree, branch string) error {
	holders, err := t.TreesOnBranch(ctx, branch)
	for _, dir := range holders {
		if !platform.SameFile(dir, t.Dir) {
			return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s is checked out in %s", branch, dir).
				Because(schemas.Cause{Kind: schemas.CauseBranchCheckedOut})
		}
	}
	return err
}

// saveBeyond saves what the tree and branch hold that commit does not, if anything.
func saveBeyond(ctx context.Context, t git.Tree, branch string, commit schemas.Commit, saveTo string) error {
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	if inner := git.Paths(status.Entries, func(e git.Entry) bool { return e.InnerChanges || e.NestedRepository() }); inner != nil {
		return unversioned.Unsaved(filepath.Join(t.Dir, inner[0]), "is a Git repository with work of its own").
			Because(schemas.Cause{Kind: schemas.CauseNestedWork})
	}
	var lost []schemas.Commit
	for _, rev := range append([]string{"refs/heads/" + branch}, git.ParentRevs...) {
		tip, err := t.Resolve(ctx, rev)
		if err != nil {
			return err
		}
		if tip != "" && !t.Holds(ctx, commit, tip) {
			lost = append(lost, tip)
		}
	}
	if lost == nil && status.Entries == nil {
		return nil
	}
	return saveRound(ctx, t, status, unversioned.Work{Files: unversioned.Sources(t, status)}, saveTo, lost)
}

// saveRound saves the tree and the commits in lost, on top of what saveTo already holds.
func saveRound(ctx context.Context, t git.Tree, status git.Status, work unversioned.Work, saveTo string, lost []schemas.Commit) error {
	if earlier, err := t.Ref(ctx, saveTo); err != nil {
		return err
	} else if earlier != "" {
		lost = append(lost, earlier)
	}
	return save(ctx, t, status, work, savedRound, saveTo, lost...)
}

// keepSubmoduleCommits gives a branch to each submodule's commit that the user's
// copy lacks, so that cleaning up still finds it once the submodule has moved.
func keepSubmoduleCommits(ctx context.Context, t git.Tree, checkout string) error {
	return submodule.Each(ctx, t, func(sub git.Tree) error {
		place, _ := filepath.Rel(t.Dir, sub.Dir)
		head, err := sub.Resolve(ctx, "HEAD")
		if users := t.Checkout(filepath.Join(checkout, place)); err != nil || head == "" || users.HasCommit(ctx, string(head)) {
			return err
		}
		return sub.Do(ctx, git.Cmd("update-ref", "refs/heads/saved-"+head.Short(), string(head)))
	})
}

// keepOutOfCommits treats as provided those of ignored whose rule has gone.
func keepOutOfCommits(ctx context.Context, t git.Tree, ignored []string) error {
	if len(ignored) == 0 {
		return nil
	}
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	untracked := pathset.New(git.Paths(status.Entries, nil))
	folders := untracked.Folders()
	return t.AddProvided(slices.DeleteFunc(pathset.New(ignored).Outermost(), func(path string) bool { return !untracked[path] && !folders[path] }))
}

// SaveIgnoredInTheWay saves the tree under saveTo if merging commit would overwrite an ignored file, as Git does without asking.
func SaveIgnoredInTheWay(ctx context.Context, t git.Tree, commit schemas.Commit, checkout, saveTo string) error {
	if blocked, err := hasFilesInTheWay(ctx, t, commit); err != nil || !blocked {
		return err
	}
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	work, err := unversioned.FindAll(ctx, t, status.Ignored, t.CheckoutOrHome(checkout))
	if err != nil {
		return err
	}
	return saveRound(ctx, t, status, work, saveTo, nil)
}

// hasFilesInTheWay reports whether anything ignored lies where commit has a file that HEAD lacks.
func hasFilesInTheWay(ctx context.Context, t git.Tree, commit schemas.Commit) (bool, error) {
	changes, err := t.RawChanges(ctx, "HEAD", commit)
	var occupants []string
	for _, c := range changes {
		if c.OldMode == git.ModeAbsent {
			occupants = append(occupants, t.Occupants(c.Path, func(string) bool { return false })...)
		}
	}
	if err != nil || occupants == nil {
		return false, err
	}
	ignored, err := t.Ignored(ctx)
	return pathset.New(ignored).Within(occupants) != nil, err
}
