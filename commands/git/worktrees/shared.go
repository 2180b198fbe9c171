package worktrees

import (
	"os"
	"path/filepath"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
)

// linkGitCrypt lets git-crypt find the repository's keys from a new worktree.
func linkGitCrypt(c *git.Client, gitDir string) error {
	keys, link := filepath.Join(c.Repo.Common, git.GitCryptFolder), filepath.Join(gitDir, git.GitCryptFolder)
	if disk.Missing(keys) {
		return nil
	}
	// The link is relative, so that the repository can be moved.
	err := os.Symlink(filepath.Join("..", "..", git.GitCryptFolder), link)
	if err != nil {
		return os.CopyFS(link, os.DirFS(keys)) // Windows lets few users make links
	}
	return nil
}

// makeRerereCache makes the folder of recorded resolutions, where the user has
// turned those on. Otherwise the first commit makes it, and of two that do so at
// once, one fails. The folder alone turns them on, so nobody else gets it.
func makeRerereCache(c *git.Client) {
	cache := filepath.Join(c.Repo.Common, "rr-cache")
	if disk.Missing(cache) && c.UsesRerere() && os.Mkdir(cache, 0o700) == nil { // another worktree may have been quicker
		_ = c.SetMode(cache, 0o777)
	}
}
