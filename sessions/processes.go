package sessions

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters/platform"
)

// killPatience bounds the wait for a process that KILL does not end.
const killPatience = 2 * time.Second

// process is a living process, as the system lists it.
type process struct{ pid, parent, session int }

// askToEnd signals what find lists, and reports whether it came to list nothing within grace.
func askToEnd(find func() []int, grace time.Duration, signals ...signalNumber) bool {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	pids := find()
	signalAll(pids, signals...)
	for pause := (backoff{limit: 50 * time.Millisecond}); len(pids) > 0 && pause.wait(ctx); {
		pids = find()
	}
	return len(pids) == 0
}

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

// descendants lists the processes under root, less the spared one, if any, and all under that.
func descendants(root, spared int) []int {
	if root <= 1 {
		return nil
	}
	all := slices.DeleteFunc(listProcesses(), func(p process) bool { return p.pid == spared })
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

// child is a process that the host itself spawned.
type child struct {
	pid int
	// birth is what BirthOf said of an agent.
	birth string
	ended chan struct{}
	// One of these is set before ended closes.
	exitCode, signal *int
}

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// ProcessTree is a command that leads a process session of its own, with all that it
// started. It is found from the system's list of processes, so it needs no living
// parent. It misses only a process that has left the session, dropped the marker
// and lost its parent.
type ProcessTree struct {
	// Marker is a KEY=value entry of the command's environment that no other has.
	Marker string
	// Leader is the command's process ID, or 0, and Birth is what BirthOf said of it.
	Leader int
	Birth  string
	// Recent is true if the caller knows that no other process has had the leader's ID since. Without it,
	// the leader's session counts only once the leader or a marker is found in it.
	Recent bool
}

// Getenv returns a variable with which a process was started, if that may be read.
func Getenv(pid int, name string) string { return platform.Getenv(environOf(pid), name) }

// Living lists the processes that carry the marker, the leader, those in the
// leader's session, and their descendants. The caller is never among them.
func (t ProcessTree) Living() []int { return t.livingWith(nil) }

// livingWith also lists the known processes, which are given with their births.
func (t ProcessTree) livingWith(known map[int]string) []int {
	all := slices.DeleteFunc(listProcesses(), func(p process) bool { return p.pid == os.Getpid() })
	var pids []int
	proven := t.Recent
	for _, p := range all {
		birth := known[p.pid]
		if p.pid == t.Leader {
			birth = t.Birth
		}
		if birth != "" && BirthOf(p.pid) == birth || t.Marker != "" && hasVariable(p.pid, t.Marker) {
			pids = append(pids, p.pid)
			proven = proven || p.session == t.Leader
		}
	}
	for _, p := range all {
		if proven && t.Leader > 1 && p.session == t.Leader && !slices.Contains(pids, p.pid) {
			pids = append(pids, p.pid)
		}
	}
	return withDescendants(all, pids)
}

// End sends TERM to every process of the tree, and KILL to those that outlast grace.
func (t ProcessTree) End(grace time.Duration) {
	// One that was found only through its parent must stay in sight when that parent ends.
	known := map[int]string{}
	find := func() []int {
		pids := t.livingWith(known)
		if len(pids) == 0 {
			// A search can miss the child of a process that ends while it runs.
			pids = t.livingWith(known)
		}
		for _, pid := range pids {
			known[pid] = BirthOf(pid)
		}
		return pids
	}
	if !askToEnd(find, grace, termSignal, continueSignal) {
		killAll(context.Background(), find)
	}
}

// Inside reports whether this process runs under a session: whether it, an ancestor,
// or the leader of the process session of either was started with a value for a
// session's marker or for one of markers, each a variable's NAME or a whole NAME=VALUE.
//
// So changing the environment hides nothing, and on Linux neither does losing a
// parent, since the host adopts orphans. It guards against mistakes and is no
// sandbox: a process can still have an outside service act for it.
func Inside(markers ...string) bool {
	markers = slices.Concat(markers, []string{agentMarker, hostMarker})
	marks := func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return value != "" && (slices.Contains(markers, name) || slices.Contains(markers, entry))
	}
	if slices.ContainsFunc(os.Environ(), marks) {
		return true
	}
	unvisited := map[int]process{}
	for _, p := range listProcesses() {
		unvisited[p.pid] = p
	}
	for next := []int{os.Getpid()}; len(next) > 0; next = next[1:] {
		p, found := unvisited[next[0]]
		if !found {
			continue
		}
		if slices.ContainsFunc(environOf(p.pid), marks) {
			return true
		}
		delete(unvisited, p.pid)
		next = append(next, p.parent, p.session)
	}
	return false
}
