package platform

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// MountOf names the mount that holds dir. Two bind mounts of one disk differ,
// where the kernel tells them apart.
func MountOf(dir string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_MNT_ID, &stat)
	if err != nil || stat.Mask&unix.STATX_MNT_ID == 0 {
		return deviceOf(dir)
	}
	return fmt.Sprint("mount ", stat.Mnt_id)
}
