//go:build unix

package launch_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestAFailedLaunchSparesWorkThatItDoesNotHold(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, "cat")
	addAgent(r, "review", "exit 3")
	r.Do("task", "create", "One", "--id", "task-one", "--reviewer", "review", "--spec", "Do it.")
	spares := func(agent string, status schemas.TaskStatus) {
		t.Helper()
		r.Fails(schemas.CodeAgentExitNonzero, "launch", agent, "--id", "task-one")
		apptest.Same(t, "the status", task(r, "task-one").Status, status)
	}
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
	spares("review", schemas.TaskStatusWaiting)
	r.Do("task", "stop", "task-one")
	spares("review", schemas.TaskStatusStopped)

	// It follows its prompt to an accepted report, and only then fails.
	r.Write(r.Bin+"/impl", preamble+`eval "$(printf '%s\n' "$PROMPT" | tr '\140' '\n' | grep '^coordinate-agents task .* task-one')"
echo new > new.txt
for _ in old new; do coordinate-agents bus wait impl --timeout-minutes 0 | sed -n 's/--path FILE/--path new.txt/; /^coordinate-agents bus send/,/^END/p' | sh; done
exit 3`)
	spares("impl", schemas.TaskStatusReviewing)
	apptest.Same(t, "the implementer's state", implState(r).State, schemas.BusError)
	spares("review", schemas.TaskStatusReviewing)
	r.Do("task", "review", "task-one", "--decision", "CHANGES_REQUESTED", "--feedback", "More.")
	spares("review", schemas.TaskStatusChangesRequested)
}

func TestMailDoesNotResumeAStoppedTask(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `printf '%s' "$PROMPT" > "$SCRATCH/prompt"`, "--adapter", "antigravity-cli")
	r.Do("task", "create", "One", "--id", "task-one", "--spec", "Do it.")
	screen := onTerminal(r, "launch", "impl", "--id", "task-one")
	screen.await("starts again")
	wantAll(t, r.Read(r.Scratch+"/prompt"), "task dispatch task-one")
	r.Do("task", "stop", "task-one")
	mail(r, "impl", "NEWS")
	screen.await("starts again")
	if prompt := r.Read(r.Scratch + "/prompt"); strings.Contains(prompt, "task resume") || strings.Contains(prompt, "task dispatch") {
		t.Errorf("it is told to begin again:\n%s", prompt)
	}
	r.Do("bus", "state", "impl", "STOPPED")
	apptest.Same(t, "the exit code", screen.process.Wait().Code, 0)
}
