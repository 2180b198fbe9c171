package sessions

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// reserveBytes holds an exit record whose last output is all escaped, and its deliveries.
const reserveBytes = 64 << 10

// reserveForExit sets room aside, so that a full disk cannot lose the cause of
// an exit. The bytes are random, as a file system may store zeros in no room.
// A session can run without a reserve, so a failure is not reported.
func reserveForExit(dir string) {
	filler := make([]byte, reserveBytes)
	_, _ = rand.Read(filler)
	_ = os.WriteFile(filepath.Join(dir, reserveFile), filler, 0o600)
}

func dropReserve(dir string) { _ = os.Remove(filepath.Join(dir, reserveFile)) }

// writeExit durably writes the exit record, and gives up the reserve.
func writeExit(dir string, final Status) error {
	err := writeRecord(dir, exitFile, final, true)
	if err != nil {
		err = writeInReserve(dir, final)
	}
	dropReserve(dir)
	if err == nil {
		return nil
	}
	// A file system that copies on write cannot overwrite when full, but has the reserve's room back.
	return writeRecord(dir, exitFile, final, true)
}

// writeInReserve turns the reserve into the exit record, which takes no new block and no new inode.
func writeInReserve(dir string, final Status) error {
	data, err := schemas.Marshal(final)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, reserveFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Truncate(int64(len(data))), file.Sync(), file.Close()); err != nil {
		return err
	}
	return platform.Rename(file.Name(), filepath.Join(dir, exitFile))
}
