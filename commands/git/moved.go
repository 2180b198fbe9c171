package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/repo"
)

// Relink returns where the worktree that was made at path is. That is path,
// unless it has moved along with the repository; then the two are linked again.
// "git worktree repair" would do that to the user's worktrees too.
func (c *Client) Relink(path string) (string, error) {
	bus := string(filepath.Separator) + filepath.Base(c.repo.BusDir()) + string(filepath.Separator)
	at := strings.LastIndex(path, bus)
	if at < 0 || !Missing(path) {
		return path, nil
	}
	moved := filepath.Join(c.repo.BusDir(), path[at+len(bus):])
	dotGit := filepath.Join(moved, ".git")
	named, ok := repo.ReadLink(dotGit, "gitdir: ", moved)
	gitDir := filepath.Join(c.repo.Common, "worktrees", filepath.Base(named))
	back, _ := repo.ReadLink(filepath.Join(gitDir, "gitdir"), "", gitDir)
	if !ok || Missing(filepath.Join(gitDir, repo.OwnerMark)) || (back != dotGit && filepath.Dir(back) != path) {
		return path, nil
	}
	c.worktrees.Lock()
	defer c.worktrees.Unlock()
	return moved, errors.Join(
		os.WriteFile(dotGit, []byte("gitdir: "+gitDir+"\n"), 0o600),
		repo.WriteFile(filepath.Join(gitDir, "gitdir"), []byte(dotGit+"\n"), false))
}

// orHome returns checkout, or the main working tree if that has gone.
func (c *Client) orHome(checkout string) string {
	if Missing(checkout) {
		return c.repo.Home
	}
	return checkout
}
