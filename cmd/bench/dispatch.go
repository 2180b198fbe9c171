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

const dispatchRounds = 51

// instantWork is an agent up to its report, which can work in one checkout again and again.
const instantWork = `#!/bin/sh
set -e
echo $$ >> work.txt
git add work.txt
git commit --quiet --message=Work
`

// measureDispatch times the whole process of "task dispatch", which returns when
// the task is REVIEWING, against its agent run alone in the same checkout. Alone it
// has nobody to report to, so in place of "done" it only starts the program.
func measureDispatch(ctx context.Context, s *sandbox) (result, error) {
	if err := errors.Join(
		os.WriteFile(s.path("agent"), []byte(instantWork+"coordinate-agents done --summary Worked\n"), 0o700),
		os.WriteFile(s.path("alone"), []byte(instantWork+"coordinate-agents --version\n"), 0o700),
		os.Symlink(s.binary, s.path("bin/coordinate-agents")),
		s.do(ctx, "agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`),
	); err != nil {
		return result{}, err
	}
	round := 0
	dispatched := func() (time.Duration, error) {
		round++
		id := fmt.Sprint("task-round-", round)
		if err := s.do(ctx, "task", "create", "Work", "--id", id, "--spec", "Add a line.", "--implementer", graphAgent); err != nil {
			return 0, err
		}
		answer, took, err := ask[api.TaskDispatchResult](ctx, s, "task", "dispatch", id)
		if err != nil {
			return 0, err
		}
		if answer.Task.Status != schemas.TaskStatusReviewing {
			return 0, fmt.Errorf("%s is %s", id, answer.Task.Status)
		}
		// A session that is still ending would slow the other side.
		return took, errors.Join(s.do(ctx, "task", "review", id, "--decision", "REVIEW_APPROVED"), s.closeSessions(ctx))
	}
	times, err := interleave(ctx, dispatchRounds, dispatched, func() (time.Duration, error) {
		_, took, err := s.exec(ctx, s.path("alone"))
		return took, err
	})
	return times.milliseconds(), err
}
