package sessions

import (
	"context"
	"os"
	"slices"
	"time"

	"coordinate-agents/adapters/platform"
)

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

// BirthOf tells a process from any other that has had its ID. It is empty for one that is gone.
func BirthOf(pid int) string { return birthOf(pid) }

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
		if birth != "" && birthOf(p.pid) == birth || t.Marker != "" && hasVariable(p.pid, t.Marker) {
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
			known[pid] = birthOf(pid)
		}
		return pids
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	pids := find()
	signalAll(pids, termSignal, continueSignal)
	for pause := (backoff{limit: 50 * time.Millisecond}); len(pids) > 0 && pause.wait(ctx); {
		pids = find()
	}
	if len(pids) > 0 {
		killAll(context.Background(), find)
	}
}
