//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWaitFailsOnlyWhileTheTaskIsInError(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	ask(r, "task", "error", "--error-code", "auth_required", "--reason", "Log in.").has("task.lastError.code=AUTH_REQUIRED", "task.lastError.message=Log in.")
	refused(r, schemas.CodeAuthRequired, "task", "wait")
	r.Do("task", "stop")
	ask(r, "task", "wait").has("task.status=STOPPED")
	ask(r, "task", "resume").has("task.lastError=null")
	ask(r, "task", "wait").has("task.status=SPEC_READY")
}

func TestASingleTasksBriefHasANullSubtask(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	play(r, says("brief", "brief"))
	heard(r, "brief").has("brief.subtaskId=null")
}

func TestAgentDiscoverAnswersUnderItsOwnName(t *testing.T) {
	t.Parallel()
	ask(unused(t), "agent", "discover").has("command=agent.discover")
}
