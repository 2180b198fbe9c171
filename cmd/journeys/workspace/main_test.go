//go:build unix

// Package workspace_test follows terminal pairs, with scripted agents in real terminals.
package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// talker notes its arguments and each line that it is typed, and runs the lines that
// start with "RUN: ". Before it reads any, it runs $SCRATCH/start-NAME, if there is one.
const talker = `#!/bin/sh
[ "$1" = --version ] && echo "talker 1.0" && exit
echo "${0##*/} $*" >> "$SCRATCH/launches"
gate() { read -r _ < "$SCRATCH/gate-$1"; }
ask() { name=$1; shift; coordinate-agents --json "$@" > "$SCRATCH/answer-$name"; }
[ -f "$SCRATCH/start-${0##*/}" ] && . "$SCRATCH/start-${0##*/}"
echo ready
while read -r line; do
	printf '%s\n' "$line" >> "$SCRATCH/heard-$COORDINATE_AGENTS_SESSION"
	case $line in "RUN: "*) eval "${line#RUN: }" ;; esac
done
`

// newRepo has the talkers "lead" and "hand".
func newRepo(t *testing.T) *apptest.Repo {
	t.Parallel()
	r := apptest.New(t)
	for _, name := range []string{"lead", "hand"} {
		r.Write(filepath.Join(r.Bin, name), talker)
		r.Do("agent", "add", name, "--command", name)
	}
	return r
}

// startsWith has an agent run a script before it reads its terminal.
func startsWith(r *apptest.Repo, agent, script string) {
	r.Write(filepath.Join(r.Scratch, "start-"+agent), script+"\n")
}

func create(flags ...string) []string {
	return append([]string{"workspace", "create", "--planner", "lead", "--implementer", "hand", "--session-wait-ms", "80000"}, flags...)
}

// pair is a pair as a command last gave it.
type pair struct {
	api.Workspace
	id, lead, hand string
}

func get(r *apptest.Repo, want schemas.WorkspaceStatus, args ...string) pair {
	r.T.Helper()
	w := apptest.Get[api.WorkspaceResult](r, args...).Workspace
	if w.Status != want || len(w.Sessions) != 2 {
		r.T.Fatalf("%q: want %s with two sessions, got %+v", args, want, w)
	}
	return pair{w, string(w.ID), string(w.Sessions[0].ID), string(w.Sessions[1].ID)}
}

func open(r *apptest.Repo, flags ...string) pair {
	r.T.Helper()
	return get(r, schemas.WorkspaceStatusRunning, create(flags...)...)
}

func (p pair) is(r *apptest.Repo, want schemas.WorkspaceStatus) pair {
	r.T.Helper()
	return get(r, want, "workspace", "status", p.id)
}

func list(r *apptest.Repo, flags ...string) api.WorkspaceListResult {
	r.T.Helper()
	return apptest.Get[api.WorkspaceListResult](r, append([]string{"workspace", "list"}, flags...)...)
}

// settle waits until a session's agent has dealt with all that it was typed.
func settle(r *apptest.Repo, session string) {
	r.T.Helper()
	if !apptest.Eventually(func() bool {
		return apptest.Get[api.SessionResult](r, "session", "status", session).Session.TurnEnded
	}) {
		r.T.Fatalf("%s did not end its turn", session)
	}
}

// heard gives the lines that a session's agent has been typed, once it is at rest.
func heard(r *apptest.Repo, session string) []string {
	r.T.Helper()
	settle(r, session)
	data, _ := os.ReadFile(filepath.Join(r.Scratch, "heard-"+session))
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' })
}

// runIn has a session's agent run a script to its end.
func runIn(r *apptest.Repo, session, script string) {
	r.T.Helper()
	r.Do("session", "write", session, "RUN: "+script)
	settle(r, session)
}

func awaitEnd(r *apptest.Repo, session string) {
	r.T.Helper()
	r.Await(func(e schemas.Event) bool {
		return string(e.SessionID) == session && apptest.Is[schemas.SessionEnded](e)
	})
}

func wantGone(t *testing.T, p pair) {
	t.Helper()
	for _, session := range p.Sessions {
		if apptest.Alive(*session.PID) {
			t.Errorf("the %s's process %d lives", session.Role, *session.PID)
		}
	}
}
