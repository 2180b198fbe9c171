package sessions

import (
	"context"
	"os"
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

// sessionProcesses finds a session's processes without its host: those that carry
// its marker, the agent itself, those on the agent's terminal once one of these
// proves that it is the agent's, and their descendants.
func sessionProcesses(identity string, agent spawnRecord) []int {
	all := slices.DeleteFunc(listProcesses(), func(p process) bool { return p.pid == os.Getpid() })
	var pids []int
	proven := false
	for _, p := range all {
		if p.pid == agent.PID && agent.Birth != "" && birthOf(p.pid) == agent.Birth || hasVariable(p.pid, agentMarker+"="+identity) {
			pids, proven = append(pids, p.pid), proven || agent.PID != 0 && p.session == agent.PID
		}
	}
	for _, p := range all {
		if proven && p.session == agent.PID && !slices.Contains(pids, p.pid) {
			pids = append(pids, p.pid)
		}
	}
	return withDescendants(all, pids)
}
