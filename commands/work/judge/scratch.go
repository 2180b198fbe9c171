package judge

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
)

// CommandNotesDir is how the next daemon finds the checks that this one leaves running.
func CommandNotesDir(c *call.Call) string { return filepath.Join(c.Repo.StateDir(), "running") }

// RemoveScratch removes a throw-away worktree, and only logs a failure.
func RemoveScratch(c *call.Call, dir string) {
	if err := worktrees.RemoveScratch(c.Git(), dir); err != nil {
		c.Log.Printf("remove %s: %v", dir, err)
	}
}

// temporaryPrefix tells this repository's temporary folders. It is short, since tests put sockets in them.
func temporaryPrefix(c *call.Call) string {
	return fmt.Sprintf("check-%.4x-", sha256.Sum256([]byte(c.Repo.Common)))
}

// RemoveLeftoverTemporaries clears up after the commands of a daemon that was killed.
func RemoveLeftoverTemporaries(c *call.Call) {
	for _, path := range call.PathsIn(os.TempDir()) {
		if strings.HasPrefix(filepath.Base(path), temporaryPrefix(c)) {
			_ = platform.RemoveTree(path) // it may be another user's
		}
	}
}

// WorktreesFolderLock is held to claim the folder for worktrees, or to remove it.
const WorktreesFolderLock = "the folder for worktrees"

// scratchRoot is the folder that holds the throw-away worktrees of checks and hooks. It is
// outside the checkout, whatever worktrees.dir says. It claims the folder above it, so it is not for queries.
func scratchRoot(c *call.Call) string {
	folder, err := ClaimWorktreesFolder(c)
	if err != nil {
		c.Log.Print(err)
	}
	return filepath.Join(folder, repo.ScratchFolder)
}

// ClaimWorktreesFolder returns the default folder for worktrees, once that is marked as this repository's.
func ClaimWorktreesFolder(c *call.Call) (string, error) {
	defer c.Locks.Lock(WorktreesFolderLock)()
	return c.Repo.ClaimWorktreesFolder(c.UserHome())
}
