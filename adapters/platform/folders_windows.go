package platform

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Writable reports whether this user can make folders in a folder. It makes none.
func Writable(dir string) bool {
	const addSubdirectory = windows.FILE_APPEND_DATA
	file, err := open(dir, addSubdirectory, shareAll, windows.OPEN_EXISTING)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// OwnedByUser is true of any file, since access lists decide here who may use it.
func OwnedByUser(fs.FileInfo) bool { return true }

// LastingTempDir is a folder that this user can write, and that outlasts a restart.
func LastingTempDir() string { return os.TempDir() }

// Inode is empty here, which stands for unknown.
func Inode(string) string { return "" }

// MountOf names the drive that holds dir.
func MountOf(dir string) string { return filepath.VolumeName(dir) }
