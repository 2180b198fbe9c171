// Package disk inspects and copies single files for the packages that work with Git.
// Unless a function says otherwise, it follows no symbolic link.
package disk

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"coordinate-agents/adapters/platform"
)

// CopyFile shares blocks where the file system can, and never the file itself.
func CopyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return UnlessGone(err)
	}
	defer source.Close()
	if err := WriteNew(to, source); err != nil {
		return UnlessTaken(err)
	}
	return KeepFacts(to, info)
}

// WriteNew makes an owner-only file where there is none, and removes it again if it cannot be filled.
func WriteNew(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// KeepFacts gives a copy its original's mode, and the time that build tools go by.
func KeepFacts(path string, info fs.FileInfo) error {
	return errors.Join(os.Chtimes(path, info.ModTime(), info.ModTime()), os.Chmod(path, info.Mode().Perm()))
}

// IsFolder is false for a link to a folder.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// Text is the content of the file that path leads to. It is empty if that cannot be read.
func Text(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Names lists what is in the folder that dir leads to, as far as that can be read.
func Names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// UnlessGone is err, or nil if that only says that a path does not exist.
func UnlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// UnlessTaken is err, or nil if that only says that a path exists.
func UnlessTaken(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// WriteWithMode replaces a file, and then gives it mode. With durable, the content is on the disk before it returns.
func WriteWithMode(path string, data []byte, mode fs.FileMode, durable bool) error {
	if err := platform.WriteFile(path, data, durable); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// Fingerprint is the mode of what is at path, followed by its content's hash. It is empty if nothing is.
func Fingerprint(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	sum := sha256.New()
	if info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(sum, file) // what is read in part equals nothing else
			_ = file.Close()
		}
	} else if target, err := os.Readlink(path); err == nil {
		sum.Write([]byte(target))
	}
	return fmt.Sprintf("%d %x", info.Mode(), sum.Sum(nil))
}

// CopyWhole copies a file or a link, which gets its name only once it is complete.
func CopyWhole(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	_ = os.Remove(CopyOnTheWay(to))
	if target, notLink := os.Readlink(from); notLink == nil {
		err = os.Symlink(target, CopyOnTheWay(to))
	} else {
		err = CopyFile(from, CopyOnTheWay(to), info)
	}
	if err != nil {
		return err
	}
	return platform.Rename(CopyOnTheWay(to), to)
}

// CopyOnTheWay is where CopyWhole keeps the copy until it is complete.
func CopyOnTheWay(to string) string {
	return filepath.Join(filepath.Dir(to), ".coordinate-agents-copy")
}

// ModeOf is the mode of what path leads to, or 0 if nothing.
func ModeOf(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil {
		return info.Mode()
	}
	return 0
}

// ModifiedAt is the time of what is at path, or the zero time if nothing is.
func ModifiedAt(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Missing reports whether nothing at all is at path.
func Missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
