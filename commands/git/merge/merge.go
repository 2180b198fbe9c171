// Package merge merges and cherry-picks commits, with or without a working tree, and reports conflicts.
package merge

import (
	"context"
	"fmt"
	"os"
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
	"coordinate-agents/schemas/lists"
)

// Source is a commit to merge, with the name that messages give it.
type Source struct {
	Name   string
	Commit schemas.Commit
}

func mergeMessage(s Source) string { return "Merge " + s.Name }

// All merges sources onto start without a working tree, in order, and
// returns the result with the sources that conflict with it. A source that
// another one contains is not merged by itself, and one that conflicts is tried
// again after the rest, so a conflict that some source resolves stays resolved.
func All(ctx context.Context, c *git.Client, start schemas.Commit, sources []Source) (schemas.Commit, []Source, error) {
	s := c.Home().Script(ctx)
	heads := independent(s, append([]Source{{Commit: start}}, sources...))
	if s.Err() != nil {
		return "", nil, s.Err()
	}
	head, pending := heads[0].Commit, heads[1:]
	for {
		var conflicting []Source
		for _, source := range pending {
			if tree, _, clean := mergeTree(s, head, source.Commit); clean {
				head = s.CommitTree(tree, mergeMessage(source), c.Signs(), head, source.Commit)
			} else {
				conflicting = append(conflicting, source)
			}
		}
		if len(conflicting) == len(pending) {
			return head, conflicting, s.Err()
		}
		pending = conflicting
	}
}

// independent returns, in their order and each commit once, those of sources that no other one contains.
func independent(s *git.Script, sources []Source) (heads []Source) {
	if len(sources) < 2 {
		return sources
	}
	commits := lists.Map(sources, func(source Source) string { return string(source.Commit) })
	left := pathset.New(s.Lines(nil, append([]string{"merge-base", "--independent"}, commits...)...))
	for _, source := range sources {
		if left[string(source.Commit)] {
			heads = append(heads, source)
			delete(left, string(source.Commit))
		}
	}
	return heads
}

// Baseline returns a commit with all of sources on top of start, conflict
// markers and all. It serves only to be compared against.
func Baseline(s *git.Script, start schemas.Commit, sources []Source) schemas.Commit {
	head, conflicting, err := All(s.Ctx, s.Tree.Client, start, sources)
	s.Fail(err)
	for _, source := range conflicting {
		tree, _, _ := mergeTree(s, head, source.Commit)
		head = s.CommitTree(tree, mergeMessage(source), false, head, source.Commit)
	}
	return head
}

// Commit merges theirs into ours without a working tree. It returns either
// a commit with those two parents, which no branch holds, or the paths in conflict.
func Commit(ctx context.Context, c *git.Client, ours, theirs schemas.Commit, message string) (merged schemas.Commit, conflicts []string, err error) {
	s := c.Home().Script(ctx)
	tree, conflicts := cleanTree(s, ours, theirs)
	if tree != "" {
		merged = s.CommitTree(tree, git.Printable(message), c.Signs(), ours, theirs)
	}
	return merged, conflicts, s.Err()
}

// Squash makes one commit on top of onto with the changes from base to tip, or returns the paths in
// conflict. It returns onto itself if that has those changes already. No branch holds a new commit.
func Squash(ctx context.Context, c *git.Client, onto, base, tip schemas.Commit, message string) (squashed schemas.Commit, conflicts []string, err error) {
	s := c.Home().Script(ctx)
	before := s.Git("rev-parse", "--verify", string(onto)+"^{tree}")
	switch tree, conflicts := cleanTree(s, withBase(s, onto, base), tip); tree {
	case "":
		return "", conflicts, s.Err()
	case before:
		return onto, nil, nil
	default:
		return s.CommitTree(tree, git.Printable(message), c.Signs(), onto), nil, s.Err()
	}
}

// withBase returns a commit with the files of ours and the parent base: before Git 2.40, that is the only way to choose a merge's base.
func withBase(s *git.Script, ours, base schemas.Commit) schemas.Commit {
	return s.CommitTree(string(ours)+"^{tree}", "Stand-in", false, base)
}

// cleanTree returns either the tree of a merge, or the paths in conflict. A conflict
// between renamed folders belongs to no path, and is an error.
func cleanTree(s *git.Script, ours, theirs schemas.Commit) (tree string, conflicts []string) {
	tree, conflicts, clean := mergeTree(s, ours, theirs)
	if clean {
		return tree, nil
	}
	if len(conflicts) == 0 {
		s.Fail(schemas.Errorf(schemas.CodeIntegrationConflict, "%s conflicts with the branch over a renamed folder; nothing was changed", theirs.Short()))
		return "", nil
	}
	return "", conflicts
}

