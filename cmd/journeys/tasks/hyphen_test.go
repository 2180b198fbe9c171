//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestTextMayStartWithAHyphen(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	ask(r, "task", "create", "--title", "-x is broken", "--spec", "- an item").has("task.title=-x is broken", "task.spec=- an item")
	create(r, "task-one", `coordinate-agents done --no-changes --summary "- looked around"`)
	finish(r, "task-one").has("task.evidence.0.details=- looked around")
	ask(r, "task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "--force is wrong").has("review.feedback=--force is wrong")
}
