package workdir

import (
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// PlaceWorktree returns where a worktree is or is to be, and whether it has to
// be made. It refuses a place that something else has taken.
func PlaceWorktree(c *call.Call, p config.Project, id schemas.WorkID, known projections.Worktree) (path string, fresh bool, err error) {
	if known.State == projections.WorktreePresent && !disk.Missing(known.Path) {
		_, err := c.Git().Worktree(known.Path)
		return known.Path, false, err
	}
	if p.Worktrees.Dir == "" {
		if _, err := judge.ClaimWorktreesFolder(c); err != nil {
			return "", false, err
		}
	}
	root := WorktreesRoot(c, p.ProjectConfig)
	// A copy of the repository has the same worktrees.dir, and the same IDs.
	if worktrees.BelongsToAnother(c.Git(), filepath.Join(root, string(id.TaskID), string(id.SubtaskID))) {
		root = filepath.Join(root, c.Repo.UniqueName())
	}
	parent := filepath.Join(root, string(id.TaskID))
	path = filepath.Join(parent, string(id.SubtaskID))
	if disk.IsLink(parent) || !disk.Missing(path) {
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree of %s cannot be made: something else is at %s", id, path).
			Because(schemas.Cause{Kind: schemas.CausePathTaken})
	}
	return path, true, nil
}

// WorktreesRoot is the folder that holds the agents' new worktrees. Asking for it writes nothing.
func WorktreesRoot(c *call.Call, config schemas.ProjectConfig) string {
	dir := config.Worktrees.Dir
	if dir == "" {
		return c.Repo.WorktreesFolder(c.UserHome())
	}
	dir = platform.ExpandHome(dir, adapters.Getenv(c.Env, "HOME"))
	return platform.RealPath(repo.PathFrom(c.Repo.Home, dir))
}

// RemoveEmptyWorktreesFolder leaves nothing beside a repository whose last worktree has gone.
func RemoveEmptyWorktreesFolder(c *call.Call) {
	defer c.Locks.Lock(judge.WorktreesFolderLock)()
	if !store.View(c.Store, (*projections.State).ChangingWorktrees) {
		c.Repo.RemoveEmptyWorktreesFolder()
	}
}

// makeFolderFor makes the folder above a worktree, and keeps the worktrees of a
// worktrees.dir that lies inside the checkout out of Git.
func makeFolderFor(c *call.Call, id schemas.WorkID, path string) error {
	root := filepath.Dir(path)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if id.SubtaskID != "" {
		root = filepath.Dir(root)
	}
	relative, err := filepath.Rel(c.Repo.Home, root)
	relative = filepath.ToSlash(relative)
	if err != nil || !filepath.IsLocal(relative) || strings.HasPrefix(relative+"/", config.BusDirPattern) {
		return nil
	}
	if relative != "." {
		config.IgnoreIn(root, "/.gitignore", "/task-*/")
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(relative)
	return config.Exclude(c, filepath.ToSlash(filepath.Join("/", literal, "task-*"))+"/")
}
