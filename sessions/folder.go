package sessions

import (
	"errors"
	"os"
	"path/filepath"

	"coordinate-agents/schemas"
)

// The files in a session's folder.
const (
	lockFile   = "lock"
	handleFile = "handle"
	spawnFile  = "spawn"
	exitFile   = "exit"
	// crashFile is the host's standard error. It is empty unless the host crashed.
	crashFile = "host.log"
)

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
	file, err := os.CreateTemp(dir, name+"-*.tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(dir, name))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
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
	if err != nil {
		return record, err
	}
	err = schemas.Unmarshal(data, &record)
	return record, err
}
