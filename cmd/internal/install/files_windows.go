package install

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/windows"
)

// keepOwner leaves the file to its folder, from which it inherits who may use it.
func keepOwner(*os.File, fs.FileInfo) {}

// writable asks for the right to add a file, and adds none.
func writable(dir string) bool {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return false
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.FILE_WRITE_DATA, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	return err == nil && windows.Close(handle) == nil
}

// homeLock is a file among the user's temporary ones, as a folder cannot be locked.
func homeLock(string) *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), programName+"-install.lock"))
}
