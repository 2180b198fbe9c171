package commands

import (
	"os"
	"path/filepath"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

const worktreesFolderLock = "the folder for worktrees"

// placeWorktree returns where a worktree is or is to be, and whether it has to
// be made. It refuses a place that something else has taken.
func (c *Call) placeWorktree(p project, id schemas.WorkID, known projections.Worktree) (path string, fresh bool, err error) {
	if known.State == projections.WorktreePresent && !disk.Missing(known.Path) {
		_, err := c.git().Worktree(known.Path)
		return known.Path, false, err
	}
	if p.Worktrees.Dir == "" {
		if _, err := c.claimWorktreesFolder(); err != nil {
			return "", false, err
		}
	}
	root := c.worktreesRoot(p.ProjectConfig)
	// A copy of the repository has the same worktrees.dir, and the same IDs.
	if worktrees.BelongsToAnother(c.git(), filepath.Join(root, string(id.TaskID), string(id.SubtaskID))) {
		root = filepath.Join(root, c.rt.repo.UniqueName())
	}
	parent := filepath.Join(root, string(id.TaskID))
	path = filepath.Join(parent, string(id.SubtaskID))
	if _, err := os.Readlink(parent); err == nil || !disk.Missing(path) {
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree of %s cannot be made: something else is at %s", id, path).
			Because(schemas.Cause{Kind: schemas.CausePathTaken})
	}
	return path, true, nil
}

// worktreesRoot is the folder that holds the agents' new worktrees. Asking for it writes nothing.
func (c *Call) worktreesRoot(config schemas.ProjectConfig) string {
	dir := config.Worktrees.Dir
	if dir == "" {
		return c.rt.repo.WorktreesFolder(c.userHome())
	}
	dir = platform.ExpandHome(dir, adapters.Getenv(c.env, "HOME"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.rt.repo.Home, dir)
	}
	return platform.RealPath(dir)
}

// scratchRoot is the folder that holds the throw-away worktrees of checks and hooks. It is
// outside the checkout, whatever worktrees.dir says. It claims the folder above it, so it is not for queries.
func (c *Call) scratchRoot() string {
	folder, err := c.claimWorktreesFolder()
	if err != nil {
		c.rt.options.Log.Print(err)
	}
	return filepath.Join(folder, repo.ScratchFolder)
}

func (c *Call) claimWorktreesFolder() (string, error) {
	defer c.rt.locks.lock(worktreesFolderLock)()
	return c.rt.repo.ClaimWorktreesFolder(c.userHome())
}

// removeEmptyWorktreesFolder leaves nothing beside a repository whose last worktree has gone.
func (rt *Runtime) removeEmptyWorktreesFolder() {
	defer rt.locks.lock(worktreesFolderLock)()
	making := store.View(rt.store, func(s *projections.State) bool { return s.ChangingWorktrees() })
	if !making {
		rt.repo.RemoveEmptyWorktreesFolder()
	}
}
