package sessions

import (
	"context"
	"slices"
	"time"
)

// killPatience bounds the wait for a process that KILL does not end.
const killPatience = 2 * time.Second

// process is a living process, as the system lists it.
type process struct{ pid, parent, session int }

// killAll kills what find lists until it lists nothing, and reports whether it got there.
func killAll(ctx context.Context, find func() []int) bool {
	ctx, cancel := context.WithTimeout(ctx, killPatience)
	defer cancel()
	for pause := (backoff{limit: 50 * time.Millisecond}); ; {
		pids := find()
		if len(pids) == 0 {
			return true
		}
		// Stopping all first keeps a parent from acting on its child's death.
		signalAll(pids, stopSignal, killSignal)
		if !pause.wait(ctx) {
			return false
		}
	}
}

// descendants lists the processes under root, less any that spare picks and all under those.
func descendants(root int, spare func(pid int) bool) []int {
	if root <= 1 {
		return nil
	}
	all := listProcesses()
	if spare != nil {
		all = slices.DeleteFunc(all, func(p process) bool { return spare(p.pid) })
	}
	return withDescendants(all, []int{root})[1:]
}

// withDescendants appends to pids all that descend from them, parents first.
func withDescendants(all []process, pids []int) []int {
	children := map[int][]int{}
	for _, p := range all {
		if !slices.Contains(pids, p.pid) {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// sessionProcesses finds a session's processes without its host.
func sessionProcesses(identity string, agent spawnRecord) []int {
	return ProcessTree{Marker: agentMarker + "=" + identity, Leader: agent.PID, Birth: agent.Birth}.Living()
}

// hasVariable reports whether a process was started with the given KEY=value entry.
func hasVariable(pid int, entry string) bool { return slices.Contains(environOf(pid), entry) }

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}
