package commands

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

const busDirPattern = ".agent-bus/"

// exclude keeps something of ours out of "git status" without touching a tracked file.
func (rt *Runtime) exclude(pattern string) error {
	path := filepath.Join(rt.repo.Common, "info", "exclude")
	defer rt.locks.lock(path)()
	content, err := os.ReadFile(path)
	if slices.Contains(strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' }), pattern) {
		return nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		pattern = "\n" + pattern
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(pattern + "\n")
	return errors.Join(err, file.Close())
}

// excludeWorktree excludes the worktrees of a worktrees.dir that lies inside the checkout.
func (rt *Runtime) excludeWorktree(id schemas.WorkID, path string) error {
	root := filepath.Dir(path)
	if id.SubtaskID != "" {
		root = filepath.Dir(root)
	}
	relative, err := filepath.Rel(rt.repo.Home, root)
	if relative = filepath.ToSlash(relative); err != nil || !filepath.IsLocal(relative) || strings.HasPrefix(relative+"/", busDirPattern) {
		return nil
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(relative)
	return rt.exclude(filepath.ToSlash(filepath.Join("/", literal, "task-*")) + "/")
}
