//go:build unix

package storage

import (
	"io/fs"
	"syscall"
)

// storageOf returns the bytes that a file takes, which are fewer than its size if it has holes,
// and how many names it has. inode tells it from the other files of its disk.
func storageOf(info fs.FileInfo) (bytes int64, inode, names uint64) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return info.Size(), 0, 1
	}
	return min(info.Size(), stat.Blocks*512), stat.Ino, uint64(stat.Nlink) //nolint:unconvert // its type differs between systems
}
