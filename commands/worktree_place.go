package commands

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/git"
	"coordinate-agents/platform"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// placeWorktree returns where a worktree is or is to be, and whether it has to
// be made. It refuses a place that something else has taken.
func (c *Call) placeWorktree(p project, id schemas.WorkID, known projections.Worktree) (path string, fresh bool, err error) {
	if known.State == projections.WorktreePresent && !git.Missing(known.Path) {
		_, err := c.git().Worktree(known.Path)
		return known.Path, false, err
	}
	parent := filepath.Join(c.worktreesRoot(p.ProjectConfig), string(id.TaskID))
	path = filepath.Join(parent, string(id.SubtaskID))
	if known.State == projections.WorktreePresent && known.Path != path && !git.Missing(path) {
		cleanup := "graph cleanup"
		if id.SubtaskID == "" {
			cleanup = "task cleanup"
		}
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the repository has moved, and the worktree of %s with it, from %s", id, known.Path).
			WithHint("run \"coordinate-agents %s %s\", which saves its edits to be put back, then run the command again", cleanup, id)
	}
	if _, err := os.Readlink(parent); err == nil || !git.Missing(path) {
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree of %s cannot be made: something else is at %s", id, path).
			WithHint("move that away, then run the command again")
	}
	return path, true, nil
}

// worktreesRoot is the folder that holds our worktrees.
func (c *Call) worktreesRoot(config schemas.ProjectConfig) string {
	dir := cmp.Or(config.Worktrees.Dir, filepath.Join(c.rt.repo.BusDir(), "worktrees"))
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(adapters.Getenv(c.env, "HOME"), rest)
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.rt.repo.Home, dir)
	}
	return platform.RealPath(dir)
}

// scratchRoot is the folder that holds the throw-away worktrees of checks and hooks.
func (c *Call) scratchRoot() string {
	return filepath.Join(c.worktreesRoot(c.rt.settings()), "__checks__")
}
