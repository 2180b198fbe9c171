package git

import (
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// Worktree returns the worktree at path once it is known to be one that this
// program made in this repository. Git run in a broken one would find the
// user's own checkout, so every use starts here.
func (c *Client) Worktree(path string) (Tree, error) {
	if gitDir, linked := c.LinkedGitDir(path); linked && MarkedOurs(gitDir) {
		return Tree{Client: c, Dir: path, GitDir: gitDir}, nil
	}
	if named, _ := repo.GitDir(path); MarkedOurs(named) && !c.IsEntry(named) {
		// Repairing it from here would take it away from the repository that is using it.
		return Tree{}, schemas.Errorf(schemas.CodeWorktreeConflict, "%s belongs to %s, of which this repository is a copy, so it is left alone", path, filepath.Dir(filepath.Dir(named))).
			Because(schemas.Cause{Kind: schemas.CauseRepositoryCopied})
	}
	return Tree{}, schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not the worktree that was made there, so it is left alone", path).
		Because(schemas.Cause{Kind: schemas.CauseWorktreeReplaced, Path: c.Repo.Home})
}

// MustBeOurs guards the operations that would harm one of the user's own trees.
func (t Tree) MustBeOurs() error {
	if t.GitDir != "" {
		return nil
	}
	return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not a worktree that was made for this work, so it is left alone", t.Dir).
		WithHint("give the work a worktree of its own")
}

// LinkedGitDir checks that path and one of this repository's worktree entries
// name each other.
func (c *Client) LinkedGitDir(path string) (string, bool) {
	gitDir, ok := repo.GitDir(path)
	if !ok || !disk.IsFolder(path) || !c.IsEntry(gitDir) {
		return "", false
	}
	return gitDir, platform.SameFile(FolderOfEntry(gitDir), path)
}

// IsEntry reports whether gitDir lies in this repository's list of worktrees.
func (c *Client) IsEntry(gitDir string) bool {
	return platform.SameFile(filepath.Dir(gitDir), filepath.Join(c.Repo.Common, "worktrees"))
}

// MarkedOurs reports whether gitDir is the entry of a worktree that this program made.
func MarkedOurs(gitDir string) bool {
	_, err := os.Stat(filepath.Join(gitDir, repo.OwnerMark))
	return gitDir != "" && err == nil
}

// LinkedGitDirs lists the entries of all worktrees but the main one.
func (c *Client) LinkedGitDirs() []string {
	list := filepath.Join(c.Repo.Common, "worktrees")
	return lists.Map(disk.Names(list), func(name string) string { return filepath.Join(list, name) })
}

// WorkingTrees lists the folders of all the repository's working trees: the user's, and ours.
func (c *Client) WorkingTrees() []string {
	return append([]string{c.Repo.Home}, c.LinkedTrees(func(string) bool { return true })...)
}

// LinkedTrees lists the folders of the worktrees whose entries keep accepts.
func (c *Client) LinkedTrees(keep func(gitDir string) bool) (dirs []string) {
	for _, gitDir := range c.LinkedGitDirs() {
		if dir := FolderOfEntry(gitDir); dir != "" && keep(gitDir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// IsRepository reports whether dir is the top of a working tree, or is a bare repository.
func IsRepository(dir string) bool {
	if gitDir, found := repo.GitDir(dir); found {
		dir = gitDir
	}
	return IsGitDir(dir)
}

// IsGitDir reports whether dir has what Git looks for in a Git directory.
func IsGitDir(dir string) bool {
	hasOwnStore := disk.IsFolder(filepath.Join(dir, "objects")) && disk.IsFolder(filepath.Join(dir, "refs"))
	return !disk.Missing(filepath.Join(dir, "HEAD")) && (hasOwnStore || !disk.Missing(filepath.Join(dir, "commondir")))
}

// FolderOfEntry returns the worktree that an entry in a Git directory names.
func FolderOfEntry(gitDir string) string {
	dotGit, ok := repo.ReadLink(filepath.Join(gitDir, "gitdir"), "", gitDir)
	if !ok {
		return ""
	}
	return filepath.Dir(dotGit)
}

// GitCryptFolder holds the keys of an unlocked git-crypt, which looks for it in
// each worktree's own Git directory.
const GitCryptFolder = "git-crypt"
