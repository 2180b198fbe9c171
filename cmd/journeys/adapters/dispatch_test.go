//go:build unix

package adapters_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const works = "echo $ROUND >> work.txt; report"

func requested(r *apptest.Repo) (all []schemas.SessionRequested) {
	for _, e := range r.Events("--type", "SESSION_REQUESTED") {
		all = append(all, e.Data.(schemas.SessionRequested))
	}
	return all
}

func rework(r *apptest.Repo, id string) {
	r.T.Helper()
	r.Do("task", "review", id, "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.")
}

func TestTheModuleExampleTakesATaskAndAGraph(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Named(t, "a repo; $x"))
	r.Do("adapter", "register", example(r, "minimal.mjs"))
	agent := apptest.Get[api.SetupConfigureResult](r, "setup", "configure", "mine", "--adapter", "minimal-module", "--command", "fake-agent", "--args", `["--fast"]`).Agent
	apptest.Same(t, "the version", agent.Version, "fake 1.0")
	create(r, "task-one", "mine", `printf '%s\n' "$@" > "$SCRATCH/args"; `+works)
	first := finish(r)
	contains(t, "the arguments", r.Read(filepath.Join(r.Scratch, "args")), "--fast\n--message\nYou are the implementer", "Task ID: task-one")
	apptest.Same(t, "inputs that were typed", len(r.Events("--type", "SESSION_INPUT_QUEUED")), 0)
	if got := requested(r)[0]; got.Adapter != "minimal-module" || !slices.Equal(got.Args, []string{"--fast", "--message", "{prompt}"}) {
		t.Errorf("the journal has %+v", got)
	}
	rework(r, "task-one")
	apptest.Same(t, "the session of round 2", finish(r).Session.ID, first.Session.ID)

	graph := apptest.Graph("task-graph", apptest.Writes("a"), apptest.Writes("b", "a"))
	graph.Subtasks[0].Implementer, graph.Subtasks[1].Implementer = "mine", "mine"
	for _, subtask := range apptest.Get[api.RunResult](r, "run", "--input", r.File(graph)).Graph.Subtasks {
		apptest.Same(t, "a subtask's state", string(subtask.State), "SUCCEEDED")
	}
}

func TestTheExecutableExampleHasThePointerTyped(t *testing.T) {
	t.Parallel()
	r := withPython(apptest.New(t))
	r.Write(filepath.Join(r.Bin, "reader"), "#!/bin/sh\n[ \"$1\" = --version ] && echo 'reader 2' && exit\n"+
		"read -r line; echo \"$# $line\" > \"$SCRATCH/typed\"; exec fake-agent\n")
	r.Do("adapter", "register", example(r, "minimal.py"))
	r.Do("agent", "add", "reader", "--adapter", "minimal-executable")
	apptest.Same(t, "the version", doctor(r, "reader").Version, "reader 2")
	create(r, "task-one", "reader", works, "--worktree")
	finish(r)
	contains(t, "what was typed", r.Read(filepath.Join(r.Scratch, "typed")), "0 New assignment: task-one, round 1.")
}

func TestAPrefixComesBeforeTheArguments(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	script := r.Write(filepath.Join(r.Scratch, "not executable"), "\n"+r.Read(filepath.Join(r.Bin, "fake-agent")))
	r.Do("adapter", "register", module(r, "mine", `runtime = () => "sh"; prefix = (path) => [path];
		bend = (plan, prompt) => ({ ...plan, args: [...plan.args, "--title=" + prompt.slice(0, 30), JSON.stringify(prompt), "--in=" + plan.cwd] });`))
	r.Do("setup", "configure", "mine", "--adapter", "mine", "--command", script)
	create(r, "task-one", "mine", works)
	finish(r)
	if got := requested(r)[0]; got.ResolvedCommand != script || !slices.Equal(got.Args, []string{script, "{prompt}", "{prompt}", "{prompt}", "--in=" + r.Root}) {
		t.Errorf("the journal has %+v", got)
	}
}

func TestDispatchRefusesBreachesBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	for _, breach := range breaches {
		adopt(r, breach.id, breach.change)
		create(r, "task-"+breach.id, breach.id, works, "--worktree")
		before := len(r.Events())
		refusal := r.Fails(schemas.CodeInvalidAdapterConfig, "task", "dispatch", "task-"+breach.id)
		contains(t, "the refusal", refusal.Message, breach.id, breach.names)
		apptest.Same(t, "events", len(r.Events()), before)
	}
	graph := apptest.Graph("task-graph", apptest.Writes("a"))
	graph.Subtasks[0].Implementer = "leaves-directory"
	r.Fails(schemas.CodeInvalidAdapterConfig, "run", "--input", r.File(graph))
	r.Fails(schemas.CodeInvalidAdapterConfig, "session", "open", "swaps-command")
	apptest.Same(t, "the doctor's code", doctor(r, "drops-prompt").Code, schemas.CodeInvalidAdapterConfig)
	apptest.Same(t, "worktrees", strings.Count(r.Git("worktree", "list"), "\n"), 0)
	apptest.Same(t, "sessions", len(requested(r))+len(r.Launches()), 0)
}

func TestTheRealPlanIsCheckedToo(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	adopt(r, "mine", `bend = (plan) => ({ ...plan, cwd: plan.cwd.split(".worktrees/")[0] });`)
	create(r, "task-one", "mine", works, "--worktree")
	contains(t, "the failure", r.Fails(schemas.CodeInvalidAdapterConfig, "task", "dispatch", "task-one", "--session-wait-ms", "80000").Message, "cwd is")
	apptest.Same(t, "sessions", len(requested(r))+len(r.Launches()), 0)
}

func TestAnAdapterWithoutSessionsTakesNoTask(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	adopt(r, "once", "capabilities.persistentSession = false;")
	contains(t, "the doctor's warning", doctor(r, "once").Warning, "persistentSession")
	create(r, "task-one", "once", works)
	r.Fails(schemas.CodeUnsupportedCapability, "task", "dispatch", "task-one")
	r.Fails(schemas.CodeUnsupportedCapability, "session", "open", "once")
}

func TestAChangedFileIsNotRunUntilItIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	path := adopt(r, "mine", "")
	open := func() api.SessionOpenResult {
		return apptest.Get[api.SessionOpenResult](r, "session", "open", "mine")
	}
	first := open()
	apptest.Same(t, "the second session", open().Session.ID, first.Session.ID)

	module(r, "mine", `bend = (plan) => ({ ...plan, args: ["--new", ...plan.args] });`)
	calls(r)
	contains(t, "the hint", r.Fails(schemas.CodeInvalidAdapterConfig, "session", "open", "mine").Hint, "adapter register "+path)
	contains(t, "the problem", registered(r)[0].Problem, "has changed")
	apptest.Same(t, "adapter code that ran", len(calls(r)), 0)

	r.Do("adapter", "register", path)
	apptest.Same(t, "the old session is reused", open().Reused, false)
	apptest.Same(t, "the new arguments", strings.Join(requested(r)[1].Args, " "), "--new")
}
