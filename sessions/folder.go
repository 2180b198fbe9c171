package sessions

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// The files in a session's folder.
const (
	lockFile   = "lock"
	handleFile = "handle"
	spawnFile  = "spawn"
	exitFile   = "exit"
	// reserveFile holds room for the exit record while the session lives.
	reserveFile = "exit.reserve"
	// crashFile is the host's standard error. It is empty unless the host crashed.
	crashFile = "host.log"
)

// handleRecord says which host a folder was made for.
type handleRecord struct {
	schemas.HostHandle
	Identity string `json:"identity"`
}

// copied reports whether the folder was made elsewhere. The processes and the
// socket that it names are then another session's, which may well be alive.
func (h Host) copied() bool {
	record, err := readRecord[handleRecord](h.Dir, handleFile)
	return err == nil && record.Identity != h.identity()
}

// InUse reports whether a host may still be living in a session's folder.
func InUse(dir string) bool { return isLocked(filepath.Join(dir, lockFile)) }

// spawned returns the spawn record. In a copied folder it names no process.
func (h Host) spawned() (spawnRecord, error) {
	spawn, err := readRecord[spawnRecord](h.Dir, spawnFile)
	if h.copied() {
		return spawnRecord{}, err
	}
	return spawn, err
}

// removeSocket removes the socket of a host that is gone, if the folder proves it ours.
func (h Host) removeSocket() {
	if record, _ := readRecord[handleRecord](h.Dir, handleFile); record.Identity == h.identity() {
		_ = os.Remove(h.Handle.Socket)
	}
}

// spawnRecord exists once the agent may have been spawned.
type spawnRecord struct {
	HostPID int `json:"hostPid"`
	PID     int `json:"pid,omitzero"`
	// Birth tells the agent from a later process with the same ID.
	Birth string `json:"birth,omitzero"`
}

// writeRecord replaces a file in one step. A durable one is on the disk first.
func writeRecord(dir, name string, record any, durable bool) error {
	data, err := schemas.Marshal(record)
	if err != nil {
		return err
	}
	return platform.WriteFile(filepath.Join(dir, name), data, durable)
}

// markSpawn durably creates the empty spawn record. Its absence proves that no agent ran.
func markSpawn(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, spawnFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func readRecord[T any](dir, name string) (T, error) {
	var record T
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil {
		err = schemas.Unmarshal(data, &record)
	}
	return record, err
}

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
