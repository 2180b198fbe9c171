//go:build unix

package journal

import (
	"os"
	"syscall"
)

// FreeBytes returns the room that this user has on the disk that holds dir.
func FreeBytes(dir string) (free uint64, known bool) {
	var stat syscall.Statfs_t
	// Some network and FUSE file systems report no size at all.
	if syscall.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return 0, false
	}
	if os.Geteuid() == 0 {
		return stat.Bfree * uint64(stat.Bsize), true
	}
	return stat.Bavail * uint64(stat.Bsize), true
}
