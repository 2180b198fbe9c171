package sessions

import (
	"os"
	"slices"
	"strings"
)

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
