//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestALateReportDoesNotCompleteTheSessionsNextTask(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	late, end := r.Gate("late"), r.Gate("end")
	create(r, "task-one", steps(works, `printf 'Allow the edit? (y/n) '`, "gate late", "echo afterthought >> work.txt", says("late", "done --round 1 --commit-all"), "gate end"))
	create(r, "task-two", "true")
	finish(r, "task-one")
	awaitQuestion(r)
	begin(r, "task-two")
	late.Open()
	end.Open()
	heard(r, "late").has("ok=false")
	ask(r, "task", "status", "task-two").has("task.evidence=[]")
}
