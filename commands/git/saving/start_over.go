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
	s := t.Script(ctx)
	s.Then(t.MustBeOurs)
	for _, dir := range s.TreesOnBranch(branch) {
		if !platform.SameFile(dir, t.Dir) {
			return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s is checked out in %s", branch, dir).
				Because(schemas.Cause{Kind: schemas.CauseBranchCheckedOut})
		}
	}
	s.RevealAll()
	saveBeyond(s, branch, commit, saveTo)
	SaveIgnoredInTheWay(s, commit, checkout, saveTo)
	keepSubmoduleCommits(s, t.CheckoutOrHome(checkout))
	ignored := s.Ignored()
	// Once staged, exactly the files that were saved go with the reset.
	s.In(t.WithConfig(anyLineEndings)).StageAll()
	s.Git("symbolic-ref", "HEAD", "refs/heads/"+branch)
	worktrees.ResetHard(s, string(commit))
	for _, name := range []string{"sequencer", "rebase-merge", "rebase-apply", "REBASE_HEAD"} {
		s.Then(func() error { return os.RemoveAll(filepath.Join(t.GitDir, name)) })
	}
	s.Then(func() error { return unversioned.DropRemovedSubmodules(ctx, t) })
	submodule.CheckOut(s, checkout)
	keepOutOfCommits(s, ignored)
	return s.Err()
}

// saveBeyond saves what the tree and branch hold that commit does not, if anything.
func saveBeyond(s *git.Script, branch string, commit schemas.Commit, saveTo string) {
	t, status := s.Tree, s.Status()
	if inner := git.Paths(status.Entries, func(e git.Entry) bool { return e.InnerChanges || e.NestedRepository() }); inner != nil {
		s.Fail(unversioned.Unsaved(filepath.Join(t.Dir, inner[0]), "is a Git repository with work of its own").
			Because(schemas.Cause{Kind: schemas.CauseNestedWork}))
	}
	var lost []schemas.Commit
	for _, rev := range append([]string{"refs/heads/" + branch}, git.ParentRevs...) {
		if tip := s.Resolve(rev); tip != "" && !t.Holds(s.Ctx, commit, tip) {
			lost = append(lost, tip)
		}
	}
	if lost != nil || status.Entries != nil {
		saveRound(s, status, unversioned.Work{Files: unversioned.Sources(t, status)}, saveTo, lost)
	}
}

// saveRound saves the tree and the commits in lost, on top of what saveTo already holds.
func saveRound(s *git.Script, status git.Status, work unversioned.Work, saveTo string, lost []schemas.Commit) {
	if earlier := s.Resolve(saveTo); earlier != "" {
		lost = append(lost, earlier)
	}
	s.Then(func() error { return save(s.Ctx, s.Tree, status, work, savedRound, saveTo, lost...) })
}

// keepSubmoduleCommits gives a branch to each submodule's commit that the user's
// copy lacks, so that cleaning up still finds it once the submodule has moved.
func keepSubmoduleCommits(s *git.Script, checkout string) {
	submodule.Each(s, func(sub *git.Script) {
		users := s.Tree.Checkout(filepath.Join(checkout, s.Tree.RelativePath(sub.Tree.Dir)))
		if head := sub.Resolve("HEAD"); head != "" && !users.HasCommit(s.Ctx, string(head)) {
			sub.Git("update-ref", "refs/heads/saved-"+head.Short(), string(head))
		}
	})
}

// keepOutOfCommits treats as provided those of ignored whose rule has gone.
func keepOutOfCommits(s *git.Script, ignored []string) {
	if len(ignored) == 0 {
		return
	}
	untracked := pathset.New(git.Paths(s.Status().Entries, nil))
	folders := untracked.Folders()
	exposed := slices.DeleteFunc(pathset.New(ignored).Outermost(), func(path string) bool { return !untracked[path] && !folders[path] })
	s.Then(func() error { return s.Tree.AddProvided(exposed) })
}

// SaveIgnoredInTheWay saves the tree under saveTo if merging commit would overwrite an ignored file, as Git does without asking.
func SaveIgnoredInTheWay(s *git.Script, commit schemas.Commit, checkout, saveTo string) {
	var occupants []string
	for _, c := range s.RawChanges("HEAD", commit) {
		if c.OldMode == git.ModeAbsent {
			occupants = append(occupants, s.Tree.Occupants(c.Path, func(string) bool { return false })...)
		}
	}
	if occupants != nil && pathset.New(s.Ignored()).Within(occupants) != nil {
		status := s.Status()
		saveRound(s, status, unversioned.FindAll(s, status.Ignored, s.Tree.CheckoutOrHome(checkout)), saveTo, nil)
	}
}
