package journal

import (
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// Dir is the folder that holds one journal's files.
type Dir string

// Store is JetStream's folder.
func (d Dir) Store() string { return filepath.Join(string(d), "journal") }

// Copy is the safety copy.
func (d Dir) Copy() string { return filepath.Join(string(d), "journal.jsonl") }

// SetAside holds the damaged files that repairs have replaced.
func (d Dir) SetAside() string { return filepath.Join(string(d), "damaged") }

// newSetAside names the folder in SetAside for a repair that is made now.
func (d Dir) newSetAside() string {
	return filepath.Join(d.SetAside(), time.Now().UTC().Format("20060102T150405.000Z"))
}

// Lock is held by the one process that has a journal's store open. JetStream
// has no lock of its own, and two servers on one store lose writes.
type Lock struct {
	dir  Dir
	file *flock.Flock
}

// TryLock returns nil and no error while another process has the lock.
func (d Dir) TryLock() (*Lock, error) {
	file := flock.New(filepath.Join(string(d), "lock"), flock.SetPermissions(0o600))
	if locked, err := file.TryLock(); err != nil || !locked {
		return nil, err
	}
	return &Lock{dir: d, file: file}, nil
}

// Release gives the lock up. The server must be stopped first.
func (l *Lock) Release() error { return l.file.Unlock() }

func (d Dir) storeHasBlocks() bool {
	entries, _ := os.ReadDir(filepath.Join(d.Store(), server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams", streamName, "msgs"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".blk" && info.Size() > 0 {
			return true
		}
	}
	return false
}

// moveIn renames a file or folder to a path in d, and makes that survive a power cut.
func (d Dir) moveIn(from, to string) error {
	if err := platform.Rename(from, to); err != nil {
		return err
	}
	return platform.SyncPath(string(d))
}
