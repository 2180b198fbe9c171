package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// RestoreShared undoes one of the SharedChanges since was. It first copies a file
// that it changes into the folder backup; the caller has pinned the commits.
func (c *Client) RestoreShared(ctx context.Context, was Shared, change api.SharedChange, backup string) error {
	switch change.Kind {
	case api.SharedBranch:
		return c.restoreBranch(ctx, change)
	case api.SharedTag:
		return c.restoreRef(ctx, "refs/tags/"+change.Name, change)
	case api.SharedStash:
		i := slices.IndexFunc(was.Stash, func(entry StashEntry) bool { return strings.HasPrefix(entry.Commit, change.Name) })
		return c.home().storeInStash(ctx, was.Stash[i])
	case api.SharedSetting:
		return c.restoreSetting(ctx, change.Name, was.Settings[change.Name], backup)
	default:
		return c.restoreHook(change.Name, was.Hooks, backup)
	}
}

func (c *Client) restoreRef(ctx context.Context, ref string, change api.SharedChange) error {
	args := []string{"update-ref", "--no-deref", "-m", "coordinate-agents release restore", ref, change.Was, change.Now}
	if change.Was == "" {
		args = []string{"update-ref", "--no-deref", "-d", ref, change.Now}
	}
	_, err := c.home().run(ctx, invocation{args: args, env: c.identity()})
	return err
}

// restoreBranch takes the files along where the branch is checked out, unless that would touch uncommitted work.
func (c *Client) restoreBranch(ctx context.Context, change api.SharedChange) error {
	holders, err := c.holders(ctx, change.Name)
	if err != nil {
		return err
	}
	if err := c.checkNotDetachedFrom(change.Name); err != nil {
		return err
	}
	switch {
	case holders == nil, change.Now == "":
		return c.restoreRef(ctx, "refs/heads/"+change.Name, change)
	case change.Was == "":
		return schemas.Errorf(schemas.CodeWorktreeConflict, "the new branch %s is checked out in %s", change.Name, holders[0]).
			WithHint("switch to another branch there, or name the rest with --only")
	}
	tree := c.Checkout(holders[0])
	if err := tree.checkIdle(ctx, change.Name); err != nil {
		return err
	}
	_, err = tree.run(ctx, invocation{args: []string{"reset", "--quiet", "--keep", change.Was, "--"}, env: c.identity()})
	return err
}

func (c *Client) restoreSetting(ctx context.Context, name string, values []string, backup string) error {
	scope := "local"
	key, global := strings.CutPrefix(name, globalPrefix)
	if global {
		scope = "global"
	}
	settings, err := c.home().configuration(ctx, "--no-includes")
	if err != nil {
		return err
	}
	replaced := slices.DeleteFunc(settings, func(s setting) bool { return s.scope != scope || s.key != key })
	kept, _ := os.ReadFile(filepath.Join(backup, scope+".config"))
	for _, s := range replaced {
		kept = append(kept, s.String()...)
	}
	if err := os.MkdirAll(backup, 0o700); err != nil {
		return err
	}
	if err := repo.WriteFile(filepath.Join(backup, scope+".config"), kept, true); err != nil {
		return err
	}
	for _, s := range slices.CompactFunc(replaced, func(a, b setting) bool { return a.file == b.file }) {
		if _, err := c.home().git(ctx, "config", "--file", s.file, "--unset-all", "--", key); err != nil {
			return err
		}
	}
	for _, value := range values {
		if _, err := c.home().git(ctx, "config", "--"+scope, "--add", "--", key, value); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) restoreHook(name string, hooks map[string]Hook, backup string) error {
	path := c.hookFile(name)
	if err := os.MkdirAll(backup, 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(c.hookFile(""), 0o777); err != nil {
		return err
	}
	if err := unlessGone(os.Rename(path, filepath.Join(backup, name))); err != nil {
		return err
	}
	switch hook, existed := hooks[name]; {
	case !existed:
		return nil
	case hook.Mode&fs.ModeSymlink != 0:
		return os.Symlink(string(hook.Text), path)
	default:
		return writeWithMode(path, hook.Text, hook.Mode, true)
	}
}
