package pin

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Restore undoes one of the Changes since was. It first copies a file
// that it changes into the folder backup; the caller has pinned the commits.
func Restore(ctx context.Context, c *git.Client, was Snapshot, change api.SharedChange, backup string) error {
	switch change.Kind {
	case api.SharedBranch:
		return restoreBranch(ctx, c, change)
	case api.SharedTag:
		return restoreRef(ctx, c, "refs/tags/"+change.Name, change)
	case api.SharedStash:
		i := slices.IndexFunc(was.Stash, func(entry StashEntry) bool { return strings.HasPrefix(entry.Commit, change.Name) })
		return StoreInStash(ctx, c.Home(), was.Stash[i])
	case api.SharedSetting:
		return restoreSetting(ctx, c, change.Name, was.Settings[change.Name], backup)
	default:
		return restoreHook(c, change.Name, was.Hooks, backup)
	}
}

func restoreRef(ctx context.Context, c *git.Client, ref string, change api.SharedChange) error {
	if change.Was == "" {
		return c.Home().DoAsUser(ctx, "update-ref", "--no-deref", "-d", ref, change.Now)
	}
	return c.Home().DoAsUser(ctx, "update-ref", "--no-deref", "-m", "coordinate-agents release restore", ref, change.Was, change.Now)
}

// restoreBranch takes the files along where the branch is checked out, unless that would touch uncommitted work.
func restoreBranch(ctx context.Context, c *git.Client, change api.SharedChange) error {
	s := c.Home().Script(ctx)
	holders := s.TreesOnBranch(change.Name)
	s.Fail(c.CheckNotDetachedFrom(change.Name))
	switch {
	case s.Err() != nil:
		return s.Err()
	case holders == nil, change.Now == "":
		return restoreRef(ctx, c, "refs/heads/"+change.Name, change)
	case change.Was == "":
		return schemas.Errorf(schemas.CodeWorktreeConflict, "the new branch %s is checked out in %s", change.Name, holders[0]).
			WithHint("switch to another branch there, or name the rest with --only")
	}
	tree := c.Checkout(holders[0])
	if err := tree.CheckIdle(ctx, change.Name); err != nil {
		return err
	}
	return tree.DoAsUser(ctx, "reset", "--quiet", "--keep", change.Was, "--")
}

func restoreSetting(ctx context.Context, c *git.Client, name string, values []string, backup string) error {
	scope := "local"
	key, global := strings.CutPrefix(name, globalPrefix)
	if global {
		scope = "global"
	}
	script := c.Home().Script(ctx)
	replaced := slices.DeleteFunc(script.Configuration("--no-includes"), func(s git.Setting) bool { return s.Scope != scope || s.Key != key })
	kept, _ := os.ReadFile(filepath.Join(backup, scope+".config"))
	for _, s := range replaced {
		kept = append(kept, s.String()...)
	}
	script.Then(func() error { return os.MkdirAll(backup, 0o700) })
	script.Then(func() error { return platform.WriteFile(filepath.Join(backup, scope+".config"), kept, true) })
	for _, s := range slices.CompactFunc(replaced, func(a, b git.Setting) bool { return a.File == b.File }) {
		script.Git("config", "--file", s.File, "--unset-all", "--", key)
	}
	for _, value := range values {
		script.Git("config", "--"+scope, "--add", "--", key, value)
	}
	return script.Err()
}

func restoreHook(c *git.Client, name string, hooks map[string]Hook, backup string) error {
	path := hookFile(c, name)
	if err := os.MkdirAll(backup, 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(hookFile(c, ""), 0o777); err != nil {
		return err
	}
	if err := disk.UnlessGone(os.Rename(path, filepath.Join(backup, name))); err != nil {
		return err
	}
	switch hook, existed := hooks[name]; {
	case !existed:
		return nil
	case hook.Mode&fs.ModeSymlink != 0:
		return os.Symlink(string(hook.Text), path)
	default:
		return disk.WriteWithMode(path, hook.Text, hook.Mode, true)
	}
}
