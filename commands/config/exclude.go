package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
)

// BusDirPattern is the line of info/exclude that keeps .agent-bus out of Git.
const BusDirPattern = ".agent-bus/"

// excludeBusDir makes .agent-bus, and keeps it out of Git.
func excludeBusDir(c *call.Call) error {
	if err := c.Repository.CheckInPlace(); err != nil {
		return err
	}
	_ = os.Mkdir(c.Repo.BusDir(), 0o700) // Whatever is then written there says why it cannot be.
	IgnoreBusDir(c)
	return Exclude(c, BusDirPattern)
}

// IgnoreBusDir does nothing where there is no .agent-bus, or a link of the user's in its place.
func IgnoreBusDir(c *call.Call) {
	if info, err := os.Lstat(c.Repo.BusDir()); err == nil && info.IsDir() {
		IgnoreIn(c.Repo.BusDir(), "*")
	}
}

// IgnoreIn gives a folder of ours a .gitignore, unless it has one. Unlike info/exclude, that
// overrules the project's own, such as an allow-list. Tracked files stay tracked.
func IgnoreIn(dir string, patterns ...string) {
	if path := filepath.Join(dir, ".gitignore"); disk.Missing(path) {
		// Where it cannot be written, info/exclude still serves.
		_ = platform.WriteFile(path, []byte("# Written by coordinate-agents.\n"+strings.Join(patterns, "\n")+"\n"), true)
	}
}

// Exclude keeps something of ours out of "git status" without touching a tracked file.
func Exclude(c *call.Call, pattern string) error {
	path := filepath.Join(c.Repo.Common, "info", "exclude")
	defer c.Locks.Lock(path)()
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
		_ = c.Limits().SetMode(dir, 0o777) // Some file systems have no modes.
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if isNew {
		_ = c.Limits().SetMode(path, 0o666)
	}
	_, err = file.WriteString(pattern + "\n")
	return errors.Join(err, file.Close())
}
