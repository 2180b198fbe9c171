package daemon

import (
	"os"

	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands/repo"
)

// trimLog moves the text of a full log to the file with ".1" appended. It copies, since the file is
// this process's standard error, which cannot be given another name everywhere.
func trimLog(path string) {
	if info, err := os.Stat(path); err != nil || info.Size() <= wire.LogBytesMax {
		return
	}
	if data, err := os.ReadFile(path); err == nil {
		_ = repo.WriteFile(path+".1", data[max(0, len(data)-wire.LogBytesMax):], false)
	}
	_ = os.Truncate(path, 0)
}