func mergeTree(s *git.Script, ours, theirs schemas.Commit) (tree string, conflicts []string, clean bool) {
	s.Then(func() error {
		words, err := s.Tree.List(s.Ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", string(ours), string(theirs))
		if words == nil || (err != nil && !git.SaidNo(err)) {
			return err
		}
		tree, conflicts, clean = words[0], words[1:], err == nil
		return nil
	})
	return tree, conflicts, clean
}

// Into merges source into the tree's branch. It returns the paths in conflict,
// if any, and leaves that merge in place.
func Into(s *git.Script, source Source) (conflicts []string) {
	in := s.Tree.CommitCommand("merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash",
		"--no-verify-signatures", "--message="+mergeMessage(source), string(source.Commit))
	return git.Answer(s, func(ctx context.Context) ([]string, error) {
		return conflictsOr(ctx, s.Tree, runOverUnedited(ctx, s.Tree, in))
	})
}

// FastForward moves a worktree of ours, and its branch, on to commit. It loses no edit.
func FastForward(ctx context.Context, t git.Tree, commit schemas.Commit) error {
	if err := t.MustBeOurs(); err != nil {
		return err
	}
	return runOverUnedited(ctx, t, git.Cmd("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-verify-signatures", string(commit)))
}

// dropSetUpEditsIn deletes the untracked ones of those files that Git's refusal names, and reports whether there was one.
func dropSetUpEditsIn(ctx context.Context, t git.Tree, refusal error) (dropped bool) {
	words := fmt.Sprint(refusal, schemas.AsError(refusal).Details)
	for path := range t.SetUpEdits() {
		if !strings.Contains(words, path) {
			continue
		}
		tracked, err := t.Git(ctx, "ls-files", "--", ":(literal)"+path)
		if err == nil && tracked == "" && os.Remove(filepath.Join(t.Dir, path)) == nil {
			dropped = true
		}
	}
	return dropped
}

// runOverUnedited runs a command that refuses to overwrite modified files, and
// runs it again if unedited ones may have stood in its way.
func runOverUnedited(ctx context.Context, t git.Tree, in git.Command) error {
	err := t.Do(ctx, in)
	if err != nil && clearedTheWay(ctx, t) {
		err = t.Do(ctx, in)
	}
	if err != nil && dropSetUpEditsIn(ctx, t, err) {
		err = t.Do(ctx, in)
	}
	return err
}

// clearedTheWay reports whether a merge or a pick that failed before it began is worth another try.
func clearedTheWay(ctx context.Context, t git.Tree) bool {
	if begun, err := t.Unfinished(ctx); err != nil || begun {
		return false
	}
	found, err := t.MarkUneditedClean(ctx)
	return found && err == nil
}

// BeyondConflict lists the staged files that differ from Git's own merge of the
// conflict's two sides, though they were in no conflict. It also returns the tree
// of that merge. With picked, the conflict's commit is applied and not merged.
func BeyondConflict(ctx context.Context, t git.Tree, conflict schemas.Conflict, picked bool) (paths []string, merged string, err error) {
	s, ours := t.Script(ctx), conflict.Onto
	if picked {
		ours = withBase(s, ours, conflict.Commit+"^")
	}
	merged, conflicts, _ := mergeTree(s, ours, conflict.Commit)
	open := pathset.New(slices.Concat(conflicts, conflict.Paths))
	for _, path := range open.Outermost() {
		// Where a file meets a folder or a link, Git moves it aside to NAME~SIDE.
		if end := strings.LastIndexByte(path, '~'); end > 0 {
			open[path[:end]] = true
		}
	}
	return slices.DeleteFunc(s.StagedPaths(merged), open.Covers), merged, s.Err()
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
		submodule.Update(t.Script(ctx), t.Repo.Home, "", false)
		return status.Unmerged(), nil
	}
	return nil, failure
}

// Conclude commits an unfinished merge or pick. If paths are still in conflict,
// or are staged with their conflict markers, it returns those instead.
func Conclude(s *git.Script) (unresolved []string) {
	t := s.Tree
	if unmerged := s.Status().Unmerged(); unmerged != nil {
		return unmerged
	}
	theirs := schemas.Commit("MERGE_HEAD")
	if disk.Missing(filepath.Join(t.GitDir, "MERGE_HEAD")) {
		theirs = "CHERRY_PICK_HEAD"
	}
	if marked := mistakes.MarkedPaths(s.Ctx, t, "HEAD", theirs); marked != nil {
		return marked
	}
	message := git.Answer(s, t.PreparedMessage)
	s.Then(func() error { return t.CommitIndex(s.Ctx, message) })
	return nil
}
