//go:build unix

package install

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

func keepOwner(file *os.File, old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root can give a file away.
}

// homeLock is on the home folder itself, which leaves no file behind.
func homeLock(home string) *flock.Flock { return flock.New(home, flock.SetFlag(os.O_RDONLY)) }
