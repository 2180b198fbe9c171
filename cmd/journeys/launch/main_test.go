//go:build unix

// Package launch_test starts agents as people do by hand, on terminals and on pipes.
package launch_test

import (
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// preamble gives a stand-in agent the prompt that it is given or pointed at, a count of its runs, and gates.
const preamble = `#!/bin/sh
[ "$1" = --version ] && echo 1.0 && exit
for PROMPT; do :; done
case $PROMPT in *"$COORDINATE_AGENTS_BRIEF"*) PROMPT=$(cat "$COORDINATE_AGENTS_BRIEF"; echo .); PROMPT=${PROMPT%.} ;; esac
echo run >> "$SCRATCH/runs-${0##*/}"
gate() { read -r _ < "$SCRATCH/gate-$1"; }
`

func addAgent(r *apptest.Repo, name, script string, flags ...string) {
	r.T.Helper()
	r.Write(r.Bin+"/"+name, preamble+script+"\n")
	r.Do(append([]string{"agent", "add", name, "--command", name}, flags...)...)
}

// withImplementer returns a repository whose implementer, "impl", runs script.
func withImplementer(t *testing.T, script string, flags ...string) *apptest.Repo {
	r := apptest.New(t)
	addAgent(r, "impl", script, flags...)
	r.Do("quickstart", "--implementer", "impl")
	return r
}

func runs(r *apptest.Repo, agent string) int {
	if path := r.Scratch + "/runs-" + agent; r.Exists(path) {
		return strings.Count(r.Read(path), "\n")
	}
	return 0
}

func implState(r *apptest.Repo) schemas.AgentRecord {
	r.T.Helper()
	if record := apptest.Get[api.BusStatusResult](r, "bus", "status").States["impl"]; record != nil {
		return *record
	}
	return schemas.AgentRecord{}
}

func task(r *apptest.Repo, id string) api.Task {
	r.T.Helper()
	return apptest.Get[api.TaskResult](r, "task", "status", id).Task
}

func mail(r *apptest.Repo, to, kind string) {
	r.T.Helper()
	r.Do("bus", "send", "--from", "codex", "--to", to, "--type", kind, "--subject", "Hello")
}

// wantGone checks the processes whose IDs the agent wrote to $SCRATCH/pids.
func wantGone(r *apptest.Repo, count int) {
	r.T.Helper()
	pids := strings.Fields(r.Read(r.Scratch + "/pids"))
	apptest.Same(r.T, "the number of processes", len(pids), count)
	for _, word := range pids {
		if pid, _ := strconv.Atoi(word); apptest.Alive(pid) {
			r.T.Errorf("process %d lives on", pid)
		}
	}
}

var wantAll = apptest.WantAll
