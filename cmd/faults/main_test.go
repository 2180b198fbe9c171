//go:build unix

// Package faults_test kills the program's processes, damages its files and
// fills its disk, and requires that nothing which was acknowledged is lost.
package faults_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/cli"
	"coordinate-agents/schemas"
)

func TestMain(m *testing.M) {
	apptest.Main(m, func(world *cli.World) { world.AroundAppend = crashIfArmed })
}

// point is a place for the daemon to die: next to the append of an event.
type point struct {
	after     bool
	eventType string
	// subtask, if set, passes over the events of all others.
	subtask schemas.SubtaskID
}

func after(intent schemas.Payload) point {
	return point{after: true, eventType: schemas.TypeOf(intent)}
}
func before(outcome schemas.Payload) point { return point{eventType: schemas.TypeOf(outcome)} }

func (p point) of(subtask schemas.SubtaskID) point {
	p.subtask = subtask
	return p
}

func (p point) String() string {
	name := "before-" + p.eventType
	if p.after {
		name = "after-" + p.eventType
	}
	if p.subtask != "" {
		name += "-" + string(p.subtask)
	}
	return name
}

// refusing, before an event's type, has the journal refuse that event as too large.
const refusing = "refusing-"

// crashIfArmed runs in the daemon. Renaming the file makes the crash happen
// once, and is the proof that it did.
func crashIfArmed(events []schemas.Event, appendThem func() error) error {
	armed := filepath.Join(os.Getenv("SCRATCH"), "crash")
	wanted, _ := os.ReadFile(armed)
	if slices.ContainsFunc(events, func(e schemas.Event) bool { return string(wanted) == refusing+e.Type }) {
		return schemas.TooLarge("the record of this command", 1)
	}
	dieIf := func(after bool) {
		due := slices.ContainsFunc(events, func(e schemas.Event) bool {
			p := point{after: after, eventType: e.Type}
			return string(wanted) == p.String() || string(wanted) == p.of(e.SubtaskID).String()
		})
		if due && os.Rename(armed, armed+"ed") == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	dieIf(false)
	err := appendThem()
	if err == nil {
		dieIf(true)
	}
	return err
}

// during has the daemon die at p while act runs, and fails the test if it does not.
func (p point) during(r *apptest.Repo, act func()) {
	r.T.Helper()
	pid := *r.Daemon().PID
	armed := r.Write(filepath.Join(r.Scratch, "crash"), p.String())
	act()
	if !apptest.Eventually(func() bool { return r.Exists(armed+"ed") && !apptest.Alive(pid) }) {
		r.T.Fatalf("the daemon did not crash %s", p)
	}
}
