// Package platform holds what Unix and Windows do differently with files and
// child processes. Terminals and process trees are in sessions.
package platform

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Exists reports whether anything is at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExpandHome replaces a leading "~/" with the folder home.
func ExpandHome(path, home string) string {
	if strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(home, path[len("~/"):])
	}
	return path
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(one, other string) bool {
	first, _ := os.Stat(one)
	second, _ := os.Stat(other)
	return os.SameFile(first, second)
}

// RealPath resolves the links in as much of path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// Inside reports whether path is dir or lies below it, going by their names.
func Inside(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// RemoveTree is os.RemoveAll that also takes read-only folders, as build caches make.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// WriteFile replaces path with data in one step, readable by its owner only.
// With durable set, the new content survives a power cut.
func WriteFile(path string, data []byte, durable bool) error {
	return Replace(path, durable, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Replace is WriteFile for content that write produces. If write fails, path
// stays as it was.
func Replace(path string, durable bool, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil && durable {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Expire ends the reads and writes of a pipe once patience has passed. Where
// pipes have no deadlines, it closes the pipe then.
func Expire(pipe *os.File, patience time.Duration) {
	if errors.Is(pipe.SetDeadline(time.Now().Add(patience)), os.ErrNoDeadline) {
		time.AfterFunc(patience, func() { _ = pipe.Close() })
	}
}
