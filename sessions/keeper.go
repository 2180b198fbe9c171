package sessions

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"syscall"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// KeeperMain runs a Foreground, in a process that its Run spawned, and returns its
// exit code. daemon gives the process ID of a folder's daemon, or 0: that one is
// spared with all under it, even if a command of the agent's started it.
func KeeperMain(daemon func(dir string) int) int {
	lifeline, endings := platform.Inherited(lifelineFD), platform.Inherited(endingFD)
	interrupts := make(chan os.Signal, 2)
	catchKeeperSignals(interrupts)
	var order keeperOrder
	if gob.NewDecoder(lifeline).Decode(&order) != nil {
		fmt.Fprintln(os.Stderr, "a keeper is started by \"launch\", not by hand")
		return 2
	}
	go func() { // Lives as long as the keeper.
		_, _ = io.Copy(io.Discard, lifeline)
		interrupts <- syscall.SIGTERM
	}()
	data, _ := schemas.Marshal(keep(order, interrupts, daemon))
	_, _ = endings.Write(data)
	return 0
}

func (f Foreground) notStarted(cause error) Ending {
	failure := schemas.Errorf(schemas.CodeSpawnFailed, "%q could not be started in %q: %v", f.Argv[0], f.Cwd, cause)
	return Ending{StartError: failure.WithHint("check that the command runs there in a terminal")}
}
