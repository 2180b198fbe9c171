//go:build unix

package install

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

func keepOwner(file *os.File, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root can give a file away.
}

func writable(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

// homeLock is on the home folder itself, which leaves no file behind.
func homeLock(home string) *flock.Flock { return flock.New(home, flock.SetFlag(os.O_RDONLY)) }
