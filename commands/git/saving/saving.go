// Package saving keeps a worktree's uncommitted work under a ref: while an agent works, and
// before the worktree is reset or removed. It also restores such work, and drops it for good.
package saving

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

// The subjects of saved commits. Only plain edits can be put back as they were.
const (
	savedEdits = "Uncommitted work"
	savedOther = "Work in the middle of a merge, or off its branch"
	savedRound = "Work that was set aside to start over"
)

// savedTrailer marks the commits that saving makes, so that they are known once no ref leads to them.
const savedTrailer = "Saved-by: coordinate-agents"

// RemoveWorktree saves under the ref saveTo whatever the worktree holds beyond
// its branch, removes it, and reports whether there was anything to save.
// Of ignored files, build output and installed dependencies are not saved; with no saveTo,
// nothing is. It refuses a worktree with work that a ref cannot hold, and it can be repeated after a crash.
func RemoveWorktree(ctx context.Context, c *git.Client, path, branch, checkout, saveTo string) (saved bool, err error) {
	if path, err = worktrees.Relink(c, path); err != nil {
		return false, err
	}
	s := c.Home().Script(ctx)
	if disk.Missing(path) {
		s.Fail(unversioned.CheckLostSubmodules(ctx, c, path))
		saved = s.Resolve(saveTo) != ""
	} else {
		s = s.InWorktree(path)
		s.RevealAll()
		status, work := removable(s, checkout)
		saved = saveTo != "" && (status.Entries != nil || work.Files != nil || work.Private != nil || status.Branch != branch)
		if saved {
			s.Then(func() error {
				return save(ctx, s.Tree, status, work, subjectOfSave(ctx, s.Tree, status, branch), saveTo)
			})
		}
	}
	s.Then(func() error { return worktrees.Delete(c, path) })
	return saved, s.Err()
}

// subjectOfSave tells plain edits on branch from all else.
func subjectOfSave(ctx context.Context, t git.Tree, status git.Status, branch string) string {
	if unfinished, err := t.Unfinished(ctx); err != nil || unfinished || status.Branch != branch {
		return savedOther
	}
	return savedEdits
}

// CheckRemovable says why RemoveWorktree would refuse, and changes nothing.
func CheckRemovable(ctx context.Context, c *git.Client, path, checkout string) error {
	s := c.Home().Script(ctx).InWorktree(path)
	removable(s, checkout)
	return s.Err()
}

// removable finds what is in a worktree, and fails the script if that cannot all be saved.
func removable(s *git.Script, checkout string) (git.Status, unversioned.Work) {
	t := s.Tree
	if !disk.Missing(filepath.Join(t.GitDir, "locked")) {
		s.Fail(schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree %s is locked", t.Dir).
			WithHint("run \"git worktree unlock\" on it, then clean up again"))
	}
	status := s.Status()
	unversioned.CheckNested(s, status, t.CheckoutOrHome(checkout))
	return status, unversioned.FindAll(s, status.Ignored, t.CheckoutOrHome(checkout))
}

// save commits the tree's files on top of its HEAD, and changes neither. The
// commits in keep become further parents.
func save(ctx context.Context, t git.Tree, status git.Status, work unversioned.Work, subject, ref string, keep ...schemas.Commit) error {
	release, err := claimRoom(ctx, t, status, work)
	if err != nil {
		return err
	}
	defer release()
	t.SavingLock.RLock()
	defer t.SavingLock.RUnlock()
	s := t.WithConfig(anyLineEndings).Script(ctx)
	savePrivate(s, work.Private, ref)
	if work.Private != nil {
		subject += "\n\nFiles that may hold secrets, and ignored files of submodules, are in\n" + PrivateFolder(t.Repository, ref)
	}
	s = s.OnScratchIndex()
	var parents []schemas.Commit
	if status.Head != "" {
		parents = append(parents, status.Head)
	}
	snapshot := func(message string) schemas.Commit {
		return leakscan.CommitWithoutSecrets(s, status.Head, message+"\n\n"+savedTrailer, parents...)
	}
	// A file that was staged and then edited again has two versions to keep.
	if status.Unmerged() == nil && slices.ContainsFunc(status.Entries, func(e git.Entry) bool { return e.Staged != '.' && e.Unstaged != '.' }) {
		s.UnstageProvided(git.ParentRevs...)
		parents = append(parents, snapshot("Staged work"))
	}
	s.StageAll()
	s.Run(git.StageExactly(work.Files))
	for _, commit := range keep {
		if !slices.Contains(parents, commit) {
			parents = append(parents, commit)
		}
	}
	s.SetRef(ref, snapshot(subject))
	return s.Err()
}

// anyLineEndings is for saving: a rule about line endings is no reason not to keep a file.
const anyLineEndings = "core.safecrlf=false"

// Restore puts saved edits back into a fresh worktree, uncommitted. If the
// branch has moved since, or they were more than edits, they stay under the ref.
func Restore(ctx context.Context, t git.Tree, ref string) error {
	s := t.Script(ctx)
	saved := s.Resolve(ref)
	if saved == "" {
		return s.Err()
	}
	head := s.Head()
	out := s.Git("rev-list", "--max-count=1", "--no-commit-header", "--format=%P%n%s", string(saved))
	if strings.HasPrefix(out, string(head)) && strings.HasSuffix(out, "\n"+savedEdits) {
		s.Git("read-tree", "-u", "--reset", string(saved))
		s.Git("reset", "--quiet")
		restorePrivate(s, ref)
	}
	return s.Err()
}

// Refs begins the name of every ref of saved work.
const Refs = "refs/coordinate-agents/saved/"

// PrivateFolder holds the files that were saved along with ref, and kept out of Git's objects.
func PrivateFolder(r *git.Repository, ref string) string {
	return filepath.Join(r.Repo.StateDir(), "saved", strings.TrimPrefix(ref, Refs))
}

func savePrivate(s *git.Script, files []string, ref string) {
	for _, name := range files {
		to := filepath.Join(PrivateFolder(s.Tree.Repository, ref), name)
		s.Then(func() error { return os.MkdirAll(filepath.Dir(to), 0o700) })
		s.Then(func() error { return disk.CopyWhole(filepath.Join(s.Tree.Dir, name), to) })
	}
}

// restorePrivate copies back what savePrivate saved. From then on it counts as provided, and so stays out of commits.
func restorePrivate(s *git.Script, ref string) {
	t := s.Tree
	saved := t.Checkout(PrivateFolder(t.Repository, ref))
	var files []string
	err := filepath.WalkDir(saved.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, saved.RelativePath(file))
		}
		return disk.UnlessGone(err)
	})
	s.Fail(err)
	s.Then(func() error { return t.AddProvided(files) })
	for _, name := range files {
		s.Then(func() error { return restoreFile(t, saved.Dir, name) })
	}
}

// restoreFile copies name from the folder saved, unless something is in its place.
func restoreFile(t git.Tree, saved, name string) error {
	to := filepath.Join(t.Dir, name)
	if reached, err := include.MakeFolders(t, saved, name); !reached || !disk.Missing(to) {
		return err
	}
	if err := disk.CopyWhole(filepath.Join(saved, name), to); err != nil || disk.IsLink(to) {
		return err
	}
	// With its old time it would pass for an unedited copy.
	return os.Chtimes(to, time.Time{}, time.Now())
}
