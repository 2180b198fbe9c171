//go:build unix

package platform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Rename replaces to in one step.
func Rename(from, to string) error { return os.Rename(from, to) }

// SyncPath puts a file, or a folder's list of names, on the disk.
func SyncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Truncate cuts a file that is open for appending.
func Truncate(file *os.File, size int64) error { return file.Truncate(size) }

// MkdirPrivate is os.Mkdir for a folder that only its owner can enter.
func MkdirPrivate(dir string) error { return os.Mkdir(dir, 0o700) }

// InUse reports whether a removal failed because a process is still at work there.
func InUse(err error) bool { return errors.Is(err, syscall.ENOTEMPTY) }

// OtherDisk reports whether a rename failed because it cannot cross disks.
func OtherDisk(err error) bool { return errors.Is(err, syscall.EXDEV) }

// LinkProgram makes link run program, in place of whatever it ran. Calls for one link must take turns.
func LinkProgram(program, link string) error {
	if target, _ := os.Readlink(link); target == program {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	_ = os.Remove(link + ".new")
	if err := os.Symlink(program, link+".new"); err != nil {
		return err
	}
	return os.Rename(link+".new", link)
}

// Writable reports whether this user can make files in a folder. It makes none.
func Writable(dir string) bool { return unix.Access(dir+"/.", unix.W_OK|unix.X_OK) == nil }

// OwnedByUser reports whether a file is this user's.
func OwnedByUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// LastingTempDir is a folder that anybody can write, and that outlasts a restart.
func LastingTempDir() string { return "/var/tmp" }

// Inode tells a folder from a copy of it, and stays through a rename. It is empty for one that cannot be read.
func Inode(dir string) string {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino)
}

// deviceOf names the file system that holds dir.
func deviceOf(dir string) string {
	var stat unix.Stat_t
	_ = unix.Stat(dir, &stat) // a folder that cannot be read is on no device
	return fmt.Sprint("device ", stat.Dev)
}
