package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/decide"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

const statusRounds = 201

var errNoNode = errors.New("no node on PATH")

// measureStatus times a whole process that asks a warm daemon about a task,
// against a Node that only starts. Both have an empty environment.
func measureStatus(s *sandbox) result {
	const id, title = "task-status", "Answer quickly"
	node, err := exec.LookPath("node")
	require(err == nil, "%w", errNoNode)
	s.do("task", "create", title, "--id", id, "--spec", "Nothing to do.")
	empty := *s
	empty.env = []string{}
	return interleave(s.ctx, statusRounds, empty.printing(title, s.binary, "task", "status", id), empty.printing("", node, "-e", "0")).milliseconds()
}

const (
	fewTasks    = 10
	manyTasks   = 100_000
	scaleRounds = 101
)

// measureScale times a whole process that asks a warm daemon about many tasks, against the same about a few.
func measureScale(query ...string) taker {
	return func(s *sandbox) result {
		few := s.another()
		storeTasks(s, manyTasks)
		storeTasks(few, fewTasks)
		return interleave(s.ctx, scaleRounds, s.printing("Chore", s.binary, query...), few.printing("Chore", s.binary, query...)).milliseconds()
	}
}

// storeTasks gives s tasks that need nobody, so that a search for one that does would have to pass them all.
// It returns once a daemon has started on them, and has nothing left to do in the background.
func storeTasks(s *sandbox, tasks int) {
	replaceJournal(s, func(j *journal.Journal) {
		for n := 1; n <= tasks; n++ {
			created := schemas.TaskCreated{Title: taskTitle(n), Spec: "Nothing to do.", Planner: "codex", Implementer: "codex", Reviewer: "codex", Checkout: s.root}
			events := decide.Events{decide.On(schemas.WorkID{TaskID: schemas.TaskID(fmt.Sprint("task-", n))}, created)}
			decide.Stamp(&events[0], uint64(n), uuid.NewString(), schemas.TimeOf(time.Now()))
			check(j.Append(events))
		}
	})
	s.do("journal", "verify")
}
