package install

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// keepOwner leaves the file to its folder, from which it inherits who may use it.
func keepOwner(*os.File, fs.FileInfo) {}

// homeLock is a file among the user's temporary ones, as a folder cannot be locked.
func homeLock(string) *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), programName+"-install.lock"))
}
