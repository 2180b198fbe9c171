package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const confinementChecks = 11

// measureConfinement times a check that does nothing, from the end of the one before it. That
// holds all that a check is given: its own Git state and environment, the sandbox, and the watch
// on ports. The baseline only puts the tracked files back and runs the same program.
func measureConfinement(ctx context.Context, s *sandbox) (result, error) {
	err := errors.Join(
		os.WriteFile(s.path("agent"), []byte(instantWork+"coordinate-agents done --summary Worked\n"), 0o700),
		s.need("true"), s.do(ctx, "agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`),
	)
	for i := 0; i < confinementChecks && err == nil; i++ {
		err = s.do(ctx, "check", "add", fmt.Sprint("check", i), "--", "true")
	}
	if err != nil {
		return result{}, err
	}
	round, level := 0, schemas.Unconfined
	checked := func() (time.Duration, error) {
		round++
		id := fmt.Sprint("task-round-", round)
		err := errors.Join(
			s.do(ctx, "task", "create", "Work", "--id", id, "--spec", "Add a line.", "--implementer", graphAgent, "--worktree"),
			s.do(ctx, "task", "dispatch", id, "--session-wait-ms", "60000"))
		if err != nil {
			return 0, err
		}
		tail, _, err := ask[api.JournalTailResult](ctx, s, "journal", "tail", "--type", schemas.CheckFinished{}.EventType(), "--limit", fmt.Sprint(confinementChecks))
		if err != nil || len(tail.Events) != confinementChecks {
			return 0, errors.Join(err, fmt.Errorf("%s ran %d checks", id, len(tail.Events)))
		}
		first, last := tail.Events[0], tail.Events[confinementChecks-1]
		level = last.Data.(schemas.CheckFinished).Confinement
		return last.Timestamp.Std().Sub(first.Timestamp.Std()) / (confinementChecks - 1), nil
	}
	times, err := interleave(ctx, 9, checked, func() (time.Duration, error) {
		_, took, err := s.shell(ctx, `git reset --quiet --hard; "$1"`, s.path("bin/true"))
		return took, err
	})
	measured := times.milliseconds()
	measured.note = "confined by " + string(level)
	if level == schemas.Unconfined {
		measured.warning = "this machine offers no confinement"
	}
	return measured, err
}
