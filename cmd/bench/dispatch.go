package main

import (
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

// createTask gives graphAgent a task, and returns its ID.
func (s *sandbox) createTask(flags ...string) string {
	created, _ := ask[api.TaskResult](s, append([]string{"task", "create", "Work", "--spec", "Add a line.", "--implementer", graphAgent}, flags...)...)
	return string(created.Task.ID)
}

// measureDispatch times the whole process of "task dispatch", which returns when
// the task is REVIEWING, against its agent run alone in the same checkout. Alone it
// has nobody to report to, so in place of "done" it only starts the program.
func measureDispatch(s *sandbox) result {
	s.write("alone", instantWork+"coordinate-agents --version\n", 0o700)
	check(os.Symlink(s.binary, s.path("bin/coordinate-agents")))
	s.addAgent(instantWork + "coordinate-agents done --summary Worked\n")
	dispatched := func() time.Duration {
		id := s.createTask()
		answer, took := ask[api.TaskDispatchResult](s, "task", "dispatch", id)
		require(answer.Task.Status == schemas.TaskStatusReviewing, "%s is %s", id, answer.Task.Status)
		s.do("task", "review", id, "--decision", "REVIEW_APPROVED")
		s.closeSessions() // A session that is still ending would slow the other side.
		return took
	}
	return interleave(s.ctx, dispatchRounds, dispatched, s.printing("", s.path("alone"))).milliseconds()
}

const confinementChecks = 11

// measureConfinement times a check that does nothing, from the end of the one before it. That
// holds all that a check is given: its own Git state and environment, the sandbox, and the watch
// on ports. The baseline only puts the tracked files back and runs the same program.
func measureConfinement(s *sandbox) result {
	s.need("true")
	s.addAgent(instantWork + "coordinate-agents done --summary Worked\n")
	for i := range confinementChecks {
		s.do("check", "add", fmt.Sprint("check", i), "--", "true")
	}
	level := schemas.Unconfined
	checked := func() time.Duration {
		id := s.createTask("--worktree")
		s.do("task", "dispatch", id, "--session-wait-ms", "60000")
		tail, _ := ask[api.JournalTailResult](s, "journal", "tail", "--type", schemas.TypeOf(schemas.CheckFinished{}), "--limit", fmt.Sprint(confinementChecks))
		require(len(tail.Events) == confinementChecks, "%s ran %d checks", id, len(tail.Events))
		first, last := tail.Events[0], tail.Events[confinementChecks-1]
		level = last.Data.(schemas.CheckFinished).Confinement
		return last.Timestamp.Std().Sub(first.Timestamp.Std()) / (confinementChecks - 1)
	}
	measured := interleave(s.ctx, 9, checked, func() time.Duration {
		_, took := s.shell(`git reset --quiet --hard; "$1"`, s.path("bin/true"))
		return took
	}).milliseconds()
	measured.note = "confined by " + string(level)
	if level == schemas.Unconfined {
		measured.warning = "this machine offers no confinement"
	}
	return measured
}
