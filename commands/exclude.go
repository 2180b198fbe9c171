package commands

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

const busDirPattern = ".agent-bus/"

// excludeBusDir makes .agent-bus, and keeps it out of Git.
func (c *Call) excludeBusDir() error {
	if err := c.rt.git.CheckInPlace(); err != nil {
		return err
	}
	_ = os.Mkdir(c.rt.repo.BusDir(), 0o700) // Whatever is then written there says why it cannot be.
	c.rt.ignoreBusDir()
	return c.exclude(busDirPattern)
}

// ignoreBusDir does nothing where there is no .agent-bus, or a link of the user's in its place.
func (rt *Runtime) ignoreBusDir() {
	if info, err := os.Lstat(rt.repo.BusDir()); err == nil && info.IsDir() {
		ignoreIn(rt.repo.BusDir(), "*")
	}
}

// ignoreIn gives a folder of ours a .gitignore, unless it has one. Unlike info/exclude, that
// overrules the project's own, such as an allow-list. Tracked files stay tracked.
func ignoreIn(dir string, patterns ...string) {
	if path := filepath.Join(dir, ".gitignore"); disk.Missing(path) {
		// Where it cannot be written, info/exclude still serves.
		_ = repo.WriteFile(path, []byte("# Written by coordinate-agents.\n"+strings.Join(patterns, "\n")+"\n"), true)
	}
}

// exclude keeps something of ours out of "git status" without touching a tracked file.
func (c *Call) exclude(pattern string) error {
	path := filepath.Join(c.rt.repo.Common, "info", "exclude")
	defer c.rt.locks.lock(path)()
	content, err := os.ReadFile(path)
	if slices.Contains(strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' }), pattern) {
		return nil
	}
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		pattern = "\n" + pattern
	}
	if dir := filepath.Dir(path); disk.Missing(dir) {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		_ = c.limits().SetMode(dir, 0o777) // Some file systems have no modes.
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if isNew {
		_ = c.limits().SetMode(path, 0o666)
	}
	_, err = file.WriteString(pattern + "\n")
	return errors.Join(err, file.Close())
}

// makeFolderFor makes the folder above a worktree, and keeps the worktrees of a
// worktrees.dir that lies inside the checkout out of Git.
func (c *Call) makeFolderFor(id schemas.WorkID, path string) error {
	root := filepath.Dir(path)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if id.SubtaskID != "" {
		root = filepath.Dir(root)
	}
	relative, err := filepath.Rel(c.rt.repo.Home, root)
	relative = filepath.ToSlash(relative)
	if err != nil || !filepath.IsLocal(relative) || strings.HasPrefix(relative+"/", busDirPattern) {
		return nil
	}
	if relative != "." {
		ignoreIn(root, "/.gitignore", "/task-*/")
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(relative)
	return c.exclude(filepath.ToSlash(filepath.Join("/", literal, "task-*")) + "/")
}
