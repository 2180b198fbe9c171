package saving

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

// autosaveFileBytesMax keeps large untracked files out of autosaves: each version would stay in Git's objects.
const autosaveFileBytesMax = 16 << 20

// autosaveIgnoredMax is how many ignored files are saved at every turn. Of more, only the source files are.
const autosaveIgnoredMax = 2000

// autosaveMark is the file, in a worktree's Git directory, without which it has no autosave to drop.
const autosaveMark = "coordinate-agents-autosaved"

// Autosave points ref at a commit of what the worktree holds beyond its branch, or deletes
// ref if that is nothing. It changes no file, and neither the index nor HEAD, so an agent
// may be at work meanwhile. Calls for one ref must take turns.
func Autosave(ctx context.Context, t git.Tree, branch, ref string) error {
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	mark := filepath.Join(t.GitDir, autosaveMark)
	ignored := unversioned.Find(t, status.Ignored, t.Repo.Home).Files
	if len(ignored) > autosaveIgnoredMax {
		ignored = unversioned.Sources(t, status)
	}
	if status.Head == "" || status.Entries == nil && len(ignored) == 0 && status.Branch == branch {
		if disk.Missing(mark) {
			return nil
		}
		return DropAutosave(ctx, t.Client, ref)
	}
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return err
	}
	t.SavingLock.RLock()
	defer t.SavingLock.RUnlock()
	worktrees.RemoveLocks(t.Client, "", ref)
	return saveEdits(ctx, t, status, ignored, subjectOfSave(ctx, t, status, branch)+"\n\n"+savedTrailer, ref)
}

// SaveUsersEdits points ref at a commit of what is uncommitted in one of the user's own trees, and changes nothing there.
func SaveUsersEdits(ctx context.Context, t git.Tree, status git.Status, ref string) error {
	return saveEdits(ctx, t, status, nil, "Your uncommitted work, before an agent had the checkout", ref)
}

// saveEdits points ref at a commit of the tree's files, which it makes through an index of its own. It leaves
// out provided files, and of untracked ones the large and the repositories.
func saveEdits(ctx context.Context, t git.Tree, status git.Status, ignored []string, message, ref string) error {
	s := t.WithConfig(anyLineEndings).Script(ctx).OnIndexCopy(t.IndexPath() + ".autosave")
	defer os.Remove(s.Tree.Index)
	s.UnstageProvided(git.ParentRevs...)
	untracked := append(git.Paths(status.Entries, func(e git.Entry) bool { return e.Unstaged == '?' }), ignored...)
	untracked = slices.DeleteFunc(untracked, func(path string) bool { return !fitsAutosave(filepath.Join(t.Dir, path)) })
	s.Git("add", "--update", "--sparse")
	s.Run(git.SetEntries(status.Unedited))
	s.Run(git.StageExactly(untracked))
	s.SetRef(ref, leakscan.CommitWithoutSecrets(s, status.Head, message, status.Head))
	return s.Err()
}

// fitsAutosave reports whether path is a link, or a small file that can be read.
func fitsAutosave(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() || info.Size() > autosaveFileBytesMax {
		return false
	}
	if !info.Mode().IsRegular() {
		return true
	}
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}

// DropAutosave deletes ref, if it exists.
func DropAutosave(ctx context.Context, c *git.Client, ref string) error {
	if saved, err := c.Ref(ctx, ref); err != nil || saved == "" {
		return err
	}
	worktrees.RemoveLocks(c, "", ref)
	return c.DropRef(ctx, ref)
}

// KeepAutosave gives saveTo the autosave of a worktree whose folder is gone, as if its removal had
// saved that. It passes over an autosave whose files have all been committed on branch since.
func KeepAutosave(ctx context.Context, c *git.Client, path, branch, ref, saveTo string) error {
	if path, err := worktrees.Relink(c, path); err != nil || !disk.Missing(path) || saveTo == "" {
		return err
	}
	s := c.Home().Script(ctx)
	saved := s.Resolve(ref)
	// A removal that was cut short has saved later edits.
	if saved != "" && s.Resolve(saveTo) == "" && !committedSince(ctx, c, saved, branch) {
		s.SetRef(saveTo, saved)
	}
	return s.Err()
}

// committedSince reports whether branch has gone on from where saved began, and has
// changed every file that saved changes. In doubt it has not.
func committedSince(ctx context.Context, c *git.Client, saved schemas.Commit, branch string) bool {
	start, tip := saved+"^", schemas.Commit("refs/heads/"+branch)
	edited, err := c.ChangedPaths(ctx, start, saved)
	if err != nil || !c.Holds(ctx, tip, start) {
		return false
	}
	changed, _ := c.ChangedPaths(ctx, start, tip)
	committed := pathset.New(changed)
	return !slices.ContainsFunc(edited, func(path string) bool { return !committed[path] })
}
