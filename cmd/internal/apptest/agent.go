//go:build unix

package apptest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/schemas"
)

// fakeAgent runs the lines of its brief that start with "RUN: " as shell, and
// then waits for its next assignment. As a planner, a resolver or a reviewer it
// runs what it was taught (see Teach). A script can use:
//
//	report [FLAGS]          done --commit-all; $ROUND is the round
//	naming ARGS             run a command; in the checkout, --commit-all names all that is uncommitted
//	approve                 the verdict REVIEW_APPROVED
//	changes TEXT [FLAGS]    the verdict CHANGES_REQUESTED
//	rest                    say by OSC 7501 that a turn has ended at the agent's own prompt
//	gate NAME               wait there until the test lets it pass (see Gate)
//	ask NAME ARGS           naming, which keeps its answer (see Answer)
const fakeAgent = `#!/bin/sh
[ "$1" = --version ] && echo "fake 1.0" && exit
rest() { printf '\033]7501;state=%s\a' working idle; }
naming() {
	case " $* " in *" --commit-all "*) grep -q -e '--path FILE' "$COORDINATE_AGENTS_BRIEF" && while IFS= read -r entry; do
		case $entry in *[[:cntrl:]]*) entry=$(printf %s "$entry" | tr '\1' '\n') ;; esac
		[ -z "$entry" ] || set -- "$@" "--path=${entry#???}"
	done <<END
$(git --no-optional-locks status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=none | tr '\n\0' '\1\n')
END
	esac
	coordinate-agents "$@"
}
report() { naming done --commit-all --summary "round $ROUND" "$@"; }
gate() { read -r _ < "$SCRATCH/gate-$1"; }
approve() { coordinate-agents verdict --decision REVIEW_APPROVED; }
changes() { coordinate-agents verdict --decision CHANGES_REQUESTED --feedback "$@"; }
ask() { name=$1; shift; naming --json "$@" > "$SCRATCH/answer-$name"; }
field() { sed -n "s/^$1: //p" "$COORDINATE_AGENTS_BRIEF"; }
while :; do
	ROUND=$(field Round)
	WORK=$(field 'Subtask ID')
	case $PWD in */__planner__ | */__resolver__ | */__reviewer__) WORK=${PWD##*/} ;; esac
	cat "$COORDINATE_AGENTS_BRIEF" > "$SCRATCH/brief-$WORK-$ROUND"
	echo $(field 'Task ID') $WORK "$ROUND" >> "$SCRATCH/launches"
	case $WORK in
	__*) . "$SCRATCH/duty-$WORK" ;;
	*) eval "$(field RUN)" ;;
	esac
	read -r _ || exit 0
done
`

// AddFake registers the scripted shell agent under a name.
func (r *Repo) AddFake(name string) {
	r.T.Helper()
	if path := filepath.Join(r.Bin, "fake-agent"); !r.Exists(path) {
		r.Write(path, fakeAgent)
	}
	r.Do("agent", "add", name, "--command", "fake-agent", "--args", `["{prompt}"]`)
}

// Launches lists the assignments that fake agents have begun, each as
// "TASK ROUND" or "TASK SUBTASK ROUND".
func (r *Repo) Launches() []string {
	data, _ := os.ReadFile(filepath.Join(r.Scratch, "launches"))
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' })
}

// Gate holds an agent at "gate NAME" in its spec.
type Gate struct {
	repo *Repo
	path string
	pipe *os.File
}

// Gate makes a gate. It must exist before an agent comes to it.
func (r *Repo) Gate(name string) *Gate {
	r.T.Helper()
	g := &Gate{repo: r, path: filepath.Join(r.Scratch, "gate-"+name)}
	r.Must(syscall.Mkfifo(g.path, 0o600))
	// This also keeps the collector from closing the pipe, which would open the gate.
	r.T.Cleanup(func() { _ = g.pipe.Close() })
	return g
}

// Reached returns once an agent waits at the gate.
func (g *Gate) Reached() {
	g.repo.T.Helper()
	if g.pipe != nil {
		return
	}
	// Opening the other end is the only way to end a blocked open.
	overdue := time.AfterFunc(Patience, func() {
		if reader, err := os.OpenFile(g.path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = reader.Close()
		}
	})
	var err error
	g.pipe, err = os.OpenFile(g.path, os.O_WRONLY, 0)
	g.repo.Must(err)
	if !overdue.Stop() {
		g.repo.T.Fatalf("no agent came to %s", filepath.Base(g.path))
	}
}

// Open waits for an agent to reach the gate, and lets it pass.
func (g *Gate) Open() {
	g.repo.T.Helper()
	g.Reached()
	_, _ = g.pipe.WriteString("\n") // it fails if the agent has been stopped meanwhile
	g.repo.Must(g.pipe.Close())
	g.pipe = nil
}

// Sub is a subtask for the fake agent, which runs script.
func Sub(id schemas.SubtaskID, script string, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return schemas.SubtaskSpec{ID: id, Implementer: "fake", Spec: "RUN: " + script, DependsOn: dependsOn}
}

// Writes is a subtask that adds the file ID.txt, reports and exits.
func Writes(id schemas.SubtaskID, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return Sub(id, fmt.Sprintf("echo %s $ROUND > %[1]s.txt; report; exit", id), dependsOn...)
}

// Graph is a graph of the given subtasks, four at once.
func Graph(id schemas.TaskID, subtasks ...schemas.SubtaskSpec) schemas.GraphSpec {
	parent := schemas.ParentTask{ID: id, Title: "A test graph", Planner: "fake", Reviewer: "fake"}
	return schemas.GraphSpec{SchemaVersion: 1, ParentTask: parent, Subtasks: subtasks, MaxConcurrency: 4}
}

// File writes a value as JSON outside the repository, and returns its path.
func (r *Repo) File(value any) string {
	r.T.Helper()
	data, err := schemas.MarshalIndent(value)
	r.Must(err)
	file, err := os.CreateTemp(r.Scratch, "*.json")
	r.Must(err)
	r.Must(file.Close())
	return r.Write(file.Name(), string(data))
}

// What the shell agent prints when it has started, and on Ctrl-C.
const (
	ShellReady       = "shell agent ready"
	ShellInterrupted = "was interrupted"
)

const shellAgent = `#!/bin/sh
[ "$1" = --version ] && echo "shell 1.0" && exit
echo "$COORDINATE_AGENTS_SESSION" >> "$SCRATCH/launches"
trap 'echo ` + ShellInterrupted + `; interrupted=1' INT
echo ` + ShellReady + `
while :; do
	interrupted=
	IFS= read -r line || [ "$interrupted" ] || exit 0
	case $line in '$ '*) eval "${line#??}" ;; esac
done
`

// AddShell registers an agent to type into. It runs each line that starts
// with "$ " as shell, and ignores the rest. Launches gives its sessions' IDs.
func (r *Repo) AddShell(name string) {
	r.T.Helper()
	if path := filepath.Join(r.Bin, "shell-agent"); !r.Exists(path) {
		r.Write(path, shellAgent)
	}
	r.Do("agent", "add", name, "--command", "shell-agent")
}
