package git

import (
	"os"
	"path/filepath"
)

// gitCryptFolder holds the keys of an unlocked git-crypt, which looks for it in
// each worktree's own Git directory.
const gitCryptFolder = "git-crypt"

// linkGitCrypt lets git-crypt find the repository's keys from a new worktree.
func (c *Client) linkGitCrypt(gitDir string) error {
	keys, link := filepath.Join(c.repo.Common, gitCryptFolder), filepath.Join(gitDir, gitCryptFolder)
	if Missing(keys) {
		return nil
	}
	// The link is relative, so that the repository can be moved.
	err := os.Symlink(filepath.Join("..", "..", gitCryptFolder), link)
	if err != nil {
		return os.CopyFS(link, os.DirFS(keys)) // Windows lets few users make links
	}
	return nil
}

// makeRerereCache makes the folder of recorded resolutions, where the user has
// turned those on. Otherwise the first commit makes it, and of two that do so at
// once, one fails. The folder alone turns them on, so nobody else gets it.
func (c *Client) makeRerereCache() {
	cache := filepath.Join(c.repo.Common, "rr-cache")
	if Missing(cache) && c.rerere() && os.Mkdir(cache, 0o700) == nil { // another worktree may have been quicker
		_ = c.setMode(cache, 0o777)
	}
}
