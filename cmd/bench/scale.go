package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/decide"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

const (
	fewTasks    = 10
	manyTasks   = 100_000
	scaleRounds = 101
)

// measureScale times a whole process that asks a warm daemon about many tasks, against the same about a few.
func measureScale(query ...string) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (got result, err error) {
		asking := func(s *sandbox) trial {
			return func() (time.Duration, error) {
				out, took, err := s.exec(ctx, s.binary, query...)
				if err == nil && !strings.Contains(out, "Chore") {
					err = fmt.Errorf("%q printed %.200q, with no task", query, out)
				}
				return took, err
			}
		}
		err = s.nested(ctx, func(few *sandbox) error {
			if err := errors.Join(storeTasks(ctx, s, manyTasks), storeTasks(ctx, few, fewTasks)); err != nil {
				return err
			}
			times, err := interleave(ctx, scaleRounds, asking(s), asking(few))
			got = times.milliseconds()
			return err
		})
		return got, err
	}
}

// storeTasks gives s tasks that need nobody, so that a search for one that does would have to pass them all.
// It returns once a daemon has started on them, and has nothing left to do in the background.
func storeTasks(ctx context.Context, s *sandbox, tasks int) error {
	err := replaceJournal(ctx, s, func(j *journal.Journal) (err error) {
		for n := 1; n <= tasks && err == nil; n++ {
			created := schemas.TaskCreated{Title: taskTitle(n), Spec: "Nothing to do.", Planner: "codex", Implementer: "codex", Reviewer: "codex", Checkout: s.root}
			events := decide.Events{decide.On(schemas.WorkID{TaskID: schemas.TaskID(fmt.Sprint("task-", n))}, created)}
			decide.Stamp(&events[0], uint64(n), uuid.NewString(), schemas.TimeOf(time.Now()))
			err = j.Append(events)
		}
		return err
	})
	return errors.Join(err, s.do(ctx, "journal", "verify"))
}
