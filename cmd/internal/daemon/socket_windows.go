package daemon

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
)

// socketDir returns a folder with a short path that only this user can enter.
func socketDir() (string, error) {
	// A socket's path has 107 bytes, of which its name takes 30.
	const bytesMax = 77
	var refusals error
	for _, folder := range []*windows.KNOWNFOLDERID{windows.FOLDERID_LocalAppData, windows.FOLDERID_ProgramData} {
		parent, err := windows.KnownFolderPath(folder, 0)
		dir := filepath.Join(parent, "coordinate-agents-sockets")
		if folder == windows.FOLDERID_ProgramData {
			dir = fmt.Sprintf("%s-%08x", dir, crc32.ChecksumIEEE([]byte(os.Getenv("USERNAME"))))
		}
		if err == nil && len(dir) <= bytesMax {
			err = makePrivate(dir)
			if err == nil {
				return dir, nil
			}
		}
		refusals = errors.Join(refusals, err)
	}
	return "", errors.Join(errors.New("no folder for the daemon's socket could be made"), refusals)
}

// makePrivate makes dir, or checks that the one which is there is ours.
func makePrivate(dir string) error { return platform.OwnDir(dir) }
