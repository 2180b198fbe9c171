//go:build unix

package platform

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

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
